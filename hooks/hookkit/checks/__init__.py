"""Runs the checks that must pass before Claude stops."""

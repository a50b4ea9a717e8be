"""Evaluates a syntax tree to the commands that would run."""

"""Parses a command line into a syntax tree."""

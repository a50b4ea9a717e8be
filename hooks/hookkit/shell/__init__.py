"""Converts shell source to the commands that it would run. Independent of the rules."""

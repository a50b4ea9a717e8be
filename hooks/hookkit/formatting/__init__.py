"""Formats a changed file as the repo's own format command would."""

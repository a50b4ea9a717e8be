"""Paths, globs, git, processes, JSON and logging. This layer depends on no other."""

"""What each git command would discard, by git's own scope for it."""

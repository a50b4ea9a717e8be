"""The file operations that a command performs."""

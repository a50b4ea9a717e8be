"""The commands that are installed along with the Stop checks."""

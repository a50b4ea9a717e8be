"""Determine whether a call would expose a secret to the model or send it to a remote host."""

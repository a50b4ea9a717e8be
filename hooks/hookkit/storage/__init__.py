"""The content-addressed object store and the state cache."""

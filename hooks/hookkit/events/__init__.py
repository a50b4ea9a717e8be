"""One handler module for each hook event."""

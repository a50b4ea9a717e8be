"""Detect secrets and mask them in text that is sent to the model or written to the log."""

"""The CLI commands, and the probes that `doctor` runs."""

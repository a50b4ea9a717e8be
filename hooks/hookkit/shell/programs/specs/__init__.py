"""Program specs, in groups that are imported on demand."""

"""Policy loading and schema validation."""

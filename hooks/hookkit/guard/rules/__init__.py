"""Rule loading, validation and indexing."""

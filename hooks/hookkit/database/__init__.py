"""Detection of calls that destroy data in a non-test database."""

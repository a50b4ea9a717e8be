"""Certain data loss before a call, and loss notices after it."""

"""Evaluates a tool call against the policy's rules before it runs."""

"""Worktree snapshots, change attribution and per-conversation state."""

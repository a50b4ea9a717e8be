"""Backup, restore and eviction."""

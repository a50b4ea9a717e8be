"""Evaluation of the conditions of a rule."""

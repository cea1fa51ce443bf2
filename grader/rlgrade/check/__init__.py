"""Runs checks on loaded code, one after another, and words their outcomes."""

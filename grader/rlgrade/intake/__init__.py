"""Reads what a student handed in, and finds the files that could be their work."""

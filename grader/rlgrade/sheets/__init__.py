"""Reads the instructor's sheets, and the names, numbers and dates in them."""

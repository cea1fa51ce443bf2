"""Grades one submission, and a class."""

"""Finds each student's work, and in it the files to grade."""

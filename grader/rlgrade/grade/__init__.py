"""Scores one submission against an assignment's checks."""

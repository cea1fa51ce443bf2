"""Carries a check's calls to student code, and brings back what they return."""

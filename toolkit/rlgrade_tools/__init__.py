"""Provided code that students import."""

"""Spreads submissions over processes and machines."""

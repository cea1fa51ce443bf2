"""Holds student code in a confined process."""

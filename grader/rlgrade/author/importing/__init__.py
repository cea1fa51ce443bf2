"""Turns an nbgrader source notebook into an assignment. See docs/importing.md."""

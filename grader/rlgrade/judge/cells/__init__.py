"""Runs the test cell of an imported nbgrader notebook as a check. See docs/importing.md."""

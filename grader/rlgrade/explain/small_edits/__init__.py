"""Small edits of a function: those that could mend a bug, and so those that could make one."""

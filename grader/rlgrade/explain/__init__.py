"""Says what went wrong in a failed question. It never changes a score."""

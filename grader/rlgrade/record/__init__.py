"""What grading stores."""

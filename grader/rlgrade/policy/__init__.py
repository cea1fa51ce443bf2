"""What the instructor decides: who is in the class, deadlines, and marks given by hand."""

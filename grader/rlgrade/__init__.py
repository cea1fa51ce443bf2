"""A reinforcement-learning autograder. It knows no assignment by name."""

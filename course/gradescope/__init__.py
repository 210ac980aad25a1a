"""A lab as a Gradescope autograder, on the same engine."""

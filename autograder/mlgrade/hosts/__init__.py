"""Grading from inside autograder.zip: on Gradescope, and under Otter's own runner."""

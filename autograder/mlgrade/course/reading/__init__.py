"""course.yaml and its sheets become a `Course`, or a list of all that is wrong with them."""

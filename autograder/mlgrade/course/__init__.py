"""A course: one roster, deadlines and one gradebook, above each assignment's output folder."""

FILE = "course.yaml"

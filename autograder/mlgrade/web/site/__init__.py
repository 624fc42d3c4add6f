"""A course on the web: the students' door, staff's pages, and the desk of each assignment."""

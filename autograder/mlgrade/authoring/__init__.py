"""The public classes that an assignment is written with, and the cases that they draw."""

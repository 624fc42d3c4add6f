"""Everything that a class's output folder remembers."""

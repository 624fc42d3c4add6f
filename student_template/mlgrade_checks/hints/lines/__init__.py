"""Finding the line at fault, by trying small edits of the student's own code."""

"""Stage 6: verdicts become files: records, Gradescope results, a gradebook and pages."""

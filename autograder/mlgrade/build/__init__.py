"""Stage 2: what an instructor releases: the student folder, the solution and the zip."""

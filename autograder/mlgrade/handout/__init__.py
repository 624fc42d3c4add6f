"""What an instructor releases: the student's files, the solution and the zip."""

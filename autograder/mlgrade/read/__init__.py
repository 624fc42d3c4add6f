"""Stage 3: from uploaded bytes to a program and written answers. Nothing is run here."""

"""Stage 1: an assignment as its author writes it, loaded and frozen into cases."""

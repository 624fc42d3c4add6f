"""An assignment as its author writes it, loaded and frozen into cases."""

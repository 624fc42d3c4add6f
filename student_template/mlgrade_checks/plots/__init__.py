"""Plots as plain data: reading them from each library, comparing them, and drawing them again."""

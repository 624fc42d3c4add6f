"""Observations become marks and feedback, outside the process that made them."""

"""Naming the mistake in a wrong answer, and finding its line."""

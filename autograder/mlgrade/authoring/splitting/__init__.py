"""Splitting an instructor's own test into what is observed and what the judge compares."""

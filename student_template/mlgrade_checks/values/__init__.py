"""Encoding, comparing and showing numbers, arrays, tables and plots."""

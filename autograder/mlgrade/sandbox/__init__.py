"""Untrusted code computes values in a confined process."""

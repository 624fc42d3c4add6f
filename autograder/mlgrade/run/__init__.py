"""Stage 4: untrusted code computes values in a confined process."""

"""The marking desk: pages that staff mark in, served from the output folder alone."""

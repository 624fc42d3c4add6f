"""Running the stages over a whole class, on this machine or a cluster."""

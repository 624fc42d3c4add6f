"""Bytes become cells and statements, and sheets become rows. Nothing is run here."""

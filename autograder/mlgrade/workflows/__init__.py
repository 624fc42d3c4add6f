"""Whole jobs, made of the layers below: release, audit, grade and export."""

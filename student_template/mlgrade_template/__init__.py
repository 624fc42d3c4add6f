"""Jinja2 templates, and in `checks` the code that ships to students."""

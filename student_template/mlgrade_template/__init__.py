"""Jinja2 templates of what students receive."""

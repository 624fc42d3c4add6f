"""Where the templates of what students receive are, for an instructor to copy from."""

from pathlib import Path

TEMPLATES = Path(__file__).parent / "templates"

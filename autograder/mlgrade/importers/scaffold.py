"""A small working assignment for an instructor to edit."""

import re
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_tree
from mlgrade.importers.load import ENTRY_FILE
from mlgrade.rendering import environment

READINGS = (18.2, 19.5, 21.1, 17.4, 22.8, 20.3, 19.9, 24.6, 18.8, 20.7, 16.9, 21.6)


def scaffold(folder: Path) -> Path:
    """Write the assignment into `folder`, and return the file to edit."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MlgradeError(f"{folder} already exists and is not an empty folder.")
    name = re.sub(r"[^\w .()-]|^\W", "_", folder.resolve().name)
    title = re.sub(r"[_-]", " ", name).strip()
    source = (
        environment()
        .get_template("new_assignment.py.j2")
        .render(name=name, title=title[:1].upper() + title[1:])
    )
    readings = "".join(f"{line}\n" for line in ("reading", *READINGS))
    write_tree(folder, {ENTRY_FILE: f"{source}\n".encode(), "readings.csv": readings.encode()})
    return folder / ENTRY_FILE

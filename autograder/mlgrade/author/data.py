"""Running the author's code where, like a student's, it can open the data files by name."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlgrade.author.model import Assignment


def data_files(assignment: Assignment) -> dict[str, bytes]:
    return {Path(file).name: Path(file).read_bytes() for file in assignment.files}


@contextmanager
def beside_the_data(assignment: Assignment) -> Iterator[None]:
    """Work in a folder that holds what students get, and so not wherever the instructor is."""
    previous = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        for file in map(Path, assignment.files):
            Path(folder, file.name).symlink_to(file)
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(previous)

"""Running the author's code where, like a student's, it can open and import its `files`."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mlgrade.author.load import importing_from
from mlgrade.author.model import Assignment
from mlgrade.read.listing import is_clutter


def files_in(paths: Iterable[Path]) -> dict[str, Path]:
    """These files, and those beneath these folders, by their names in a student's folder."""
    found = {}
    for path in map(Path, paths):
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            name = file.relative_to(path.parent).as_posix()
            if file == path or (file.is_file() and not is_clutter(name)):
                found[name] = file
    return found


def data_files(assignment: Assignment) -> dict[str, bytes]:
    return {name: file.read_bytes() for name, file in files_in(assignment.files).items()}


@contextmanager
def data_folder(assignment: Assignment) -> Iterator[str]:
    """A folder that holds what students get."""
    with tempfile.TemporaryDirectory() as folder:
        for file in map(Path, assignment.files):
            Path(folder, file.name).symlink_to(file)
        yield folder


@contextmanager
def beside_the_data(assignment: Assignment) -> Iterator[None]:
    """Work in such a folder, and so not wherever the instructor is."""
    previous = os.getcwd()
    with data_folder(assignment) as folder:
        os.chdir(folder)
        try:
            with importing_from(Path(folder)):
                yield
        finally:
            os.chdir(previous)

"""Running the author's code where, like a student's, it can open and import its `files`."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from mlgrade.authoring.assignment import Assignment
from mlgrade.authoring.importing import importing_from
from mlgrade.submissions.listing import is_clutter


def files_in(paths: Mapping[str, Path]) -> dict[str, Path]:
    """These files, and those beneath these folders, by their names in a student's folder."""
    found = {}
    for top, path in paths.items():
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            inner = file.relative_to(path).as_posix()
            if file == path or (file.is_file() and not is_clutter(inner)):
                found[PurePosixPath(top, inner).as_posix()] = file
    return found


def contents_of(paths: Mapping[str, Path]) -> dict[str, bytes]:
    return {name: file.read_bytes() for name, file in files_in(paths).items()}


def data_files(assignment: Assignment) -> dict[str, Path]:
    """Those that students get. They may be gigabytes, so they are never all in memory."""
    secret = assignment.for_the_tests
    return files_in({name: one for name, one in assignment.laid_out.items() if name not in secret})


@contextmanager
def data_folder(assignment: Assignment) -> Iterator[str]:
    """A folder that holds what students get."""
    with tempfile.TemporaryDirectory() as folder:
        for name, file in (assignment.laid_out | assignment.tree.paths).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).symlink_to(file)
        yield folder


@contextmanager
def beside_the_data(assignment: Assignment) -> Iterator[None]:
    """Work in such a folder, and so not wherever the instructor is."""
    previous = os.getcwd()
    with data_folder(assignment) as folder:
        os.chdir(folder)
        try:
            with assignment.tree.imported(), importing_from(Path(folder)):
                yield
        finally:
            os.chdir(previous)

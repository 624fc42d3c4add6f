"""Running an author's code: letting it import its siblings, and naming it when it fails."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from mlgrade.errors import AuthoringError, GraderFault, MlgradeError
from mlgrade_checks.checks.ownership import is_own_code


@contextmanager
def importing_from(folder: Path) -> Iterator[list[Path]]:
    """Let siblings be imported, then forget them: the next assignment may reuse their names."""
    before, own = set(sys.modules), list[Path]()
    sys.path.insert(0, str(folder))
    try:
        with _bytecode_for_libraries_only():
            yield own
    finally:
        sys.path.remove(str(folder))
        sys.path_importer_cache.pop(str(folder), None)
        for name in set(sys.modules) - before:
            file = getattr(sys.modules[name], "__file__", None)
            top = folder / name.partition(".")[0]
            if file and (Path(file).parent == folder or Path(file).is_relative_to(top)):
                own.append(Path(file))
                del sys.modules[name]
            elif not file and top.is_dir():  # a package without an __init__.py
                del sys.modules[name]


@contextmanager
def _bytecode_for_libraries_only() -> Iterator[None]:
    """The author's folder stays clean. A library that uv installed is not compiled on every run."""
    write = SourceFileLoader.set_data

    def write_unless_own(loader: SourceFileLoader, *arguments: Any, **options: Any) -> None:
        if not is_own_code(loader.path):
            write(loader, *arguments, **options)

    SourceFileLoader.set_data = write_unless_own  # type: ignore[method-assign,assignment]
    try:
        yield
    finally:
        SourceFileLoader.set_data = write  # type: ignore[method-assign]


@contextmanager
def errors_naming(file: Path, question: str = "", figure: str = "") -> Iterator[None]:
    """Turn a failure of the author's code into a message that names the file and the question."""
    try:
        yield
    except Exception as error:
        where = f"{file}{question and ', question '}{question}{figure and ', figure '}{figure}"
        if isinstance(error, GraderFault) or str(error).startswith(str(file)):
            raise
        lines = [
            f"\n  {Path(frame.filename).name}, line {frame.lineno}: {frame.line}"
            for frame in traceback.extract_tb(error.__traceback__)
            if Path(frame.filename).is_relative_to(file.parent) and is_own_code(frame.filename)
        ]
        cause = (
            str(error) if isinstance(error, MlgradeError) else f"{type(error).__name__}: {error}"
        )
        raise AuthoringError(f"{where}: {cause}{''.join(lines[-2:])}") from error

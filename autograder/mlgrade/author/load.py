"""Finding an assignment by its built-in name or its path."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mlgrade.author.model import Assignment
from mlgrade.errors import AuthoringError, GraderFault, MlgradeError
from mlgrade_checks.ownership import is_own_code

COURSE = "mlgrade_assignments"
ENTRY_FILE = "assignment.py"


@dataclass(frozen=True)
class Loaded:
    """An assignment and the file that defines it.

    `modules` are the author's own files that loading it imported; a built-in one has none.
    """

    assignment: Assignment
    file: Path
    modules: tuple[Path, ...] = ()


def built_in_names() -> tuple[str, ...]:
    names: tuple[str, ...] = importlib.import_module(COURSE).NAMES
    return names


def sample_assignment() -> str:
    """The built-in assignment that the sample class answers."""
    return str(importlib.import_module(f"{COURSE}.sample_class").ASSIGNMENT)


def load(name_or_path: str | Path) -> Loaded:
    if isinstance(name_or_path, str) and name_or_path in built_in_names():
        module = importlib.import_module(f"{COURSE}.{name_or_path}")
        return Loaded(module.assignment, Path(str(module.__file__)))
    path = Path(name_or_path).expanduser().resolve()
    file = path / ENTRY_FILE if path.is_dir() else path
    if file.suffix != ".py" or not file.is_file():
        raise MlgradeError(
            f"{name_or_path} is not an assignment. Give a folder that holds {ENTRY_FILE}, a .py "
            f"file, or one of: {', '.join(built_in_names())}."
        )
    return _load_file(file)


def _load_file(file: Path) -> Loaded:
    name = "mlgrade_own_assignment"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    with importing_from(file.parent) as modules, errors_naming(file):
        sys.modules[name] = module
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)  # its pool of threads would not survive a fork
    assignment = getattr(module, "assignment", None)
    if not isinstance(assignment, Assignment):
        raise AuthoringError(f"{file}: it must set `assignment = Assignment(...)`.")
    return Loaded(assignment, file, tuple(sorted(modules)))


@contextmanager
def importing_from(folder: Path) -> Iterator[list[Path]]:
    """Let siblings be imported, then forget them: the next assignment may reuse their names."""
    before, own = set(sys.modules), list[Path]()
    sys.path.insert(0, str(folder))
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield own
    finally:
        sys.dont_write_bytecode = writes_bytecode
        sys.path.remove(str(folder))
        sys.path_importer_cache.pop(str(folder), None)
        for name in set(sys.modules) - before:
            file = Path(getattr(sys.modules[name], "__file__", None) or "/")
            top = folder / name.partition(".")[0]
            if file.parent == folder or file.is_relative_to(top):
                own.append(file)
                del sys.modules[name]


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

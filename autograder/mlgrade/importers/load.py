"""Finding an assignment by its built-in name or its path."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mlgrade.authoring.assignment import Assignment
from mlgrade.authoring.importing import errors_naming, importing_from
from mlgrade.errors import AuthoringError, MlgradeError

COURSE = "mlgrade_assignments"
ENTRY_FILE = "assignment.py"
_IMPORTED = (".ipynb", ".rmd", ".qmd", ".zip")


@dataclass(frozen=True)
class Loaded:
    """An assignment and the file or folder that defines it.

    `modules` are the author's own files that loading it imported; a built-in one has none.
    `versions` are those of its libraries, once it is known to be on its own.
    """

    assignment: Assignment
    file: Path
    modules: tuple[Path, ...] = ()
    versions: Mapping[str, str] = field(default_factory=dict)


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
    path, file = Path(name_or_path).expanduser().resolve(), entry_file(name_or_path)
    if file.suffix == ".py" and file.is_file():
        return _load_file(file)
    is_a_folder = any(path.glob("*.ipynb")) or _holds_otters_tests(path)
    if is_a_folder or (path.is_file() and path.suffix.lower() in _IMPORTED):
        return _import(path)
    raise MlgradeError(
        f"{name_or_path} is not an assignment. Give a folder that holds {ENTRY_FILE}, a .py "
        "file, an Otter master notebook, autograder.zip or tests folder, an nbgrader source "
        f"folder, or one of: {', '.join(built_in_names())}."
    )


def entry_file(path: str | Path) -> Path:
    path = Path(path).expanduser().resolve()
    return path / ENTRY_FILE if (path / ENTRY_FILE).is_file() else path


def _holds_otters_tests(folder: Path) -> bool:
    sign = re.compile(rb"(?m)^(OK_FORMAT|test) *=|^@test_case")
    is_alone = not any(folder.glob("*.ipynb"))
    return is_alone and any(sign.search(file.read_bytes()) for file in folder.glob("*.py"))


def _import(path: Path) -> Loaded:
    with errors_naming(path):
        if path.suffix.lower() == ".zip" or _holds_otters_tests(path):
            from mlgrade.importers.otter_autograder import read_autograder

            return Loaded(read_autograder(path), path)
        if path.is_dir():
            from mlgrade.importers.nbgrader import read_source

            return Loaded(read_source(path), path)
        from mlgrade.importers.otter import read_master

        return Loaded(read_master(path), path)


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

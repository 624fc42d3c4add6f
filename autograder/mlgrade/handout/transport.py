"""A compiled assignment and our own packages as files, for the zip or a cluster to carry."""

import functools
import json
import os
from dataclasses import replace
from pathlib import Path

from mlgrade.authoring.data import files_in
from mlgrade.downloads.authors import answered_from
from mlgrade.downloads.store import Store
from mlgrade.file_io import Content
from mlgrade.handout.archive import files_under, package_folder
from mlgrade.importers.compiled import CompiledAssignment, load_compiled
from mlgrade.importers.load import COURSE, Loaded, built_in_names, load

PACKAGES = ("mlgrade", "mlgrade_checks", "mlgrade_template", "mlgrade_reference", COURSE)
_LIMITS = ("memory_mb", "disk_mb", "statement_seconds", "submission_seconds")


def compiled_files(compiled: CompiledAssignment) -> dict[str, Content]:
    """What `open_compiled` reads, on a machine that has the same packages."""
    own, entry = _own_files(compiled.loaded)
    assignment = compiled.assignment
    manifest = {
        "assignment": entry,
        "limits": {name: getattr(assignment, name) for name in _LIMITS},
        "calls": {question.id: question.seconds for question in assignment.questions},
        "versions": compiled.loaded.versions,
    }
    return {
        "manifest.json": json.dumps(manifest).encode(),
        "cases.dat": compiled.dump_cases(),
        **own,
    }


def open_compiled(folder: Path) -> CompiledAssignment:
    manifest = json.loads((folder / "manifest.json").read_bytes())
    entry = manifest["assignment"]
    with answered_from(Store(folder / entry), may_fetch=False):
        loaded = load(folder / entry if "/" in entry else entry)
    assignment = loaded.assignment.with_limits(manifest["limits"], manifest["calls"])
    loaded = replace(loaded, assignment=assignment, versions=manifest["versions"])
    return load_compiled(loaded, (folder / "cases.dat").read_bytes())


@functools.cache
def package_files() -> dict[str, bytes]:
    folders = (files_under(package_folder(package), f"lib/{package}") for package in PACKAGES)
    return {name: data for files in folders for name, data in files.items()}


def own_paths(loaded: Loaded) -> list[Path]:
    """The files that the assignment needs and that our packages do not carry."""
    assignment = loaded.assignment
    given = (*assignment.files, *assignment.private_files, *assignment.tree.paths.values())
    data = (files_in({"": Path(path)}).values() for path in given)
    paths = [loaded.file, *loaded.modules, *(file for files in data for file in files)]
    if assignment.templates:
        paths += [path for path in Path(assignment.templates).rglob("*") if path.is_file()]
    course = package_folder(COURSE).resolve()
    normal = (Path(os.path.normpath(path)) for path in paths)
    return sorted({path for path in normal if not path.resolve().is_relative_to(course)})


def _own_files(loaded: Loaded) -> tuple[dict[str, Path], str]:
    paths = own_paths(loaded)
    if not paths and loaded.assignment.name in built_in_names():
        return {}, loaded.assignment.name
    paths += Store(loaded.file).files
    root = os.path.commonpath([path.parent for path in paths])
    names = {path: f"assignment/{path.relative_to(root).as_posix()}" for path in paths}
    files = {name: path for path, name in names.items() if path.is_file()}
    return files, names[loaded.file]

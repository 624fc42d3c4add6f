"""Finding the files that a notebook's code names, such as `../data/x.csv` or a course's module."""

import ast
import glob
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import PathFinder
from pathlib import Path

from mlgrade.authoring.assignment import Written
from mlgrade.authoring.data import files_in
from mlgrade.authoring.splitting.origins import imported_by
from mlgrade.importers.imported import Notebook, Tested
from mlgrade.importers.questions import code_of, statements_in

_UNKNOWN = "*"
# A course's own folder is two above an assignment in nbgrader.
_ABOVE = ("..", "../..")


def files_named(folder: Path, code: Iterable[str]) -> dict[str, Path]:
    """By their names from `folder`. No notebook is among them, since it may hold a solution."""
    found: dict[str, Path] = {}
    places, waiting = ["."], list(code)
    while waiting:
        nodes = [node for text in waiting for node in statements_in(text)]
        paths = list(dict.fromkeys(map(os.path.normpath, _paths_in(nodes))))
        places += [path for path in paths if os.path.isdir(folder / path) and path[0] != "/"]
        named = {name: _at(folder, name) for path in paths for name in _matches(folder, path)}
        for module in sorted(_modules_in(nodes)):
            named |= _module(folder, module, places)
        new = {
            name: file
            for name, file in files_in(named).items()
            if name not in found and file.suffix not in (".ipynb", ".pyc")
        }
        found |= new
        modules = (file for file in new.values() if file.suffix == ".py")
        waiting = [file.read_text("utf-8", "replace") for file in modules]
    return found


def files_outside(folder: Path, code: Iterable[str]) -> dict[str, Path]:
    found = files_named(folder, code).items()
    return {n: file for n, file in found if n.startswith("../") or not file.is_relative_to(folder)}


def course_files(
    folder: Path, notebooks: Sequence[Notebook], parts: Sequence[Tested | Written]
) -> tuple[dict[str, Path], dict[str, Path]]:
    """The files outside its folder that students read, and those that only hidden tests do."""
    shared, every = (files_outside(folder, code) for code in code_of(notebooks, parts))
    return shared, {name: file for name, file in every.items() if name not in shared}


def _at(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / name))


def _matches(folder: Path, path: str) -> list[str]:
    """Never all of a folder that holds this one, where the other assignments are."""
    top = next((part for part in path.split("/") if part != ".."), "")
    if not top or glob.has_magic(top) or "\0" in path:
        return []
    names = sorted(glob.glob(path, root_dir=folder))
    return [name for name in names if not folder.is_relative_to(_at(folder, name))]


def _modules_in(nodes: Iterable[ast.stmt]) -> set[str]:
    imports = (pair for node in nodes for part in ast.walk(node) for pair in imported_by(part))
    return {path.partition(".")[0] for _, path in imports} - {"", *sys.stdlib_module_names}


def _module(folder: Path, module: str, places: list[str]) -> dict[str, Path]:
    """One that is in a folder above, which the code does not name, goes beside the notebook."""
    for place in [*places, *(() if PathFinder.find_spec(module) else _ABOVE)]:
        for name, start in ((f"{module}.py", ""), (module, "__init__.py")):
            if ((path := _at(folder, f"{place}/{name}")) / start).is_file():
                return {os.path.normpath(f"{place}/{name}") if place in places else name: path}
    return {}


def _paths_in(statements: Iterable[ast.stmt]) -> Iterator[str]:
    """Each text that is or may be a path, with `*` for the parts that are computed."""
    known: dict[str, str] = {}

    def within(node: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            known[node.targets[0].id] = _as_path(node.value, known)
        if not (path := _as_path(node, known)).startswith(_UNKNOWN):
            # A magic's or a shell's line has it among other words.
            yield from filter(None, [path, *(w for w in path.split() if w.startswith("../"))])
        else:
            yield from (one for child in ast.iter_child_nodes(node) for one in within(child))

    for statement in statements:
        yield from (path for path in within(statement) if len(path) < 200 and "\n" not in path)


def _as_path(node: ast.AST, known: dict[str, str]) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name(name):
            return known.get(name, _UNKNOWN)
        case ast.JoinedStr(parts):
            return "".join(_as_path(part, known) for part in parts)
        case ast.FormattedValue(value):
            return _as_path(value, known)
        case ast.BinOp(left, ast.Div() | ast.Add() as operator, right):
            between = "/" if isinstance(operator, ast.Div) else ""
            return _as_path(left, known) + between + _as_path(right, known)
        case ast.Attribute(_, "pardir"):
            return ".."
        case ast.Attribute(value, "parent") | ast.Call(ast.Attribute(_, "dirname"), [value]):
            return f"{_as_path(value, known)}/.."
        case ast.Call(ast.Attribute(value, "resolve" | "absolute"), []):
            return _as_path(value, known)
        case ast.Call(ast.Attribute(_, name) | ast.Name(name), parts):
            if name in ("join", "Path", "abspath", "realpath", "str", "getcwd", "cwd"):
                return "/".join(_as_path(part, known) for part in parts) or "."
    return _UNKNOWN

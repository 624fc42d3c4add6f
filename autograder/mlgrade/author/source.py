"""Lifting an author's function out of its module, as source that runs without that module."""

import ast
import functools
import inspect
import symtable
import sysconfig
import textwrap
import tokenize
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any

from mlgrade.author.model import Function
from mlgrade.errors import AuthoringError
from mlgrade.read.parsing import first_line
from mlgrade_checks.plain import NotPlain, decode, encode
from mlgrade_checks.show import literal

NUMPY_IMPORT = "import numpy as np"


@dataclass
class Lifted:
    """A function's source, after all that it needs. `provided` are the names left undefined."""

    imports: set[str] = field(default_factory=set)
    definitions: dict[str, str] = field(default_factory=dict)
    provided: set[str] = field(default_factory=set)

    def text(self, already_imported: frozenset[str] = frozenset()) -> str:
        blocks = ["\n".join(sorted(self.imports - already_imported)), *self.definitions.values()]
        return "\n\n\n".join(filter(None, blocks))


def lift(function: Function, provided: Mapping[str, Function] | None = None) -> Lifted:
    """`function`, without decorators, and the imports, constants and helpers that it names.

    A function in `provided` is left for the surrounding notebook to define.
    """
    lifted = Lifted()
    _add_function(lifted, function, provided or {})
    return lifted


def functions_used(function: Function, among: Mapping[str, Function]) -> set[str]:
    return lift(function, among).provided


def heading(function: Function) -> Lifted:
    """The signature and docstring of `function`, with what its annotations and defaults need."""
    function = inspect.unwrap(function)
    node, lines = _definition(function)
    text = textwrap.dedent("\n".join(lines[node.lineno - 1 : node.body[0].end_lineno]))
    lifted = Lifted()
    _add_names(lifted, text, function, {})
    lifted.definitions[node.name] = text
    return lifted


@functools.lru_cache(maxsize=64)
def _parsed(source: str) -> tuple[ast.Module, list[str]]:
    return ast.parse(source), source.split("\n")


def _module(function: Function) -> tuple[ast.Module, list[str]]:
    with tokenize.open(function.__code__.co_filename) as file:
        return _parsed(file.read())


def _definition(function: Function) -> tuple[ast.FunctionDef, list[str]]:
    if isinstance(function, FunctionType) and not function.__closure__:
        tree, lines = _module(function)
        for node in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
            if (node.name, first_line(node)) == (
                function.__name__,
                function.__code__.co_firstlineno,
            ):
                return node, lines
    name = getattr(function, "__name__", function)
    raise AuthoringError(f"`{name}` is shown as source, so it must be a top-level `def`.")


def _add_function(lifted: Lifted, function: Function, provided: Mapping[str, Function]) -> None:
    function = inspect.unwrap(function)
    node, lines = _definition(function)
    _add_definition(
        lifted, node.name, "\n".join(lines[node.lineno - 1 : node.end_lineno]), function, provided
    )


def _add_definition(
    lifted: Lifted, name: str, text: str, home: Function, provided: Mapping[str, Function]
) -> None:
    if name not in lifted.definitions:
        lifted.definitions[name] = text
        _add_names(lifted, text, home, provided)
        lifted.definitions[name] = lifted.definitions.pop(name)  # after what it needs


def _add_names(lifted: Lifted, text: str, home: Function, provided: Mapping[str, Function]) -> None:
    for name in dict.fromkeys(_global_names(symtable.symtable(text, "<source>", "exec"))):
        if name in lifted.definitions or name not in home.__globals__:
            continue
        value: Any = home.__globals__[name]
        if name in provided and provided[name] is value:
            lifted.provided.add(name)
        elif isinstance(inspect.unwrap(value), FunctionType) and _is_authors(inspect.unwrap(value)):
            if value in provided.values():
                lifted.provided.add(value.__name__)
            else:
                _add_function(lifted, value, provided)
            if value.__name__ != name:
                lifted.definitions[name] = f"{name} = {value.__name__}"
        else:
            _add_value(lifted, name, home, provided)


def _add_value(lifted: Lifted, name: str, home: Function, provided: Mapping[str, Function]) -> None:
    value = home.__globals__[name]
    # Data is written out, because the statement that made it may read the author's files.
    if (data := _as_data(value)) is not None:
        lifted.imports.update([NUMPY_IMPORT] if "np." in data else [])
        lifted.definitions[name] = f"{name} = {data}"
        return
    if isinstance(value, ModuleType) and _is_authors(value):
        raise AuthoringError(
            f"`{home.__name__}` uses the module `{name}`, which students do not have. "
            "Import what it needs by name: `from module import function`."
        )
    tree, lines = _module(home)
    for node in reversed(tree.body):
        if name in _defined_by(node):
            text = "\n".join(lines[first_line(node) - 1 : node.end_lineno])
            _add_definition(lifted, name, text, home, provided)
            return
        if statement := _library_import(node, name):
            lifted.imports.add(statement)
            return
    raise AuthoringError(f"`{home.__name__}` uses `{name}`, which students do not have.")


def _library_import(node: ast.stmt, name: str) -> str:
    """The part of `node` that imports `name`, if it does so from a package that is not ours."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return ""
    aliases = [a for a in node.names if (a.asname or a.name.partition(".")[0]) == name]
    if not aliases or isinstance(node, ast.Import):
        return ast.unparse(ast.Import(aliases)) if aliases else ""
    is_ours = node.level or str(node.module).startswith("mlgrade")
    return "" if is_ours else ast.unparse(ast.ImportFrom(node.module, aliases, 0))


def _as_data(value: Any) -> str | None:
    try:
        return literal(decode(encode(value)))
    except (NotPlain, TypeError):
        return None


def _defined_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.ClassDef):
        return [node.name]
    targets = getattr(node, "targets", [getattr(node, "target", None)])
    return [target.id for target in targets if isinstance(target, ast.Name)]


def _global_names(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _global_names(child)


def _is_authors(thing: Any) -> bool:
    """Whether a function or module is the course's or the author's, not a library's."""
    is_module = isinstance(thing, ModuleType)
    path = getattr(thing, "__file__", None) if is_module else thing.__code__.co_filename
    if str(thing.__name__ if is_module else thing.__module__).startswith("mlgrade"):
        return True
    is_library = (
        not path or "-packages" in path or path.startswith(("<", sysconfig.get_path("stdlib")))
    )
    return not is_library

"""An author's function or class as source that runs without the rest of its module."""

import ast
import functools
import inspect
import tokenize
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from mlgrade.errors import AuthoringError
from mlgrade_checks.checks.names import first_line, global_names
from mlgrade_checks.checks.ownership import is_own_code
from mlgrade_checks.values.plain import NotPlain, decode, encode
from mlgrade_checks.values.show import imports_for, literal

Function = Callable[..., Any]
Provided = Mapping[str, Function]

NUMPY_IMPORT = "import numpy as np"


@dataclass
class SourceWithDependencies:
    """Source, after all that it needs. `provided` are the names that it leaves undefined."""

    imports: set[str] = field(default_factory=set)
    definitions: dict[str, str] = field(default_factory=dict)
    provided: set[str] = field(default_factory=set)

    def text(self, already_imported: frozenset[str] = frozenset()) -> str:
        blocks = ["\n".join(sorted(self.imports - already_imported)), *self.definitions.values()]
        return "\n\n\n".join(filter(None, blocks))


def with_dependencies(
    function: Function, provided: Provided | None = None, text: str = ""
) -> SourceWithDependencies:
    """A function or class, and the imports, constants and helpers that it names.

    What is in `provided` is left for the surrounding notebook to define. `text` replaces the
    definition's own source, as a stub does.
    """
    gatherer = _Gatherer(provided or {})
    text = text or source_of(function)
    gatherer.add(function.__name__, text, _home(function))
    return gatherer.gathered


def source_of_rule(rule: Function) -> str:
    """Source that defines `rule` under that name. Students have ours already."""
    function, arguments = getattr(rule, "func", rule), getattr(rule, "args", ())
    if not function.__module__.startswith("mlgrade_checks."):
        return f"{with_dependencies(rule).text()}\nrule = {rule.__name__}"
    return (
        f"from functools import partial\nfrom {function.__module__} import {function.__name__}\n"
        f"rule = partial({function.__name__}, *{literal(arguments)})"
    )


def source_of(function: Function) -> str:
    """The text of a top-level `def`, without its decorators, or of a top-level class."""
    function = inspect.unwrap(function)
    if home := _own_home(function):
        tree, lines = _module(home.file)
        for node in reversed(tree.body):
            if isinstance(node, ast.ClassDef) and node.name == function.__qualname__:
                return "\n".join(lines[first_line(node) - 1 : node.end_lineno])
            if isinstance(node, ast.FunctionDef) and _defines(node, function):
                return "\n".join(lines[node.lineno - 1 : node.end_lineno])
    name = getattr(function, "__name__", function)
    raise AuthoringError(f"`{name}` is shown as source, so it must be a top-level `def` or class.")


def decorators_of(
    function: Function, names: tuple[str, ...]
) -> Iterator[tuple[str, tuple[Any, ...], dict[str, Any]]]:
    """The arguments of each of its decorators that has one of these names."""
    source_of(function)
    home = _home(function)
    [node] = (
        n
        for n in _module(home.file)[0].body
        if isinstance(n, ast.FunctionDef) and _defines(n, function)
    )
    for call in (one for one in node.decorator_list if isinstance(one, ast.Call)):
        if (name := ast.unparse(call.func).rpartition(".")[2]) in names:
            arguments = ", ".join(map(ast.unparse, [*call.args, *call.keywords]))
            positional, keywords = eval(f"(lambda *a, **k: (a, k))({arguments})", home.names)
            yield name, positional, keywords


def returns_a_value(function: Function) -> bool:
    def returns(node: ast.AST) -> bool:
        inner = [n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.FunctionDef)]
        return (isinstance(node, ast.Return) and node.value is not None) or any(map(returns, inner))

    return returns(ast.parse(source_of(function)).body[0])


def _defines(node: ast.FunctionDef, function: Function) -> bool:
    return (
        isinstance(function, FunctionType)
        and not function.__closure__
        and (node.name, first_line(node)) == (function.__name__, function.__code__.co_firstlineno)
    )


class _Home(NamedTuple):
    """Where a definition stands, and the names that it can see there."""

    owner: str
    file: str
    names: dict[str, Any]


def _home(function: Function) -> _Home:
    home = _own_home(inspect.unwrap(function))
    assert home, "source_of refuses what has no home"
    return home


def _own_home(thing: Any) -> _Home | None:
    """None unless `thing` is a function or class that the author, or the course, wrote."""
    # A class does not know its file, and its module may be forgotten, but its methods know.
    for member in vars(thing).values() if isinstance(thing, type) else [thing]:
        if isinstance(member, FunctionType) and member.__module__ == thing.__module__:
            file = member.__code__.co_filename
            if _is_authors(thing.__module__, file):
                return _Home(thing.__name__, file, member.__globals__)
    return None


def _is_authors(module: str, file: str | None) -> bool:
    if not file or file.startswith("<"):
        return False
    return str(module).startswith("mlgrade") or is_own_code(file)


@functools.lru_cache(maxsize=64)
def _parsed(source: str) -> tuple[ast.Module, list[str]]:
    return ast.parse(source), source.split("\n")


def _module(file: str) -> tuple[ast.Module, list[str]]:
    with tokenize.open(file) as opened:
        return _parsed(opened.read())


@functools.lru_cache(maxsize=512)
def _names_in(text: str) -> list[str]:
    return global_names(compile(text, "<source>", "exec"))


class _Gatherer:
    def __init__(self, provided: Provided) -> None:
        self.gathered = SourceWithDependencies()
        self._provided = provided

    def add(self, name: str, text: str, home: _Home) -> None:
        definitions = self.gathered.definitions
        if name in definitions:
            return
        definitions[name] = text
        for used in _names_in(text):
            if used not in definitions and used in home.names and not used.startswith("__"):
                self._add_name(used, home)
        definitions[name] = definitions.pop(name)  # after what it needs

    def _add_name(self, name: str, home: _Home) -> None:
        value = home.names[name]
        is_provided = (callable(value) or isinstance(value, ModuleType)) and any(
            value is provided for provided in self._provided.values()
        )
        own_name = getattr(value, "__name__", "").rpartition(".")[2] if is_provided else ""
        if is_provided:
            self.gathered.provided.add(own_name)
        elif callable(value) and _own_home(inspect.unwrap(value)) and not _is_engines(value):
            self.add(own_name := value.__name__, source_of(value), _home(value))
        else:
            self._add_value(name, home)
            return
        if own_name != name:
            self.gathered.definitions[name] = f"{name} = {own_name}"

    def _add_value(self, name: str, home: _Home) -> None:
        value = home.names[name]
        # Data is written out, because the statement that made it may read the author's files.
        if (data := _as_data(value)) is not None:
            self.gathered.imports.update(imports_for(data))
            self.gathered.definitions[name] = f"{name} = {data}"
            return
        if isinstance(value, ModuleType) and _is_authors(
            value.__name__, getattr(value, "__file__", None)
        ):
            raise AuthoringError(
                f"`{home.owner}` uses the module `{name}`, which students do not have. "
                "Import what it needs by name: `from module import function`. Or, if the module "
                "is in `files`, import it inside the function."
            )
        tree, lines = _module(home.file)
        for node in reversed(tree.body):
            if name in _defined_by(node):
                self.add(name, "\n".join(lines[first_line(node) - 1 : node.end_lineno]), home)
                return
            if statement := _library_import(node, name):
                self.gathered.imports.add(statement)
                return
        raise AuthoringError(f"`{home.owner}` uses `{name}`, which students do not have.")


def _is_engines(value: Any) -> bool:
    return isinstance(value, type) and value.__module__.startswith(("mlgrade.", "mlgrade_checks"))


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
        return literal(decode(encode(value), tensors=True))
    except (NotPlain, TypeError):
        return None


def _defined_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.ClassDef):
        return [node.name]
    targets = getattr(node, "targets", [getattr(node, "target", None)])
    return [target.id for target in targets if isinstance(target, ast.Name)]

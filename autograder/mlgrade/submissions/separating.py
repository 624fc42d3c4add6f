"""Separating statements, so that a missing package or file does not take its neighbours with it."""

import ast
import copy
from collections.abc import Iterator

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def one_import_each(node: ast.stmt) -> Iterator[ast.stmt]:
    """`import a, b` as two statements, and any other statement as it is."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            single = copy.copy(node)
            single.names = [alias]
            yield single
    else:
        yield node


def inside(block: ast.stmt) -> Iterator[ast.stmt]:
    """The statements within a `try`, `with` or `if`, at any depth of those, in order."""
    waiting = _parts(block)[::-1]
    while waiting:
        node = waiting.pop()
        if parts := _parts(node):
            waiting.extend(parts[::-1])
        else:
            yield from one_import_each(node)


def unless_bound(name: str, node: ast.stmt) -> ast.stmt:
    """A statement that runs `node` only where `name` would otherwise be a NameError."""
    probe = ast.Expr(ast.Name(name, ast.Load()))
    handler = ast.ExceptHandler(ast.Name("NameError", ast.Load()), None, [node])
    return ast.fix_missing_locations(ast.copy_location(ast.Try([probe], [handler], [], []), node))


def _parts(node: ast.stmt) -> list[ast.stmt]:
    match node:
        case ast.Try() | ast.If():
            return [*node.body, *node.orelse]
        case ast.With():
            return node.body
    return []

"""Edits that move, drop or finish a whole statement."""

import ast
from typing import Any

from .source import Changes, Source, Span

_BLOCKS = (ast.For, ast.While, ast.If, ast.With)


def indentation(node: ast.AST, source: Source) -> Changes:
    if not (isinstance(node, ast.stmt) and (block := _block_of(node, source))):
        return
    position, parent = block.index(node), source.parents[node]
    if isinstance(parent, _BLOCKS) and position:
        yield _moved(node, block[-1], source, parent.col_offset - node.col_offset)
    if position and isinstance(above := block[position - 1], _BLOCKS):
        yield _moved(node, node, source, above.body[0].col_offset - node.col_offset)


def placement(node: ast.AST, source: Source) -> Changes:
    """Before its loop, inside the next one, or past its neighbours."""
    if not (isinstance(node, ast.stmt) and (block := _block_of(node, source))):
        return
    position, parent = block.index(node), source.parents[node]
    (start, end), text = source.span(node), source.text(node)
    is_simple = "\n" not in text
    if isinstance(parent, ast.For | ast.While) and is_simple:
        above = source.span(parent)[0]
        yield (above, end), f"{text}\n{' ' * parent.col_offset}{source.at(above, start)}pass"
    for later in block[position + 1 : position + 4]:
        after, inside = source.span(later)[1], getattr(later, "body", [])
        yield (start, after), f"pass{source.at(end, after)}\n{' ' * node.col_offset}{text}"
        if isinstance(later, ast.For | ast.While) and is_simple:
            first = source.span(inside[0])[0]
            yield (start, first), f"{source.at(start, first)}{text}\n{' ' * inside[0].col_offset}"


def unused_results(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.Expr(ast.Call(ast.Name("print"), [*_, shown])):
            yield node, f"return {source.text(shown)}"
        case ast.Expr(value) if not isinstance(value, ast.Constant):
            yield node, f"return {source.text(value)}"
            named = [n.id for n in ast.walk(value) if isinstance(n, ast.Name)]
            for name in dict.fromkeys(name for name in named if name in source.variables(node)):
                yield node, f"{name} = {source.text(value)}"
        case ast.Assign([ast.Name() | ast.Attribute() as target]):
            function = source.function_of(node)
            if function and node is function.body[-1]:
                for result in (source.text(target), "self"):
                    yield node, f"{source.text(node)}; return {result}"


def branches(node: ast.AST, source: Source) -> Changes:
    if isinstance(node, ast.If):
        start = source.span(node)[0]
        if source.text(node).startswith("elif"):
            yield (start, start + 4), "if"
        elif isinstance(test := node.test, ast.Compare):
            # The best so far, which is never brought up to date.
            first, sides = source.span(node.body[0])[0], (test.left, test.comparators[0])
            for kept, new in (sides, sides[::-1]):
                if isinstance(kept, ast.Name):
                    yield (first, first), f"{kept.id} = {source.text(new)}; "


def extra_statements(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.Break():
            yield from ((node, other) for other in ("continue", "pass"))
        case ast.If(test):
            yield from ((test, truth) for truth in ("False", "True"))
        case ast.Assign() | ast.AugAssign() | ast.Expr(ast.Call()) | ast.Continue():
            yield node, "pass"


def _block_of(node: ast.stmt, source: Source) -> list[Any]:
    parent = source.parents[node]
    blocks = (getattr(parent, name, []) for name in ("body", "orelse"))
    return next((block for block in blocks if node in block), [])


def _moved(first: ast.stmt, last: ast.stmt, source: Source, by: int) -> tuple[Span, str]:
    """These statements, further right or left."""
    start, end = source.span(first)[0] - first.col_offset, source.span(last)[1]
    lines = source.at(start, end).split("\n")
    return (start, end), "\n".join(" " * by + line.removeprefix(" " * -by) for line in lines)

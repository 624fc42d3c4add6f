"""Removing from a hidden test whatever only computes the values that it expects."""

import ast
from collections.abc import Collection, Mapping
from typing import Any

from mlgrade.authoring.splitting.origins import names_read, root_of
from mlgrade.authoring.splitting.rewriting import Rewritten
from mlgrade.submissions.statements import bound_by
from mlgrade_checks.checks.testing import NOTES
from mlgrade_checks.values.show import literal


def conceal(test: Rewritten, rows: Mapping[str, list[Any]], left_behind: Collection[str]) -> bool:
    """Returns whether an expected value is still there. `rows` are what its loops ran over."""
    loops = [(loop, rows[place]) for place, loop in test.own_loops.items() if place in rows]
    for loop, _ in loops:
        loop.iter = ast.Tuple([])
    removable = {node for node in test.own_statements if not _is_always_needed(node, test)}
    while True:
        kept = _without(test.tree, removable)
        needed = {*left_behind, *names_read(kept)}
        if not (wanted := {node for node in removable if needed & _set_by(node)}):
            break
        removable -= wanted
    hidden: set[str] = set()
    for loop, values in loops:
        written = literal([_needed_part(loop.target, row, kept, hidden) for row in values])
        loop.iter = ast.parse(written.replace("np.", f"{NOTES}.np."), mode="eval").body
    test.tree = _without(test.tree, removable)
    still_bound = needed.union(
        *(bound_by(loop.target) for place, loop in test.own_loops.items() if place not in rows)
    )
    expected = (
        ast.parse(label, mode="eval").body for one in test.expected.values() for label in one
    )
    return any(
        root_of(value) in still_bound - hidden - test.origins.libraries.keys() for value in expected
    )


def _is_always_needed(node: ast.stmt, test: Rewritten) -> bool:
    """Such as an import, a seed or a draw, which moves the random numbers on."""
    has_effects = not _set_by(node) & test.origins.locals.keys()
    return has_effects or test.origins.draws(node)


def _set_by(node: ast.stmt) -> set[str]:
    match node:
        case ast.Expr(ast.Call(ast.Attribute() as method)):
            return {root_of(method)}
    return set(bound_by(node))


def _without(node: Any, removed: Collection[ast.stmt]) -> Any:
    """A copy of the blocks, which shares all else with `node`."""
    copy = type(node)(**dict(ast.iter_fields(node)))
    for field in ("body", "orelse", "finalbody"):
        if block := getattr(node, field, None):
            kept = [_without(part, removed) for part in block if part not in removed]
            setattr(copy, field, kept or [ast.Pass()])
    return ast.copy_location(copy, node) if isinstance(node, ast.stmt) else copy


def _needed_part(target: ast.expr, row: Any, code: ast.AST, hidden: set[str]) -> Any:
    """A loop's row, with None for each part that `code` never reads."""
    if isinstance(target, ast.Tuple | ast.List) and len(target.elts) == len(row):
        return tuple(
            _needed_part(*pair, code, hidden) for pair in zip(target.elts, row, strict=True)
        )
    if not isinstance(target, ast.Name):
        return row
    uses = [part for part in ast.walk(code) if isinstance(part, ast.Name) and part.id == target.id]
    uses = [use for use in uses if isinstance(use.ctx, ast.Load)]
    keys = [
        part.slice.value
        for part in ast.walk(code)
        if isinstance(part, ast.Subscript) and part.value in uses
        if isinstance(part.slice, ast.Constant)
    ]
    if len(keys) < len(uses) or (uses and not isinstance(row, dict | tuple | list)):
        return row
    hidden.add(target.id)
    if not uses:
        return None
    if isinstance(row, dict):
        return {key: value for key, value in row.items() if key in keys}
    return [value if position in keys else None for position, value in enumerate(row)]

"""Making probes: the ones that common questions need, and an author's own."""

import ast
import inspect
from collections.abc import Sequence

from mlgrade.author.source import Function, Provided, lift, source_of
from mlgrade.errors import AuthoringError
from mlgrade_checks.model import ARGUMENTS, Probe


def calling(function: Function, may_change: Sequence[str] = ()) -> Probe:
    """Observes what the student's function of that name returns."""
    name = function.__name__
    return Probe(
        f"def probe(student, /, *args, **kwargs):\n    return student.{name}(*args, **kwargs)",
        f"{name}({ARGUMENTS})",
        uses=(name,),
        parameters=tuple(inspect.signature(function).parameters),
        may_change=tuple(may_change),
    )


def reading(name: str) -> Probe:
    """Observes the student's variable of that name."""
    return Probe(f"def probe(student):\n    return student.{name}", name, uses=(name,))


def authored(function: Function, provided: Provided, may_change: Sequence[str] = ()) -> Probe:
    """The author's `function(student, ...)`. `provided` are the notebook's own names."""
    name, source = getattr(function, "__name__", ""), source_of(function)
    student, *parameters = inspect.signature(function).parameters or [""]
    lifted = lift(function, provided)
    if not student:
        raise AuthoringError(f"the probe `{name}` needs a first parameter, `student`.")
    for solution in sorted(lifted.provided):
        raise AuthoringError(
            f"the probe `{name}` runs beside the student's code, so it cannot use your own "
            f"`{solution}`. Write `{student}.{solution}`."
        )
    typed = _AsTyped(student, function)
    as_typed = ast.unparse(typed.visit(ast.parse(source)))
    for unknown in (used for used in typed.uses if used not in provided):
        raise AuthoringError(
            f"the probe `{name}` reads `{student}.{unknown}`, which is neither a question nor "
            "given to students."
        )
    shown = lift(function, provided, as_typed).text(frozenset({"import numpy as np"}))
    return Probe(
        f"{lifted.text()}\nprobe = {name}",
        f"{shown}\n\n{name}({ARGUMENTS})",
        uses=tuple(typed.uses),
        parameters=tuple(parameters),
        may_change=tuple(may_change),
    )


class _AsTyped(ast.NodeTransformer):
    """Turns a probe into the function that a student would type: `student.f` becomes `f`."""

    def __init__(self, student: str, probe: Function) -> None:
        self.uses: dict[str, None] = {}
        self._student = student
        self._probe = probe

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        for parameters in (node.args.posonlyargs, node.args.args):
            parameters[:] = [one for one in parameters if one.arg != self._student]
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if not (isinstance(node.value, ast.Name) and node.value.id == self._student):
            return self.generic_visit(node)
        self.uses[node.attr] = None
        is_shadowed = node.attr in self._probe.__code__.co_varnames
        return ast.Name(f"globals()[{node.attr!r}]" if is_shadowed else node.attr)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id == self._student:
            raise AuthoringError(
                f"the probe `{self._probe.__name__}` may use `{node.id}` only as "
                f"`{node.id}.name`, so that it can be shown as lines to paste."
            )
        return node

"""Making probes: the ones that common questions need, and an author's own."""

import ast
import inspect
from collections.abc import Sequence
from dataclasses import replace
from textwrap import indent

from mlgrade.authoring.source import (
    Function,
    Provided,
    returns_a_value,
    source_of,
    with_dependencies,
)
from mlgrade.errors import AuthoringError
from mlgrade_checks.checks.model import ARGUMENTS, Probe

MAX_GENERATED = 1000


def calling(function: Function) -> Probe:
    """Observes what the student's function of that name returns."""
    name = function.__name__
    return Probe(
        f"def probe(student, /, *args, **kwargs):\n    return student.{name}(*args, **kwargs)",
        f"{name}({ARGUMENTS})",
        uses=(name,),
        parameters=tuple(inspect.signature(function).parameters),
    )


def changing(function: Function, changed: Sequence[str]) -> Probe:
    """Observes the final values of these arguments, after the result if the reference has one."""
    call = f"student.{function.__name__}(*args, **kwargs)"
    values = ", ".join(_argument(function, name) for name in changed)
    body = f"return {call}, {values}" if returns_a_value(function) else f"{call}\nreturn {values}"
    probe = _around(function, f"{'_and_'.join(changed)}_afterwards", body)
    return replace(probe, changes=tuple(changed))


def listing(function: Function) -> Probe:
    """Observes what a generator yields."""
    call = f"student.{function.__name__}(*args, **kwargs)"
    body = f"return list(islice({call}, {MAX_GENERATED}))"
    return _around(function, "yielded", body, "from itertools import islice")


def differentiating(
    function: Function, wrt: str, loss: Function | None, provided: Provided
) -> Probe:
    """Observes a gradient, and the finite differences of the student's own loss."""
    name = function.__name__
    if loss is not None and loss not in provided.values():
        raise AuthoringError("`of` must be another question's reference, or given in a Setup.")
    position = _position(function, wrt)
    gradient = f"student.{name}(*args, **kwargs)" + ("" if loss else "[1]")
    value = f"student.{loss.__name__}(*a, **kwargs)" if loss else f"student.{name}(*a, **kwargs)[0]"
    body = (
        f"slope = finite_differences(lambda *a: {value}, args, {position})\n"
        f'return {{"gradient": {gradient}, "finite differences": slope}}'
    )
    imports = "from mlgrade_checks.checks.gradients import finite_differences"
    probe = _around(function, "gradient_and_slope", body, imports)
    return replace(probe, uses=(name, loss.__name__) if loss else (name,))


def _around(function: Function, name: str, body: str, imports: str = "") -> Probe:
    """A probe with the parameters of `function`, which students see as a function `name`."""
    start, lines = imports and f"{imports}\n", indent(body, "    ")
    typed = f"{start}def {name}(*args, **kwargs):\n{lines.replace('student.', '')}"
    return replace(
        calling(function),
        source=f"{start}def probe(student, /, *args, **kwargs):\n{lines}",
        shown=f"{typed}\n\n{name}({ARGUMENTS})",
    )


def _position(function: Function, parameter: str) -> int:
    parameters = list(inspect.signature(function).parameters)
    if parameter not in parameters:
        raise AuthoringError(f"it has no parameter {parameter!r}, only {', '.join(parameters)}.")
    return parameters.index(parameter)


def _argument(function: Function, parameter: str) -> str:
    position = _position(function, parameter)
    described = inspect.signature(function).parameters[parameter]
    is_named = described.kind is described.KEYWORD_ONLY
    return f"kwargs[{parameter!r}]" if is_named else f"args[{position}]"


def reading(name: str) -> Probe:
    """Observes the student's variable of that name."""
    return Probe(f"def probe(student):\n    return student.{name}", name, uses=(name,))


def finding(name: str) -> Probe:
    """Observes only that the student has set that variable, which may hold any object."""
    return replace(
        reading(name), source=f"def probe(student):\n    student.{name}\n    return True"
    )


def authored(function: Function, provided: Provided) -> Probe:
    """The author's `function(student, ...)`. `provided` are the notebook's own names."""
    name, source = getattr(function, "__name__", ""), source_of(function)
    student, *parameters = inspect.signature(function).parameters or [""]
    gathered = with_dependencies(function, provided)
    if not student:
        raise AuthoringError(f"the probe `{name}` needs a first parameter, `student`.")
    if solution := min(gathered.provided, default=""):
        raise AuthoringError(
            f"the probe `{name}` runs beside the student's code, so it cannot use your own "
            f"`{solution}`. Write `{student}.{solution}`."
        )
    typed = _AsTyped(student, function)
    as_typed = ast.unparse(typed.visit(ast.parse(source)))
    if unknown := [used for used in typed.uses if used not in provided]:
        raise AuthoringError(
            f"the probe `{name}` reads `{student}.{unknown[0]}`, which is neither a question nor "
            "given to students."
        )
    shown = with_dependencies(function, provided, as_typed).text(frozenset({"import numpy as np"}))
    return Probe(
        f"{gathered.text()}\nprobe = {name}",
        f"{shown}\n\n{name}({ARGUMENTS})",
        uses=tuple(typed.uses),
        parameters=tuple(parameters),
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

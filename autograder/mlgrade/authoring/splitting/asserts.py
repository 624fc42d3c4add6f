"""One of an instructor's pytest functions, as a check."""

import ast
import inspect
import itertools
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from mlgrade.authoring.checks import Call, CallsOrStrategy, Check
from mlgrade.authoring.source import Function, Provided, decorators_of, source_of, with_dependencies
from mlgrade.authoring.splitting.cases import probe_of, recording, split, unsplit
from mlgrade.authoring.splitting.rewriting import TestCode
from mlgrade.errors import AuthoringError
from mlgrade_checks.checks.model import RETURNED, Case, Inputs, Output, Probe
from mlgrade_checks.checks.split_tests import judge_test
from mlgrade_checks.values.plain import decode
from mlgrade_checks.values.show import imports_for, literal


@dataclass(frozen=True)
class Asserts(Check):
    """A test function that you already have. Its comparisons are made in the judge.

        Asserts(test_operators.test_relu)

    Its arguments come from its own `@given` or `@pytest.mark.parametrize`. It is public unless
    `hidden`, and `count` limits the cases that are drawn.
    """

    test: Function
    _: KW_ONLY
    hidden: bool = False
    weight: float | None = None
    count: int = 8

    accept = staticmethod(judge_test)

    def __post_init__(self) -> None:
        function = getattr(getattr(self.test, "hypothesis", None), "inner_test", self.test)
        name = getattr(function, "__name__", repr(function))
        vars(self).update(_function=function, name=name + " (hidden)" * self.hidden)
        vars(self).update(calls=_calls(function))

    def own_probe(self, reference: Function, provided: Provided) -> Probe:
        used = with_dependencies(vars(self)["_function"], provided).provided
        return probe_of(tuple(sorted(used)), required=True)

    def own_case(
        self, inputs: Inputs, provided: Provided, observe: Callable[[Case], Output]
    ) -> Case:
        function = vars(self)["_function"]
        gathered = with_dependencies(function, provided)
        definition = ast.parse(gathered.definitions.pop(function.__name__)).body[0]
        assert isinstance(definition, ast.FunctionDef)
        values = dict(zip(inputs.keywords, map(literal, decode(inputs.arguments)), strict=True))
        gathered.imports.update(imports_for(" ".join(values.values())))
        lines = [gathered.text(), *(f"{name} = {value}" for name, value in values.items())]
        if any(isinstance(node, ast.Return) for node in ast.walk(definition)):
            lines += [source_of(function), f"{function.__name__}({', '.join(values)})"]
        else:
            lines += map(ast.unparse, definition.body[bool(ast.get_docstring(definition)) :])
        test = TestCode("\n".join(filter(None, lines)), defined=gathered.provided)
        recorded = observe(recording(test))
        case = split(test, recorded, self.hidden, 0)
        output = observe(case)
        is_sound = output.kind == RETURNED and not judge_test(output.value, case.expected, "")
        return case if is_sound else unsplit(test, recorded, 0)


def _calls(function: Function) -> CallsOrStrategy:
    parameters = list(inspect.signature(function).parameters)
    tables: list[list[dict[str, Any]]] = []
    strategies: dict[str, Any] = {}
    for name, arguments, keywords in decorators_of(function, ("given", "parametrize")):
        if name == "given":
            strategies |= dict(zip(parameters[::-1], arguments[::-1], strict=False)) | keywords
        else:
            tables.append(_rows(*arguments[:2]))
    rows = [{k: v for one in row for k, v in one.items()} for row in itertools.product(*tables)]
    if fixture := next((name for name in parameters if name not in (*strategies, *rows[0])), ""):
        raise AuthoringError(
            f"`{function.__name__}` takes `{fixture}`, which no `@given` or `parametrize` supplies."
        )
    if not strategies:
        return [Call(keywords=row) for row in rows]
    from hypothesis import strategies as st

    return st.builds(
        lambda row, drawn: Call(keywords=row | dict(sorted(drawn.items()))),
        st.sampled_from(rows),
        st.fixed_dictionaries(strategies),
    )


def _rows(names: Any, values: Any) -> list[dict[str, Any]]:
    names = [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)

    def cells(row: Any) -> Any:
        if hasattr(row, "marks"):  # a pytest.param
            return row.values
        return row if len(names) > 1 else [row]

    return [dict(zip(names, cells(row), strict=True)) for row in values]

"""A question whose answer is a variable."""

import inspect
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from mlgrade.author import probes
from mlgrade.author.checks import Check, Example
from mlgrade.author.model import Question
from mlgrade.author.source import Function, Lifted, Provided
from mlgrade_checks.model import Probe
from mlgrade_checks.randomness import repeatable_randomness, reseed


def any_value(result: object, expected: object) -> None:
    """A rule sees only results of the right type and shape, and this one asks no more."""


@dataclass(frozen=True)
class Value(Question):
    """A variable for students to set. The reference is a function that computes it.

        def baseline():
            "The share of the commoner class."
            return max(np.mean(labels() == 0), np.mean(labels() == 1))

        Value(baseline, points=1, prompt="How well does guessing do?")

    Mistakes and alternatives are such functions too. Without `checks`, a public check that is
    worth nothing tests its form, and a hidden one its value.
    """

    _: KW_ONLY
    checks: Sequence[Check] = ()

    @property
    def noun(self) -> str:
        return "variable"

    @property
    def all_checks(self) -> Sequence[Check]:
        return self.checks or [
            Example("has the right form", weight=0, accept=any_value),
            Example("has the right value", hidden=True),
        ]

    def own_probe(self) -> Probe:
        return probes.reading(self.id)

    def answer(self, function: Function) -> Any:
        with repeatable_randomness():
            reseed(0)
            return function()

    def stub(self, provided: Provided) -> Lifted:
        contract = (inspect.getdoc(self.reference) or "").split("\n")
        comments = "".join(f"# {line}".rstrip() + "\n" for line in contract)
        return Lifted(definitions={self.id: f"{comments}{self.id} = ..."})

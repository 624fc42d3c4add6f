"""A question whose answer is a variable."""

import inspect
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from mlgrade.authoring import probes
from mlgrade.authoring.checks import Check, Example
from mlgrade.authoring.question import Question
from mlgrade.authoring.source import (
    Function,
    Provided,
    SourceWithDependencies,
    source_of,
    with_dependencies,
)
from mlgrade.authoring.stubs import as_comment, skeleton
from mlgrade.errors import AuthoringError
from mlgrade_checks.checks.model import Probe
from mlgrade_checks.checks.randomness import repeatable_randomness, reseed
from mlgrade_checks.checks.rules import any_value


def computed(function: Function) -> Any:
    """The value of a variable that is written as a function."""
    with repeatable_randomness():
        reseed(0)
        return function()


def commented(id: str, contract: str, code: str) -> SourceWithDependencies:
    return SourceWithDependencies(definitions={id: as_comment(contract) + code})


class _IsSet(Example):
    """All that can be asked in public of an object whose probes are hidden."""

    def __init__(self, variable: str) -> None:
        super().__init__("is set", weight=0, accept=any_value)
        vars(self)["variable"] = variable

    def own_probe(self, reference: Function, provided: Provided) -> Probe:
        return probes.finding(vars(self)["variable"])


@dataclass(frozen=True)
class Value(Question):
    """A variable for students to set. The reference is a function that computes it.

        def baseline():
            "The share of the commoner class."
            return max(np.mean(labels() == 0), np.mean(labels() == 1))

        Value(baseline, points=1, prompt="How well does guessing do?")

    Mistakes and alternatives are such functions too. Without `checks`, a public check that is
    worth nothing tests its form, and a hidden one its value. If all its `checks` are hidden, the
    public one tests only that it is set.

    To have students change an earlier variable, name it as `variable`. The reference then changes
    it in place, or returns its new value.
    """

    _: KW_ONLY
    checks: Sequence[Check] = ()
    banned: Sequence[str] = ()
    variable: str = ""

    @property
    def name(self) -> str:
        return self.variable or self.id

    @property
    def noun(self) -> str:
        return "variable"

    @property
    def all_checks(self) -> Sequence[Check]:
        if self.checks and all(check.hidden for check in self.checks):
            return [_IsSet(self.name), *self.checks]
        return self.checks or [
            Example("has the right form", weight=0, accept=any_value),
            Example("has the right value", hidden=True),
        ]

    def validate(self) -> None:
        super().validate()
        if self.noun == "variable" and (self.banned or not self.loops):
            raise AuthoringError(
                "a variable is computed before it is checked, so bans cannot hold."
            )

    def own_probe(self) -> Probe:
        return probes.reading(self.name)

    def value_of(self, function: Function) -> Any:
        return computed(function)

    def stub(self, provided: Provided) -> SourceWithDependencies:
        if text := skeleton(source_of(self.reference), self.id, is_variable=True):
            return with_dependencies(self.reference, provided, text)
        blank = "..." if self.variable else f"{self.id} = ..."
        return commented(self.id, inspect.getdoc(self.reference) or "", blank)

"""A question with options to choose from."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from mlgrade.authoring.checks import Check, Example
from mlgrade.authoring.kinds.value import Value, commented
from mlgrade.authoring.question import Mistake
from mlgrade.authoring.source import Function, Provided, SourceWithDependencies
from mlgrade.errors import AuthoringError
from mlgrade_checks.checks.model import Probe
from mlgrade_checks.checks.rules import chosen, only


@dataclass(frozen=True)
class Choice(Value):
    """A variable that students set to one of `options`, or to several if `answer` is a list.

        Choice("tuning_set", options=["training", "validation", "test"], answer="validation",
               points=1, prompt="Which set should choose λ?")

    `hints` maps wrong options to what a student who chose one is told after publication.
    """

    reference: Any  # its id
    _: KW_ONLY
    options: Sequence[Any]
    answer: Any
    hints: Mapping[Any, str] = field(default_factory=dict)
    any_shape: bool = True

    # Nothing that happens before publication may depend on whether it is right.
    may_stand_in = False
    has_one_try = True
    has_mutants = False

    def __post_init__(self) -> None:
        spellings = (str, lambda option: f" {option} ".upper())
        answers = self.answer if self._is_multiple else [self.answer]
        vars(self).update(
            mistakes=[Mistake(_constant(option), hint) for option, hint in self.hints.items()],
            alternatives=[_constant(list(map(spelt, answers))) for spelt in spellings],
        )

    @property
    def _is_multiple(self) -> bool:
        return isinstance(self.answer, list | tuple | set)

    @property
    def takes_inputs(self) -> bool:
        return False

    @property
    def all_checks(self) -> Sequence[Check]:
        is_an_option = functools.partial(only, list(map(str, self.options)))
        return [
            Example("is among the options", weight=0, accept=is_an_option),
            Example("is the right choice", hidden=True),
        ]

    def validate(self) -> None:
        if not isinstance(self.options, list | tuple) or len(self.options) < 2:
            raise AuthoringError("`options` must be a list of at least two.")
        for option in self.options:
            if type(option) not in (str, int, float, bool):
                raise AuthoringError(f"the option {option!r} is not text, a number or a boolean.")
        if len(chosen(self.options, self.options, many=True)) < len(self.options):
            raise AuthoringError("two of its options differ only in letter case or spaces.")
        for named in (*(self.answer if self._is_multiple else [self.answer]), *self.hints):
            if named not in self.options:
                raise AuthoringError(f"{named!r} is not one of its options.")

    def own_probe(self) -> Probe:
        meant = f"chosen(student.{self.id}, {self.options!r}, {self._is_multiple})"
        source = f"from {chosen.__module__} import chosen\ndef probe(student): return {meant}"
        return Probe(source, self.id, uses=(self.id,))

    def value_of(self, function: Function) -> Any:
        return function() if callable(function) else self.answer

    def stub(self, provided: Provided) -> SourceWithDependencies:
        how = "A list of all that apply, from" if self._is_multiple else "One of"
        options = [f"    {option!r}" for option in self.options]
        return commented(self.id, "\n".join([f"{how}:", *options]), f"{self.id} = ...")

    def solution(self, provided: Provided) -> SourceWithDependencies:
        answer = [o for o in self.options if o in self.answer] if self._is_multiple else self.answer
        return SourceWithDependencies(definitions={self.id: f"{self.id} = {answer!r}"})


def _constant(value: Any) -> Function:
    def option() -> Any:
        return value

    option.__name__ = repr(value)
    return option

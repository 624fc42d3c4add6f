"""A question once its cases are frozen, and what comes of calling an answer to it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .plain import encode

Rule = Callable[..., str | None]

MIN_RESULT_BYTES = 1_000_000

RETURNED = "returned"
CHANGED = "changed its arguments"
RAISED = "raised"
UNWRITTEN = "unwritten"
BANNED = "banned"
NOT_PLAIN = "not plain"
TIMED_OUT = "timed out"
CRASHED = "crashed"
NOT_RUN = "not run"


class Outcome(NamedTuple):
    """What one call did. For RAISED, `value` is the exception's last line."""

    kind: str
    value: Any = None
    detail: str = ""


@dataclass(frozen=True, eq=False)
class Case:
    """One call. `arguments` is an encoded tuple, so that each call gets a fresh copy."""

    arguments: bytes
    expected: Any
    rtol: float
    atol: float

    @cached_property
    def limit(self) -> int:
        """The bytes that a result may take: room for the right answer in any form."""
        return max(MIN_RESULT_BYTES, 32 * len(encode(self.expected)))


@dataclass(frozen=True, eq=False)
class FrozenCheck:
    """Cases that pass or fail together, smallest first.

    `accept` judges one result and `holds` all of them; with neither, values are compared.
    """

    name: str
    hidden: bool
    points: float
    cases: tuple[Case, ...]
    accept: Rule | None = None
    holds: Rule | None = None


@dataclass(frozen=True, eq=False)
class FrozenQuestion:
    """All that is needed to call and judge an answer. Public checks come first.

    `siblings` are the ids of all the assignment's questions, in order.
    """

    id: str
    parameters: tuple[str, ...]
    checks: tuple[FrozenCheck, ...]
    banned: tuple[str, ...]
    seconds: float
    any_shape: bool
    siblings: tuple[str, ...]

    @property
    def earlier(self) -> tuple[str, ...]:
        return self.siblings[: self.siblings.index(self.id)]

    @cached_property
    def cases(self) -> list[Case]:
        return [case for check in self.checks for case in check.cases]


@dataclass(frozen=True, eq=False)
class KnownMistake:
    """What a mistake does on each case that it fails; None where it passes.

    A mistake that never ends has no stored outcomes at all.
    """

    hint: str
    outcomes: list[Outcome | None] | None

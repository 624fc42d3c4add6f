"""The kinds of check that an author can write."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from mlgrade_checks.model import Rule

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


@dataclass(frozen=True, init=False)
class Call:
    """One call's arguments, for where a plain tuple of them is not enough.

    `expect` is an answer known from elsewhere. Results are compared with it, and the reference
    must agree with it too. `rtol` and `atol` replace the question's for this call.
    """

    arguments: tuple[Any, ...]
    expect: Any
    rtol: float | None
    atol: float | None

    def __init__(
        self,
        *arguments: Any,
        expect: Any = None,
        rtol: float | None = None,
        atol: float | None = None,
    ) -> None:
        vars(self).update(arguments=arguments, expect=expect, rtol=rtol, atol=atol)


Calls = Sequence[tuple[Any, ...] | Call]


@dataclass(frozen=True)
class Examples:
    """Calls written out by hand, which pass or fail together. Public unless `hidden`.

    `weight` is the check's share of the question's points: by default 1 if public, 2 if hidden.
    `accept` replaces the question's own for this check.
    """

    name: str
    calls: Calls
    _: KW_ONLY
    hidden: bool = False
    weight: float | None = None
    accept: Rule | None = None


class Example(Examples):
    """A single call: `Example("three points", x, y, 1)`."""

    def __init__(
        self,
        name: str,
        *arguments: Any,
        expect: Any = None,
        hidden: bool = False,
        weight: float | None = None,
        accept: Rule | None = None,
    ) -> None:
        calls = [Call(*arguments, expect=expect)]
        super().__init__(name, calls, hidden=hidden, weight=weight, accept=accept)


@dataclass(frozen=True)
class Generated:
    """`count` calls drawn from a Hypothesis strategy for tuples of arguments. Hidden by default."""

    name: str
    strategy: "SearchStrategy[Any]"
    _: KW_ONLY
    count: int = 8
    hidden: bool = True
    weight: float | None = None
    accept: Rule | None = None


@dataclass(frozen=True)
class Property:
    """Something that must hold across several calls. Hidden by default.

    `holds(results, calls)` gets the results and the argument tuples, in the order given, and
    returns None, or a sentence that tells the student what is wrong.
    """

    name: str
    holds: Rule
    calls: Calls
    _: KW_ONLY
    hidden: bool = True
    weight: float | None = None


Check = Examples | Generated | Property

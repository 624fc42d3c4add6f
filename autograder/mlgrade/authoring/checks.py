"""The kinds of check that an author can write."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Union

from mlgrade.authoring import probes
from mlgrade.authoring.source import Function, Provided
from mlgrade_checks.checks.gradients import is_the_slope
from mlgrade_checks.checks.model import Case, Inputs, Output, Probe, Rule

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


@dataclass(frozen=True, init=False)
class Call:
    """One call's arguments, for where a plain tuple of them is not enough.

        Call(x, keywords={"axis": 0}, expect=[1.5, 2.0], rtol=1e-3)

    `expect` is an answer known from elsewhere. Results are compared with it, and the reference
    must agree with it too. `rtol` and `atol` replace the question's for this call. `raises` is
    the class of error that the call must raise.
    """

    arguments: tuple[Any, ...]
    expect: Any
    rtol: float | None
    atol: float | None
    keywords: Mapping[str, Any]
    raises: type[Exception] | None

    def __init__(
        self,
        *arguments: Any,
        expect: Any = None,
        rtol: float | None = None,
        atol: float | None = None,
        keywords: Mapping[str, Any] | None = None,
        raises: type[Exception] | None = None,
    ) -> None:
        vars(self).update(arguments=arguments, expect=expect, rtol=rtol, atol=atol)
        vars(self).update(keywords=keywords or {}, raises=raises)


Calls = Sequence[tuple[Any, ...] | Call]
CallsOrStrategy = Union[Calls, Mapping[str, Calls], "SearchStrategy[Any]"]


class Check:
    """What every kind of check has. `calls` may be a strategy, which then gives `count` of them."""

    name: str
    calls: CallsOrStrategy
    hidden: bool
    weight: float | None
    success = failure = ""  # the instructor's own words for each

    def own_probe(self, reference: Function, provided: Provided) -> Probe | None:
        """None for a check that makes the question's usual observation."""
        return None

    def own_case(
        self, inputs: Inputs, provided: Provided, observe: Callable[[Case], Output]
    ) -> Case | None:
        """None where the case is what the probe gives on the reference, which `observe` runs."""
        return None


@dataclass(frozen=True)
class Examples(Check):
    """Calls written out by hand, which pass or fail together. Public unless `hidden`.

        Examples("small cases", [(x, 1), (x, 2)])
        Examples("edge cases", {"degree 0": [(x, 0)], "one point": [(x[:1], 2)]}, hidden=True)

    Where they are given by kind of input, a student is told which kinds of hidden one failed.
    `weight` is the check's share of the question's points: by default 1 if public, 2 if hidden.
    `accept` replaces the question's own for this check.
    """

    name: str
    calls: Calls | Mapping[str, Calls]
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
        keywords: Mapping[str, Any] | None = None,
        raises: type[Exception] | None = None,
        hidden: bool = False,
        weight: float | None = None,
        accept: Rule | None = None,
    ) -> None:
        calls = [Call(*arguments, expect=expect, keywords=keywords, raises=raises)]
        super().__init__(name, calls, hidden=hidden, weight=weight, accept=accept)


@dataclass(frozen=True)
class Generated(Check):
    """Calls drawn from a Hypothesis strategy for tuples of arguments. Hidden by default.

    Generated("random degrees", st.tuples(vectors, st.integers(0, 5)), count=12)
    """

    name: str
    strategy: "SearchStrategy[Any]"
    _: KW_ONLY
    count: int = 8
    hidden: bool = True
    weight: float | None = None
    accept: Rule | None = None

    def __post_init__(self) -> None:
        vars(self).update(calls=self.strategy)


@dataclass(frozen=True)
class Property(Check):
    """Something that must hold across several calls. Hidden by default.

        Property("units do not matter", all_equal, [(x,), (1000 * x,)])

    `holds(results, calls)` gets the results and the argument tuples, in the order given, and
    returns None, or a sentence that tells the student what is wrong.
    """

    name: str
    holds: Rule
    calls: Calls
    _: KW_ONLY
    hidden: bool = True
    weight: float | None = None


@dataclass(frozen=True)
class Scenario(Check):
    """An experiment of your own, whose expected result is what it gives on the reference.

        def refit(student, X, y, X_new):
            return student.KNN(k=3).fit(X, y).predict(X_new)

        Scenario("refit", refit, problems())

    The probe runs beside the student's code, so it returns values, never a verdict. `calls` is a
    list, which makes the check public by default, or a strategy, which makes it hidden.
    Of a class, it marks the last method that it calls. `loops=False` bans loops in it alone.
    """

    name: str
    probe: Function
    calls: CallsOrStrategy = ((),)
    _: KW_ONLY
    count: int = 8
    hidden: bool = None  # type: ignore[assignment]
    weight: float | None = None
    accept: Rule | None = None
    loops: bool = True

    def __post_init__(self) -> None:
        _hide_if_drawn(self)

    def own_probe(self, reference: Function, provided: Provided) -> Probe:
        return probes.authored(self.probe, provided)


@dataclass(frozen=True)
class Gradient(Check):
    """The gradient with respect to the argument `wrt`, against finite differences of its loss.

        Gradient("matches its loss", problems(), wrt="theta", of=cross_entropy)

    `of` is another question's reference, with the same parameters; the student's own is used.
    Without it, the function returns (loss, gradient). `calls` is as in a Scenario.
    """

    name: str
    calls: CallsOrStrategy
    _: KW_ONLY
    wrt: str
    of: Function | None = None
    count: int = 4
    hidden: bool = None  # type: ignore[assignment]
    weight: float | None = None

    accept = staticmethod(is_the_slope)

    def __post_init__(self) -> None:
        _hide_if_drawn(self)

    def own_probe(self, reference: Function, provided: Provided) -> Probe:
        return probes.differentiating(reference, self.wrt, self.of, provided)


def _hide_if_drawn(check: Check) -> None:
    if vars(check)["hidden"] is None:
        vars(check).update(hidden=is_drawn(check))


def is_drawn(check: Check) -> bool:
    return type(check.calls).__module__.startswith("hypothesis")

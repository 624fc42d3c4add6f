"""In the judge: making the comparisons that were taken out of an instructor's own test."""

import math
import pkgutil
import pprint
import re
import unittest
from collections.abc import Iterator, Sequence
from contextlib import suppress
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np

from ..values.compare import Mismatch, compare, conform
from ..values.plain import Code
from ..values.show import after, brief
from .testing import FAILED, MAX_MEMBERS, RAISED, SEQUENCES

MAX_BROADCAST = 20_000_000
# What is asked of a comparison's result.
TRUE, DISPLAYED, SHOWN, POINTS = "true", "displayed", "shown as text", "points"


class Comparison(NamedTuple):
    """`formula` is an expression of the values `_0`, `_1`..., and `text` how the test wrote it.

    `labels` names each value that comes from the student, and is "" for each of the test's own.
    The student's values decide whether an `is_optional` one is made, and how often.
    One that `refuses_nan` sets the student's values against each other, and NaN may equal NaN.
    """

    text: str
    formula: str
    labels: tuple[str, ...]
    asks: str = TRUE
    is_optional: bool = False
    refuses_nan: bool = False


def judge_test(seen: Any, expected: dict[str, Any], code: str) -> str | tuple[float, str] | None:
    """The rule of every test.

    `expected` has its `comparisons` by place, and the `visits` that the solution made to them:
    each a place, the test's own values there, and the result that is wanted.
    """
    comparisons = {place: Comparison(*one) for place, one in expected["comparisons"].items()}
    by_place = {visit[0]: visit for visit in expected["visits"]}
    due = [visit for visit in expected["visits"] if not comparisons[visit[0]].is_optional][::-1]
    for note in seen if isinstance(seen, list) else [None]:
        match note:
            case [str(place), str(reason)] if place == FAILED:
                return f"It fails:\n{indent(reason, '    ')}" if reason else "An assertion fails."
            case [str(place), *theirs] if place in by_place and comparisons[place].is_optional:
                visit = by_place[place]
            case [str(place), *theirs] if due and place == due[-1][0]:
                visit = due.pop()
            case _:
                return "The test did not run as it does on the solution."
        if fault := _fault(comparisons[place], theirs, *visit[1:]):
            return fault
    return "The test did not run to its end." if due else None


def _fault(
    comparison: Comparison, theirs: list[Any], own: list[Any], wanted: Any
) -> str | tuple[float, str] | None:
    if len(theirs) != len(comparison.labels) - len(own):
        return "The test did not run as it does on the solution."
    if comparison.asks == SHOWN:
        return _shown_otherwise(comparison.text, list(map(str, theirs)), *wanted)
    if comparison.refuses_nan and any(map(holds_nan, theirs)):
        return "\n".join([*_both_sides(comparison, theirs, own), "NaN is not a right result here."])
    sources = {True: iter(theirs), False: iter(own)}
    values = [next(sources[bool(label)]) for label in comparison.labels]
    try:
        result = evaluate(comparison, values)
        if comparison.asks == POINTS:
            return _part_of(result, wanted)
        if result if comparison.asks == TRUE else displays_as(result, wanted):
            return None
        remark = ""
    except AssertionError:
        remark = ""
    except Exception as error:
        remark = f"They cannot be compared: {str(error).strip()[:300]}"
    is_bare = comparison.asks == DISPLAYED and comparison.formula == "_0"
    lines = _both_sides(comparison, theirs, [wanted] if is_bare else own)
    return "\n".join([*lines, *filter(None, [remark])])


def holds_nan(value: Any) -> bool:
    """Of a number or an array. In a table it is a missing value, which may be right."""
    if isinstance(value, list | tuple):
        return any(map(holds_nan, value))
    is_numeric = isinstance(value, float | complex | np.generic | np.ndarray)
    return is_numeric and np.asarray(value).dtype.kind in "fc" and bool(np.isnan(value).any())


def evaluate(comparison: Comparison, values: Sequence[Any]) -> Any:
    """Raises where the test's own line would, and for an object that only claims to be equal."""
    objects = [v for v in values if isinstance(v, Code) and v != RAISED]
    takes_any = comparison.formula == "_0" or re.fullmatch(r"_0 is( not)? _1", comparison.formula)
    if not takes_any and (odd := [one for one in objects if not _is_harmless(one)]):
        raise TypeError(f"{odd[0].source[:100]} is not a number, text, an array or a table.")
    with suppress(ValueError):
        shapes = [getattr(value, "shape", ()) for value in values]
        if math.prod(np.broadcast_shapes(*shapes)) > MAX_BROADCAST:
            raise MemoryError("their shapes do not match.")
    named = {
        f"_{n}": _as_it_was(value)
        for n, value in enumerate(values)
        if not (isinstance(value, Code) and value == RAISED)
    }
    return eval(comparison.formula, {"library": _library, "is_one_of": _is_one_of}, named)


def _as_it_was(value: Any) -> Any:
    """Undoes `as_data`."""
    for tag, parts in value.items() if isinstance(value, dict) and len(value) == 1 else ():
        if isinstance(tag, Code) and tag.source in SEQUENCES:
            with suppress(TypeError, ValueError, OverflowError):
                if len(sequence := SEQUENCES[tag.source](*parts)) <= 10 * MAX_MEMBERS:
                    return sequence
    return value[()] if isinstance(value, np.ndarray) else value


def _is_harmless(value: Code) -> bool:
    """A class, or an answer that is still `...`, equals only itself."""
    return value.source == "Ellipsis" or value.source.startswith("<class '")


def _library(name: str) -> Any:
    """A function that compares. One that asserts gives True when it does not raise."""
    module, _, function = name.rpartition(".")
    if module == "unittest":
        found = getattr(unittest.TestCase(), function)
    else:
        found = pkgutil.resolve_name(name)
    if not function.startswith("assert"):
        return found
    return lambda *args, **kwargs: found(*args, **kwargs) or True


def _is_one_of(kinds: list[str], allowed: Any) -> bool:
    return any(kind in kinds for kind in (allowed if isinstance(allowed, list) else [allowed]))


def _part_of(earned: Any, points: float) -> tuple[float, str]:
    is_in_range = isinstance(earned, int | float | np.number) and 0 <= earned <= points
    fraction = float(earned / points) if is_in_range else 0
    return fraction, f"The test gives it {brief(earned)} of {points:g} points."


def displays_as(value: Any, wanted: Any) -> bool:
    """As a doctest has it, but for NumPy's scalars, a dict's order and a float's last figures."""
    pair = (_displayed(value), _displayed(wanted))
    return pair[0] == pair[1] or pair in (("True", "1"), ("False", "0"))


def _displayed(value: Any) -> str:
    is_scalar = isinstance(value, np.ndarray | np.generic) and not value.ndim
    text = _rounded(pprint.pformat(value.item() if is_scalar else value, width=1000))
    return text if isinstance(value, str) else re.sub(r" at 0x\w+>", ">", text)


def _rounded(text: str) -> str:
    return re.sub(
        r"(?<!\d)\d+\.\d{12,}", lambda number: repr(float(f"{float(number[0]):.12g}")), text
    )


def _shown_otherwise(source: str, texts: list[str], wanted: str, flags: int) -> str | None:
    """As a doctest has it, but for NumPy's scalars, a float's last figures and extra printing."""
    from doctest import OutputChecker  # which is slow to import

    def plain(text: str) -> str:
        text = re.sub(r"\bnp\.(True|False)_", r"\1", text.rstrip())
        return _rounded(re.sub(r"\bnp\.(?:u?int\d+|float\d+|str_)\(([^()]*)\)", r"\1", text)) + "\n"

    if any(OutputChecker().check_output(plain(wanted), plain(one), flags) for one in texts):
        return None
    parts = {"It fails at": source, "Yours shows": texts[1] or texts[0], "Expected": wanted}
    return "\n".join(
        f"{label}:\n{indent(text.rstrip()[:1000] or 'nothing', '    ')}"
        for label, text in parts.items()
    )


def _both_sides(comparison: Comparison, theirs: list[Any], own: list[Any]) -> Iterator[str]:
    if comparison.text:
        yield f"It fails at:\n{indent(comparison.text, '    ')}"
    if comparison.formula.startswith("is_one_of"):
        theirs = [kinds[0] if isinstance(kinds, list) and kinds else kinds for kinds in theirs]
    for label, value in zip(filter(None, comparison.labels), theirs, strict=True):
        yield after(f"Yours: {label} is", brief(_as_it_was(value)))
    if own:
        yield after("Compared with:", ", ".join(brief(_as_it_was(one)) for one in own))
    if any(isinstance(value, Code) and value.source == "Ellipsis" for value in theirs):
        yield "Replace the `...` with your answer."
    elif theirs[0] is None and comparison.labels[0].endswith(")"):
        yield "Printing is not returning: each path through a function needs a `return`."
    elif len(theirs) == 1 and own and len(getattr(own[0], "shape", ())):
        yield from _first_difference(theirs[0], own[0])


def _first_difference(value: Any, expected: Any) -> Iterator[str]:
    try:
        compare(conform(value, expected, "yours"), expected, 1e-5, 1e-8, "yours")
    except Mismatch as mismatch:
        yield f"{str(mismatch)[0].upper()}{str(mismatch)[1:].rstrip('.')}."

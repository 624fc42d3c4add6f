"""A test as a case: the code that the student's process gets, and what the judge keeps."""

import ast
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

from mlgrade.authoring.splitting.concealing import conceal
from mlgrade.authoring.splitting.rewriting import PRINTED, Rewritten, TestCode
from mlgrade.authoring.splitting.transcripts import case_of_a_transcript
from mlgrade.submissions.statements import bound_by
from mlgrade_checks.checks.model import NOT_RUN, RETURNED, Case, Output, Probe
from mlgrade_checks.checks.split_tests import (
    DISPLAYED,
    POINTS,
    TRUE,
    Comparison,
    evaluate,
    holds_nan,
)
from mlgrade_checks.checks.testing import FAILED, NOTES, run_test
from mlgrade_checks.values.plain import MAX_RESULT_BYTES, Code, encode

MAX_OBSERVED_BYTES = 200_000
_ASSERTING = re.compile(r"(?i)(^|\.)(assert|check|verify|test|fail|raises|warns|eq_$|ok_$)\w*$")

Seen = list[list[Any]]


def probe_of(uses: tuple[str, ...], in_place: bool = False, required: bool = False) -> Probe:
    """Names that are `required` are not looked for among Python's own, as `max` might be."""
    lines = [
        f"from {run_test.__module__} import run_test",
        "def probe(student, code):",
        *(f"    student.{name}" for name in uses if required),
        f"    return run_test(student, code, {in_place})",
    ]
    return Probe("\n".join(lines), "", uses, ("code",), summarises=True, is_a_test=True)


def recording(test: TestCode) -> Case:
    """Run on the solution, this notes both sides of every comparison."""
    case = Case(encode((_code(Rewritten(test, for_the_solution=True)),)), None, 0, 0)
    vars(case)["inputs"] = case.inputs._replace(result_limit=MAX_RESULT_BYTES)
    return case


def split(test: TestCode, recorded: Output, hidden: bool, points: float) -> Case:
    """The test with every comparison taken out that the judge can make as the test would."""
    seen = recorded.value if recorded.kind == RETURNED else [[FAILED]]
    if any(place == FAILED for place, *_ in seen):
        return unsplit(test, recorded, points)
    first = Rewritten(test)
    whole = {
        place for place, one in first.comparisons.items() if not _splits(one, _at(place, seen))
    }
    rewritten = Rewritten(test, whole | _unused(test, first, seen, points))
    loops = Counter(place for place, *_ in seen if place in rewritten.own_loops)
    rows = {place: _at(place, seen)[0][0] for place, count in loops.items() if count == 1}
    shows_expected = hidden and conceal(rewritten, rows, test.left_behind)
    case = _case(test, rewritten, first, seen, points, _code(rewritten))
    case.expected["is_open"] = shows_expected or _is_open(rewritten, case.expected["visits"])
    return case


def unsplit(test: TestCode, recorded: Output, points: float) -> Case:
    """The test as it is written. Only what it displays is compared in the judge."""
    first = Rewritten(test)
    seen = recorded.value if recorded.kind == RETURNED else []
    places = first.comparisons.keys() - {PRINTED}
    rewritten = Rewritten(test, places | _unused(test, first, seen, points))
    return _case(test, rewritten, first, seen, points, rewritten.code)


def as_written(test: TestCode, points: float) -> Case:
    """For a test that no solution can be run on."""
    if test.transcript:
        return case_of_a_transcript(test.transcript, test.source)
    return unsplit(test, Output(NOT_RUN, None, ""), points)


def is_open_to_forgery(case: Case) -> bool:
    return bool(case.expected["is_open"])


def _code(rewritten: Rewritten) -> str:
    # Its expected values hold only for the numbers that it drew on the solution.
    seed = f"{NOTES}.reseed(0)\n" if rewritten.origins.draws_unseeded else ""
    return seed + rewritten.code


def _at(place: str, seen: Seen) -> Seen:
    return [values for where, *values in seen if where == place]


def _result(comparison: Comparison, values: list[Any]) -> Any:
    with suppress(Exception):
        result = evaluate(comparison, values)
        return bool(result) if comparison.asks == TRUE else result
    return Code("an error")


def _splits(comparison: Comparison, visits: Seen) -> bool:
    theirs, own = (
        len(encode([_side(comparison, values, side) for values in visits]))
        for side in (True, False)
    )
    if theirs > MAX_OBSERVED_BYTES + 4 * own or (comparison.is_optional and not visits):
        return False
    results = [_result(comparison, values) for values in visits]
    if comparison.asks == TRUE:
        return all(result is True for result in results)
    return not any(isinstance(result, Code) for result in results)


def _side(comparison: Comparison, values: list[Any], of_the_student: bool) -> list[Any]:
    pairs = zip(comparison.labels, values, strict=True)
    return [value for label, value in pairs if bool(label) == of_the_student]


def _unused(test: TestCode, first: Rewritten, seen: Seen, points: float) -> set[str]:
    """A student may print where the solution does not, and most last lines award no points."""
    unused = set() if any(text for [text] in _at(PRINTED, seen)) else {PRINTED}
    for place, comparison in first.comparisons.items():
        if comparison.asks == POINTS:
            result: Any = next((_result(comparison, values) for values in _at(place, seen)), None)
            # nbgrader cannot read NumPy's numbers, so only full marks show that one is a score.
            is_a_score = _is_a(result, "iuf") and (
                0 < result <= points if type(result) in (int, float) else 0 < result == points
            )
            if not (is_a_score or (_is_a(result, "b") and result and comparison.formula != "_0")):
                unused.add(f"unused {place}")
    return unused


def _is_a(value: Any, kinds: str) -> bool:
    is_single = isinstance(value, int | float | np.generic) or getattr(value, "shape", 1) == ()
    return is_single and np.asarray(value).dtype.kind in kinds


def _case(
    test: TestCode, rewritten: Rewritten, first: Rewritten, seen: Seen, points: float, code: str
) -> Case:
    comparisons, visits = rewritten.comparisons, []
    unreached = [[place] for place in comparisons if not _at(place, seen)]
    for place, *values in (*seen, *unreached):
        comparison = comparisons.get(place)
        if comparison is None or (comparison.asks == TRUE and not values):
            continue
        result = _result(first.comparisons[place], values) if values else True
        own = _side(comparison, values, False) if comparison.formula != "_0" else []
        if comparison.asks == POINTS and _is_a(result, "b"):
            comparisons[place] = comparison._replace(asks=TRUE)
        elif comparison.asks == POINTS:
            result = points
        elif comparison.asks == DISPLAYED and place != PRINTED:
            result = _to_display(test, first.comparisons[place], result, PRINTED in comparisons)
        visits.append((place, own, result))
    for place, comparison in comparisons.items():
        if sum(map(bool, comparison.labels)) > 1 and (met := _at(place, seen)):
            comparisons[place] = comparison._replace(refuses_nan=not holds_nan(met))
    expected = {
        "shown": test.source,
        "comparisons": {place: tuple(one) for place, one in comparisons.items()},
        "visits": visits,
        "is_open": True,
    }
    return Case(encode((code,)), expected, 0, 0)


def _to_display(test: TestCode, comparison: Comparison, result: Any, prints: bool) -> Any:
    """The solution's value, unless the output that was saved shows that the solution is wrong."""
    if not prints:
        with suppress(ValueError, SyntaxError, TypeError):
            return ast.literal_eval(re.sub(r"\Anp\.(True|False)_\Z", r"\1", test.saved.strip()))
    is_a_comparison = comparison.formula != "_0"
    return True if is_a_comparison and (_is_a(result, "b") or isinstance(result, Code)) else result


def _is_open(rewritten: Rewritten, visits: list[Any]) -> bool:
    """Whether a reply could pass without knowing anything that only the judge does."""
    for node in ast.walk(rewritten.tree):
        is_asserting = isinstance(node, ast.Call) and _ASSERTING.search(ast.unparse(node.func))
        if is_asserting or isinstance(node, ast.Assert | ast.Raise):
            return True
    wanted = {place: result for place, _, result in visits}
    # A verdict that the test has put in a variable was made beside the student's code.
    own = {name for node in rewritten.tree.body for name in bound_by(node)}
    for place, comparison in rewritten.comparisons.items():
        is_a_verdict = comparison.formula in ("_0", "not _0") and _is_a(wanted.get(place), "b")
        if is_a_verdict and own.intersection(re.findall(r"\w+", " ".join(comparison.labels))):
            return True
    return not visits or any(
        _can_be_forged(comparison, wanted.get(place))
        for place, comparison in rewritten.comparisons.items()
    )


def _can_be_forged(comparison: Comparison, wanted: Any) -> bool:
    theirs = set(filter(None, comparison.labels))
    if comparison.is_optional or comparison.asks == POINTS or len(theirs) > 1:
        return True
    is_a_verdict = comparison.formula in ("_0", "not _0") and _is_a(wanted, "b")
    return is_a_verdict and bool(
        re.search(r"[=<>]|\b(in|is|isinstance|callable|hasattr|any|all|\w*close)\b", theirs.pop())
    )

"""Naming the mistake behind wrong outputs. Where the evidence is thin, nothing is said."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..checks.judging import CaseResult, is_only_changed
from ..checks.model import CHANGED, RAISED, RETURNED, TIMED_OUT, KnownMistake, Output, Rule
from ..values.compare import as_numbers, same
from ..values.plain import decode
from ..values.plain_tables import is_table
from .lines.errors import meaning_of

# One small whole number agrees by chance too often; three, or one fraction, do not.
ENOUGH_EVIDENCE = 3

_REARRANGEMENTS: list[tuple[Callable[[np.ndarray], np.ndarray], str]] = [
    (np.negative, "Your result is the right one with its sign flipped. Look for a lost minus."),
    (np.transpose, "Your result is the right one transposed: rows and columns are swapped."),
    (
        lambda array: np.flip(array, -1) if array.ndim else array,
        "Your result holds the right numbers in reverse order.",
    ),
    (
        lambda array: np.flip(array, 0) if array.ndim else array,
        "Your result holds the right rows in reverse order.",
    ),
]


def diagnose(
    results: Sequence[CaseResult], mistakes: Sequence[KnownMistake], stray_global: str = ""
) -> str:
    """A hint that explains all of `results`, which start at the question's first case, or ""."""
    if not any(result.fault for result in results):
        return ""
    about_a_global = stray_global and (
        f"Your code reads the notebook's variable `{stray_global}`, which is not one of its "
        "arguments. The checks pass in other data, so compute from the arguments alone."
    )
    with np.errstate(all="ignore"):
        return _listed_hint(results, mistakes) or about_a_global or _general_hint(results)


def has_a_known_cause(results: Sequence[CaseResult], mistakes: Sequence[KnownMistake]) -> bool:
    """Whether these are the very values of a listed mistake, or the right ones but for one step."""
    return bool(_listed_hint(results, mistakes) or _hint_from_values(results))


def _listed_hint(results: Sequence[CaseResult], mistakes: Sequence[KnownMistake]) -> str:
    values = list(map(_apart_from_changes, results))
    for view, matches in ((results, _matches), (values, _matches), (values, _mostly_matches)):
        hints = {mistake.hint for mistake in mistakes if matches(view, mistake)}
        if len(hints) == 1:
            return hints.pop()
    return ""


def _apart_from_changes(result: CaseResult) -> CaseResult:
    """As if it had left its arguments alone, so that a change does not hide a wrong value."""
    if result.output.kind != CHANGED:
        return result
    fault = "" if is_only_changed(result) else result.fault
    return result._replace(output=result.output._replace(kind=RETURNED), fault=fault)


def _matches(results: Sequence[CaseResult], mistake: KnownMistake) -> bool:
    if mistake.outputs is None:
        first = next((result for result in results if result.fault), results[0])
        return first.output.kind == TIMED_OUT and first is not results[0]
    # With no inputs there is only one case to go on.
    evidence = ENOUGH_EVIDENCE if results[0].check.expects_the_solution else 0
    for result, stored in zip(results, mistake.outputs, strict=False):
        if (stored is not None) != bool(result.fault):
            return False
        if stored is not None:
            if not _alike(result, stored):
                return False
            evidence += _evidence(stored.value) if stored.kind == RETURNED else ENOUGH_EVIDENCE
    return evidence >= ENOUGH_EVIDENCE


def _mostly_matches(results: Sequence[CaseResult], mistake: KnownMistake) -> bool:
    """A second slip, or rounding in a singular system, may show on a few of the cases."""
    pairs = list(zip(results, mistake.outputs or (), strict=False))
    if any(stored and not result.fault for result, stored in pairs):
        return False
    shared = [s for t, s in pairs if s and _has_fractions(s.value) and _alike(t, s)]
    shared = [stored for stored in shared if np.isfinite(np.asarray(stored.value, float)).all()]
    return len(shared) >= 2 and 2 * len(shared) >= sum(bool(result.fault) for result in results)


def _alike(result: CaseResult, stored: Output) -> bool:
    if result.output.kind != stored.kind:
        return False
    if stored.kind == RAISED:
        return isinstance(result.output.value, str) and result.output.value == stored.value
    if is_table(result.output.value) != is_table(stored.value):
        return False
    if result.check.probe.summarises and result.check.accept and stored.kind == RETURNED:
        return _is_alike_by(result.check.accept, result, stored.value)
    return _roughly(result.output.value, stored.value, result)


def _is_alike_by(rule: Rule, result: CaseResult, mistaken: Any) -> bool:
    """Summaries differ in ways that do not count, and only the rule knows which."""
    arguments, keywords = result.case.call()
    own, expected = result.output.value, result.case.expected
    pairs = ((own, mistaken), (own, expected), (mistaken, expected))
    difference, fault, its_fault = (rule(*pair, *arguments, **keywords) for pair in pairs)
    return difference is None and fault == its_fault


def _roughly(result: Any, other: Any, case_result: CaseResult) -> bool:
    """Looser than the check, because a wrong method need not be a well-conditioned one."""
    return same(
        result,
        other,
        10 * case_result.case.rtol,
        2 * case_result.case.atol,
        case_result.case.tables,
    )


def _evidence(value: Any) -> int:
    if isinstance(value, tuple | list | dict):
        return sum(map(_evidence, value.items() if isinstance(value, dict) else value))
    array = as_numbers(value)
    if array is None:
        return int(np.size(value))
    return ENOUGH_EVIDENCE if _has_fractions(array) else max(array.size, 1)


def _has_fractions(value: Any) -> bool:
    array = as_numbers(value)
    if array is None or array.dtype.kind != "f":
        return False
    some = _some_of([array])
    return bool((some != np.round(some)).any())


def _general_hint(results: Sequence[CaseResult]) -> str:
    results = [result for result in results if not result.case.raises]
    if not (failed := [result.output for result in results if result.fault]):
        return ""
    if all(_left_its_argument(result) for result in results if result.fault):
        return (
            "Your function leaves its argument as it was. `a = a - b` only makes a new array; "
            "`a -= b` and `a[:] = ...` change the caller's."
        )
    if all(output.kind in (RETURNED, CHANGED) and output.value is None for output in failed):
        return "Your function returns None. Printing is not returning: each path needs a `return`."
    if all(is_only_changed(result) for result in results if result.fault):
        return (
            "Your function changes an argument in place, which changes the caller's data too. "
            "`a += b` and `a[i] = b` do that to an array or a table; build a new one instead."
        )
    first = next(result for result in results if result.fault)
    # The student can choose an error, so one on a hidden input could spell that input.
    if first.output.kind == RAISED and not first.check.hidden:
        return meaning_of(str(first.output.value))
    return _hint_from_values(results)


def _hint_from_values(results: Sequence[CaseResult]) -> str:
    valued = [
        _apart_from_changes(result)
        for result in results
        if not (result.check.accept or result.check.holds or result.case.raises)
    ]
    has_values = all(result.output.kind == RETURNED for result in valued)
    if not (has_values and any(result.fault for result in valued)):
        return ""
    if all(_is_swapped_pair(result) for result in valued):
        return "Your two results are right, but returned in the opposite order."
    return _numeric_hint(valued)


def _left_its_argument(result: CaseResult) -> bool:
    probe = result.check.probe
    given = zip(probe.parameters, decode(result.case.arguments), strict=False)
    return any(
        name in probe.changes and same(result.output.value, old, 0, 0) for name, old in given
    )


def _is_swapped_pair(result: CaseResult) -> bool:
    expected, case = result.case.expected, result.case
    is_pair = isinstance(expected, tuple) and len(expected) == 2
    return is_pair and same(result.output.value, expected[::-1], case.rtol, case.atol)


def _numeric_hint(results: Sequence[CaseResult]) -> str:
    got, wanted = [], []
    for case_result in results:
        result, expected = (
            as_numbers(case_result.output.value),
            as_numbers(case_result.case.expected),
        )
        if result is None or expected is None:
            return ""
        got.append(result.astype(float, copy=False))
        wanted.append(expected.astype(float, copy=False))

    def explained_by(predictions: Sequence[np.ndarray]) -> bool:
        # A change that changes nothing, such as transposing a number, explains no failure.
        return all(
            _roughly(result, prediction, case_result)
            and not (case_result.fault and _roughly(prediction, expected, case_result))
            for case_result, result, prediction, expected in zip(
                results, got, predictions, wanted, strict=True
            )
        )

    shapes_differ = any(a.shape != b.shape for a, b in zip(got, wanted, strict=True))
    if all(a.size == b.size for a, b in zip(got, wanted, strict=True)):
        reshaped = [b.reshape(a.shape) for a, b in zip(got, wanted, strict=True)]
        if shapes_differ and explained_by(reshaped):
            return (
                "Your numbers are right but their shape is not. A column (n, 1), a row (1, n) and "
                "a vector (n,) differ, as do an array of one number and the number itself."
            )
    if sum(_evidence(b) for b, t in zip(wanted, results, strict=True) if t.fault) < ENOUGH_EVIDENCE:
        return ""
    for rearrange, hint in _REARRANGEMENTS:
        if explained_by([rearrange(expected) for expected in wanted]):
            return hint
    if shapes_differ:
        return ""
    return _scale_hint(results, got, wanted, explained_by)


def _scale_hint(
    results: Sequence[CaseResult],
    got: list[np.ndarray],
    wanted: list[np.ndarray],
    explained_by: Callable[[Sequence[np.ndarray]], bool],
) -> str:
    all_got, all_wanted = _some_of(got), _some_of(wanted)
    # Any single number is some multiple of any other.
    if len(np.unique(all_wanted[all_wanted != 0])) < 2 or not np.isfinite(all_got).all():
        return ""
    largest = np.argmax(np.abs(all_wanted))
    factor = all_got[largest] / all_wanted[largest]
    if abs(factor) > 1e-9 and abs(factor - 1) > 1e-3 and explained_by([factor * b for b in wanted]):
        return f"Your result is always {factor:.4g} times the right one. Check your constants."
    offset = all_got[0] - all_wanted[0]
    if abs(offset) > 1e-3 and explained_by([b + offset for b in wanted]):
        direction = "more" if offset > 0 else "less"
        return f"Your result is always {abs(offset):.4g} {direction} than the right one."
    rows = [_rows(result) for result in results]
    if explained_by([b * n for b, n in zip(wanted, rows, strict=True)]):
        return "Your result is n times the right one, for n rows. Is a sum meant to be a mean?"
    if explained_by([b / n for b, n in zip(wanted, rows, strict=True)]):
        return "Your result is the right one divided by n, for n rows. Is a mean meant to be a sum?"
    return ""


def _some_of(arrays: list[np.ndarray]) -> np.ndarray:
    """Their numbers or, of a large array, enough to guess from. Each guess is tried on them all."""
    return np.concatenate([array.flat[:: 1 + array.size // 100_003] for array in arrays])


def _rows(result: CaseResult) -> int:
    arrays = [a for a in decode(result.case.arguments) if isinstance(a, np.ndarray) and a.ndim]
    return len(max(arrays, key=lambda array: array.ndim)) if arrays else 1

"""Comparing in stages: returned at all, type, shape, finiteness, values. Nothing broadcasts."""

import datetime
import math
from typing import Any

import numpy as np

from . import sparse
from .plain_tables import is_column, is_table
from .show import brief
from .table_options import Tables

_NUMBERS = (bool, int, float, complex)
_USUAL = Tables()
# Arrays are compared this many numbers at a time, so that no whole copy is made.
BLOCK = 1 << 16


class Mismatch(Exception):
    """How a result differs from the expected one, as a sentence."""


def conform(
    result: Any,
    expected: Any,
    where: str = "the result",
    finite: bool = True,
    tables: Tables = _USUAL,
) -> Any:
    """`result` in the types of `expected`, if its type, shape, labels and finiteness are right."""
    if result is None and expected is not None:
        raise Mismatch(f"{where} is None, not {kind_of(expected)}")
    if _is_numeric(expected) and _is_numeric(result):
        return _numbers(result, expected, where, finite)
    if is_table(expected):
        from .compare_tables import aligned

        return aligned(result, expected, where, tables)
    result, expected = _without_labels(result, expected), _without_labels(expected, None)
    if sparse.is_sparse(expected):
        return _as_sparse(result, expected, where, finite)
    if sparse.is_sparse(result) and _is_numeric(expected):
        _require_shape(result, np.shape(expected), where)  # so that a huge one stays sparse
        result = result.toarray()
    if _is_numeric(expected):
        return _numbers(result, expected, where, finite)
    if isinstance(result, np.ndarray) and not isinstance(expected, tuple):
        result = _items(result)
    if isinstance(expected, tuple | list | np.ndarray):
        if not isinstance(result, tuple | list | np.ndarray) or getattr(result, "ndim", 1) == 0:
            raise Mismatch(f"{where} is {kind_of(result)}, not {kind_of(expected)}")
        if len(result) != len(expected):
            raise Mismatch(f"{where} has length {len(result)}, not {len(expected)}")
        return [
            conform(got, wanted, f"item {index} of {where}", finite, tables)
            for index, (got, wanted) in enumerate(zip(result, _items(expected), strict=True))
        ]
    if isinstance(expected, dict) and isinstance(result, dict):
        if result.keys() != expected.keys():
            raise Mismatch(f"{where} has keys {brief(list(result))}, not {brief(list(expected))}")
        return {
            key: conform(result[key], wanted, f"entry {key!r} of {where}", finite, tables)
            for key, wanted in expected.items()
        }
    if kind_of(result) != kind_of(expected):
        raise Mismatch(f"{where} is {kind_of(result)}, not {kind_of(expected)}")
    return result


def compare(
    result: Any,
    expected: Any,
    rtol: float,
    atol: float,
    where: str = "the result",
    tables: Tables = _USUAL,
) -> None:
    """Raise Mismatch unless a conformed `result` has the values of `expected`."""
    if _is_numeric(expected):
        return _compare_numbers(result, expected, rtol, atol, where)
    if is_table(expected):
        from .compare_tables import compare_cells

        return compare_cells(result, expected, rtol, atol, where, tables)
    if sparse.is_sparse(expected):
        _compare_sparse(result, expected, rtol, atol, where)
    elif is_column(expected):
        compare(result, _without_labels(expected, None), rtol, atol, where)
    elif isinstance(expected, tuple | list | np.ndarray):
        for index, (got, wanted) in enumerate(zip(result, _items(expected), strict=True)):
            compare(got, wanted, rtol, atol, f"item {index} of {where}", tables)
    elif isinstance(expected, dict):
        for key, wanted in expected.items():
            compare(result[key], wanted, rtol, atol, f"entry {key!r} of {where}", tables)
    elif result is not expected and as_moment(result) != as_moment(expected):
        raise Mismatch(f"{where} is {brief(result)}, not {brief(expected)}")
    return None


def same(result: Any, expected: Any, rtol: float, atol: float, tables: Tables = _USUAL) -> bool:
    """Whether `result` passes for `expected`; a NaN passes for a NaN."""
    try:
        conformed = conform(result, expected, finite=False, tables=tables)
        compare(conformed, expected, rtol, atol, tables=tables)
    except Mismatch:
        return False
    return True


def as_moment(value: Any) -> Any:
    """A day as its midnight, so that either passes for the other."""
    is_day = type(value) is datetime.date
    return datetime.datetime.combine(value, datetime.time()) if is_day else value


def _without_labels(value: Any, expected: Any) -> Any:
    """A pandas object as an array, or as a dict where one is expected."""
    if not (is_table(value) or is_column(value)):
        return value
    from .compare_tables import unlabelled

    return unlabelled(value, as_dict=isinstance(expected, dict))


def as_numbers(value: Any) -> np.ndarray | None:
    """`value` as a real array, or None if it is not a rectangle of real numbers."""
    if type(value) is np.ndarray and value.dtype.kind in "biuf":
        return value
    # Text is refused before NumPy sees it: a list of strings is padded to its longest.
    if _holds_text(value) or sparse.is_sparse(value):
        return None
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" and all(type(item) in _NUMBERS for item in array.flat):
            with np.errstate(invalid="ignore"):  # whole numbers have no limit
                array = np.asarray(np.clip(array, -1e308, 1e308), float)
    except (ValueError, TypeError, OverflowError, RuntimeError):
        return None
    if array.dtype.kind == "c" and not array.imag.any():
        return array.real
    return array if array.dtype.kind in "biuf" else None


def _items(sequence: Any) -> Any:
    if not isinstance(sequence, np.ndarray):
        return sequence
    if sequence.ndim > 1 and sequence.size > BLOCK:
        return list(sequence)  # as Python's numbers, it would be several times as large
    kind = sequence.dtype.kind
    return (sequence.astype(f"{kind}8[us]") if kind in "Mm" else sequence).tolist()


def _is_numeric(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biuf"
    return isinstance(value, (int, float, np.number))


def _numbers(result: Any, expected: Any, where: str, finite: bool) -> Any:
    if type(result) is float and type(expected) is float and math.isfinite(result):
        return result
    array = as_numbers(result)
    if array is None:
        raise Mismatch(f"{where} is {kind_of(result)}, not {kind_of(expected)}")
    shape = getattr(expected, "shape", ())
    _require_shape(array, shape, where)
    if finite and array.dtype.kind == "f" and not np.isfinite(array).all():
        unwanted = ~np.isfinite(array) & np.isfinite(expected)
        if unwanted.any():
            index = first_of(unwanted)
            raise Mismatch(f"{where} is {array[index]}{_at(index)}, not a finite number")
    return array if shape else array.item()


def _require_shape(array: Any, shape: tuple[int, ...], where: str) -> None:
    if array.shape != shape:
        wanted = f"have shape {shape}" if shape else "be a single number, of shape ()"
        raise Mismatch(f"{where} has shape {array.shape}, but should {wanted}")


def _as_sparse(result: Any, expected: Any, where: str, finite: bool) -> Any:
    numbers = result if sparse.is_sparse(result) else as_numbers(result)
    if numbers is None or (numbers.dtype.kind == "c" and expected.dtype.kind != "c"):
        raise Mismatch(f"{where} is {kind_of(result)}, not {kind_of(expected)}")
    _require_shape(numbers, expected.shape, where)
    matrix = sparse.like(expected, numbers)
    if finite and not np.isfinite(matrix.data).all() and np.isfinite(expected.data).all():
        raise Mismatch(f"{where} holds a NaN or an infinity, where all should be finite")
    return matrix


def _compare_sparse(result: Any, expected: Any, rtol: float, atol: float, where: str) -> None:
    positions, got, wanted = sparse.side_by_side(result, expected)
    wrong = differences(got.real, wanted.real, rtol, atol)
    if wanted.dtype.kind == "c":
        wrong |= differences(got.imag, wanted.imag, rtol, atol)
    if wrong.any():
        [first] = first_of(wrong)
        index = tuple(map(int, np.unravel_index(positions[first], expected.shape)))
        raise Mismatch(
            f"{where} is {brief(got[first])}{_at(index)}, not {brief(wanted[first])}; "
            f"{wrong.sum()} of {math.prod(expected.shape)} entries differ"
        )


def first_of(flags: np.ndarray) -> tuple[int, ...]:
    """The index of the first that is set."""
    return tuple(map(int, np.unravel_index(flags.argmax(), flags.shape)))


def _holds_text(value: Any) -> bool:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, list | tuple):
            waiting.extend(item)
        elif isinstance(item, str | bytes) or (
            isinstance(item, np.ndarray) and item.dtype.kind == "U"
        ):
            return True
    return False


def differences(result: Any, expected: Any, rtol: float, atol: float) -> np.ndarray:
    """Where two arrays of one shape differ by more than is allowed. A NaN passes for a NaN."""
    expected = np.asarray(expected)
    if expected.size > BLOCK:
        return _differences_in_blocks(np.asarray(result), expected, rtol, atol)
    if expected.dtype.kind != "f":
        rtol = min(rtol, 1e-13)  # a count of millions must not pass when it is out by one
    got, wanted = np.asarray(result, float), np.asarray(expected, float)
    with np.errstate(all="ignore"):
        # Written as a difference so that an infinite expected value makes NaN, not a pass.
        close: np.ndarray = np.abs(got - wanted) - rtol * np.abs(wanted) <= atol
    if not close.all():
        close = close | (got == wanted) | (np.isnan(got) & np.isnan(wanted))
    return ~close


def _differences_in_blocks(
    result: np.ndarray, expected: np.ndarray, rtol: float, atol: float
) -> np.ndarray:
    wrong = np.empty(expected.shape, bool)
    rows = BLOCK * len(expected) // expected.size
    for start in range(0, len(expected), rows or 1):
        part = slice(start, start + rows) if rows else start
        wrong[part] = differences(result[part], expected[part], rtol, atol)
    return wrong


def _compare_numbers(result: Any, expected: Any, rtol: float, atol: float, where: str) -> None:
    are_floats = type(result) is float and type(expected) is float
    if are_floats and abs(result - expected) <= atol + rtol * abs(expected) < np.inf:
        return
    if (wrong := differences(result, expected, rtol, atol)).any():
        raise _WrongNumbers(result, expected, wrong, rtol, atol, where)


class _WrongNumbers(Mismatch):
    """Worded only when it is read: a diagnosis compares hundreds of results, and reads none."""

    def __str__(self) -> str:
        result, expected, wrong, rtol, atol, where = self.args
        index = first_of(wrong)
        first, right = np.asarray(result).item(index), np.asarray(expected).item(index)
        text = f"{where} is {brief(first)}{_at(index)}, not {brief(right)}"
        if isinstance(right, float) and (gap := abs(first - right)) < 0.01 * max(abs(right), 1):
            text += f" (out by {gap:.2g}; allowed {atol + rtol * abs(right):.2g})"
        return text + (f"; {wrong.sum()} of {wrong.size} entries differ" if index else "")


def _at(index: tuple[int, ...]) -> str:
    return f" at {list(index)}" if index else ""


def kind_of(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}" + (" of text" if value.dtype.kind == "U" else "")
    if isinstance(value, bool):
        return "True or False"
    if isinstance(value, int | float | np.number):
        return "a number"
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of length {len(value)}"
    if is_table(value) or sparse.is_sparse(value):
        return f"a {type(value).__name__} of shape {value.shape}"
    if isinstance(value, datetime.date | datetime.timedelta):
        return "a date" if isinstance(value, datetime.date) else "a duration"
    return "a string" if isinstance(value, str) else f"a {type(value).__name__}"

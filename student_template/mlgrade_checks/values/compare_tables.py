"""Comparing DataFrames and Series: first their labels, then their cells."""

from typing import Any

import numpy as np
import pandas as pd

from .compare import BLOCK, Mismatch, differences, first_of, kind_of, same
from .show import brief
from .table_options import Tables
from .table_rows import key_of, numbered, numbers_in, pairing, ties

ROWS_AROUND = 2
_DTYPES = {"i": "whole numbers", "u": "whole numbers", "f": "floats", "b": "booleans", "M": "dates"}


def unlabelled(value: Any, as_dict: bool) -> Any:
    if as_dict and isinstance(value, pd.Series) and value.index.inferred_type != "mixed":
        return value.to_dict() if value.index.is_unique else value.to_numpy()
    if isinstance(value, pd.DataFrame):
        return value.to_numpy()
    numbers = numbers_in(value)
    return value.to_numpy(object) if numbers is None else numbers


def aligned(result: Any, expected: Any, where: str, counts: Tables) -> Any:
    """`result` with its columns in the order of `expected`, if its labels are right."""
    if isinstance(expected, pd.Series):
        result = _as_series(result, needs_labels=counts.index and _has_labels(expected))
    if type(result) is not type(expected):
        raise Mismatch(f"{where} is {kind_of(result)}, not {kind_of(expected)}")
    if isinstance(expected, pd.DataFrame):
        places = np.arange(expected.shape[1]) if counts.column_order else None
        order = _order(result.columns, expected.columns, "column", where, places)
        result = result.iloc[:, order]
    if counts.index and len(result) <= 2 * len(expected) + 100:
        _order(result.index, expected.index, "row", where, _places(expected, counts))
    if len(result) != len(expected):
        raise Mismatch(f"{where} has {len(result)} rows, not {len(expected)}")
    if counts.dtypes:
        _require_dtypes(result, expected, where)
    if counts.axis_names:
        _require_names(result, expected, where)
    return result


def _has_labels(table: Any) -> bool:
    return not table.index.equals(pd.RangeIndex(len(table)))


def _as_series(result: Any, needs_labels: bool) -> Any:
    if isinstance(result, dict):
        return pd.Series(list(result.values()), pd.Index(list(result), tupleize_cols=False), object)
    is_sequence = isinstance(result, list | tuple | pd.Index | pd.api.extensions.ExtensionArray)
    is_vector = isinstance(result, np.ndarray) and result.ndim == 1
    return pd.Series(list(result)) if (is_sequence or is_vector) and not needs_labels else result


def _order(got: Any, wanted: Any, noun: str, where: str, places: np.ndarray | None) -> Any:
    """The position in `got` of each label in `wanted`.

    Given `places`, a label may move only between positions that have the same number there.
    """
    if got.dtype == wanted.dtype != object and got.equals(wanted):
        return slice(None)
    positions = {label: position for position, label in enumerate(numbered(map(key_of, got)))}
    keys = numbered(map(key_of, wanted))
    order: list[Any] = [positions.pop(key, None) for key in keys]
    has = f"Its {noun}s are labelled {brief(list(got[:13]))}"
    if None in order:
        label, copies = keys[order.index(None)]
        lack = f"too few {noun}s" if copies else f"no {noun}"
        raise Mismatch(f"{where} has {lack} {brief(label)}. {has}")
    if extra := [label for label, _ in positions]:
        raise Mismatch(f"{where} has an extra {noun} {brief(extra[0])}. {has}")
    if places is not None and (moved := places[np.argsort(order)] != places).any():
        [first] = first_of(moved)
        right = next(n for n in range(len(order)) if places[order[n]] != places[n])
        raise Mismatch(
            f"{where} has its {noun}s in the wrong order: at position {first} is "
            f"{brief(got[first])}, not {brief(wanted[right])}"
        )
    return order


def _places(expected: Any, counts: Tables) -> np.ndarray | None:
    if not counts.row_order:
        return None
    tied = ties(expected, counts.sort_keys)
    return np.arange(len(expected)) if tied is None else tied


def _columns(table: Any, where: str) -> list[tuple[str, Any]]:
    if isinstance(table, pd.Series):
        return [(where, table)]
    return [(f"column {brief(name)} of {where}", column) for name, column in table.items()]


def _require_dtypes(result: Any, expected: Any, where: str) -> None:
    def held(column: Any) -> str:
        if column.dtype == object or pd.api.types.is_string_dtype(column.dtype):
            return "text or other objects"
        return _DTYPES.get(column.dtype.kind, column.dtype.name.partition("[")[0])

    for (name, wanted), (_, got) in zip(
        _columns(expected, where), _columns(result, ""), strict=True
    ):
        if held(got) != held(wanted):
            raise Mismatch(f"{name} holds {held(got)} (dtype {got.dtype}), not {held(wanted)}")


def _require_names(result: Any, expected: Any, where: str) -> None:
    def names(table: Any) -> dict[str, list[Any]]:
        if isinstance(table, pd.Series):
            return {f"the index of {where}": table.index.names, where: [table.name]}
        return {
            f"the index of {where}": table.index.names,
            f"the column axis of {where}": table.columns.names,
        }

    for (what, wanted), got in zip(names(expected).items(), names(result).values(), strict=True):
        if list(map(key_of, got)) != list(map(key_of, wanted)):
            given, right = (", ".join(map(brief, each)) for each in (got, wanted))
            raise Mismatch(f"{what} is named {given}, not {right}")


def _differing(got: Any, wanted: Any, rtol: float, atol: float) -> np.ndarray:
    numbers, right = numbers_in(got), numbers_in(wanted)
    if numbers is not None and right is not None:
        return differences(numbers, right, rtol, atol)

    if _are_arrays_of_one_kind(own := list(got)) and _are_arrays_of_one_kind(cells := list(wanted)):
        return _differing_arrays(own, cells, rtol, atol)

    def is_same(cell: Any, other: Any) -> bool:
        are_single = pd.api.types.is_scalar(cell) and pd.api.types.is_scalar(other)
        return (are_single and key_of(cell) == key_of(other)) or same(cell, other, rtol, atol)

    return ~np.array(list(map(is_same, own, wanted)), bool)


def _are_arrays_of_one_kind(cells: list[Any]) -> bool:
    """Of numbers, and all of one shape and type, as in a column of images."""
    if not all(type(cell) is np.ndarray and cell.dtype.kind in "biuf" for cell in cells):
        return False
    return len({(cell.shape, cell.dtype) for cell in cells}) == 1


def _differing_arrays(got: list[Any], wanted: list[Any], rtol: float, atol: float) -> np.ndarray:
    if got[0].shape != wanted[0].shape:
        return np.ones(len(wanted), bool)
    rows = 1 + BLOCK // max(wanted[0].size, 1)
    blocks = (
        differences(np.array(got[n : n + rows]), np.array(wanted[n : n + rows]), rtol, atol)
        for n in range(0, len(wanted), rows)
    )
    return np.concatenate([wrong.any(axis=tuple(range(1, wrong.ndim))) for wrong in blocks])


def _paired_rows(result: Any, expected: Any, rtol: float, atol: float, counts: Tables) -> Any:
    """`result`, with each row that may move opposite the expected one that it matches."""
    tied = ties(expected, counts.sort_keys) if counts.row_order else None
    if counts.row_order and tied is None:
        return result
    labels = [] if tied is None else [(pd.Series(tied), pd.Series(tied))]
    # Rows that were numbered afresh once they were sorted have labels that say only their place.
    if counts.index and (tied is None or _has_labels(result) or _has_labels(expected)):
        labels.append((result.index, expected.index))
    sides = zip(_columns(result, ""), _columns(expected, ""), strict=True)
    columns = [(got, wanted) for (_, got), (_, wanted) in sides]
    return result.iloc[pairing(len(expected), labels, columns, rtol, atol)]


def compare_cells(
    result: Any, expected: Any, rtol: float, atol: float, where: str, counts: Tables
) -> None:
    """Raise Mismatch unless an aligned `result` has the cells of `expected`."""
    if not expected.size:
        return
    result = _paired_rows(result, expected, rtol, atol, counts)
    names, columns = zip(*_columns(expected, where), strict=True)
    own = [column for _, column in _columns(result, "")]
    wrong = np.column_stack(
        [_differing(*pair, rtol, atol) for pair in zip(own, columns, strict=True)]
    )
    if not wrong.any():
        return
    row, column = first_of(wrong)
    got, right = own[column].iloc[row], columns[column].iloc[row]
    place = (
        f"row {brief(result.index[row])}"
        if counts.index or not counts.row_order
        else f"the row at position {row}"
    )
    lines = [
        f"{names[column]} is {brief(got)} in {place}, not {brief(right)}; "
        f"{wrong.sum()} of {wrong.size} cells differ."
    ]
    if counts.row_order and not (counts.index and _has_labels(expected)):
        in_any_order = counts._replace(row_order=False, index=False)
        if same(result, expected, rtol, atol, in_any_order):
            lines.append("The rows are right, but in the wrong order.")
    if row > ROWS_AROUND:
        near = slice(row - ROWS_AROUND, row + ROWS_AROUND + 1)
        lines += [
            f"Expected there:{brief(expected.iloc[near])}",
            f"Returned there:{brief(result.iloc[near])}",
        ]
    raise Mismatch("\n".join(lines))

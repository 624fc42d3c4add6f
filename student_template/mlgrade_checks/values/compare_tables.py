"""Comparing DataFrames and Series: first their labels, then their cells."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from .compare import Mismatch, as_moment, as_numbers, differences, kind_of, same
from .show import brief
from .table_options import Tables

ROWS_AROUND = 2
_DTYPES = {"i": "whole numbers", "u": "whole numbers", "f": "floats", "b": "booleans", "M": "dates"}


def unlabelled(value: Any, as_dict: bool) -> Any:
    if as_dict and isinstance(value, pd.Series) and value.index.inferred_type != "mixed":
        return value.to_dict() if value.index.is_unique else value.to_numpy()
    if isinstance(value, pd.DataFrame):
        return value.to_numpy()
    numbers = _numbers(value)
    return value.to_numpy(object) if numbers is None else numbers


def aligned(result: Any, expected: Any, where: str, counts: Tables) -> Any:
    """`result` with its columns in the order of `expected`, if its labels are right."""
    if isinstance(expected, pd.Series):
        result = _as_series(result, needs_labels=counts.index and _has_labels(expected))
    if type(result) is not type(expected):
        raise Mismatch(f"{where} is {kind_of(result)}, not {kind_of(expected)}")
    if isinstance(expected, pd.DataFrame):
        order = _order(result.columns, expected.columns, "column", where, counts.column_order)
        result = result.iloc[:, order]
    if counts.index and len(result) <= 2 * len(expected) + 100:
        _order(result.index, expected.index, "row", where, counts.row_order)
    if len(result) != len(expected):
        raise Mismatch(f"{where} has {len(result)} rows, not {len(expected)}")
    if counts.dtypes:
        _require_dtypes(result, expected, where)
    if counts.axis_names:
        _require_names(result, expected, where)
    return result


def _has_labels(series: Any) -> bool:
    return not series.index.equals(pd.RangeIndex(len(series)))


def _as_series(result: Any, needs_labels: bool) -> Any:
    if isinstance(result, dict):
        return pd.Series(list(result.values()), pd.Index(list(result), tupleize_cols=False), object)
    is_sequence = isinstance(result, list | tuple | pd.Index | pd.api.extensions.ExtensionArray)
    is_vector = isinstance(result, np.ndarray) and result.ndim == 1
    return pd.Series(list(result)) if (is_sequence or is_vector) and not needs_labels else result


def _key(label: Any) -> Hashable:
    """Equal for labels that a reader would call the same."""
    if isinstance(label, tuple):
        return tuple(map(_key, label))
    if not pd.api.types.is_scalar(label):
        return brief(label)
    if pd.isna(label):
        return None
    key: Hashable = float(f"{label:.12g}") if isinstance(label, float) else as_moment(label)
    return key


def _numbered(labels: Iterable[Any]) -> list[tuple[Hashable, int]]:
    """Each label's key, and how many like it stand before it."""
    seen, numbered = Counter[Hashable](), []
    for key in map(_key, labels):
        numbered.append((key, seen[key]))
        seen[key] += 1
    return numbered


def _order(got: Any, wanted: Any, noun: str, where: str, is_ordered: bool) -> Any:
    """The position in `got` of each label in `wanted`."""
    if got.dtype == wanted.dtype != object and got.equals(wanted):
        return slice(None)
    positions = {label: position for position, label in enumerate(_numbered(got))}
    keys = _numbered(wanted)
    order = [positions.pop(key, None) for key in keys]
    has = f"Its {noun}s are labelled {brief(list(got[:13]))}"
    if None in order:
        label, copies = keys[order.index(None)]
        lack = f"too few {noun}s" if copies else f"no {noun}"
        raise Mismatch(f"{where} has {lack} {brief(label)}. {has}")
    if extra := [label for label, _ in positions]:
        raise Mismatch(f"{where} has an extra {noun} {brief(extra[0])}. {has}")
    if is_ordered and order != list(range(len(order))):
        first = next(position for position, found in enumerate(order) if position != found)
        raise Mismatch(
            f"{where} has its {noun}s in the wrong order: at position {first} is "
            f"{brief(got[first])}, not {brief(wanted[first])}"
        )
    return order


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
        if list(map(_key, got)) != list(map(_key, wanted)):
            given, right = (", ".join(map(brief, each)) for each in (got, wanted))
            raise Mismatch(f"{what} is named {given}, not {right}")


def _numbers(column: Any) -> np.ndarray | None:
    """The column as real numbers, with NaN for what is missing; None if it holds other things."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.asarray(column)
    cells = pd.Series(column.to_numpy(object), dtype=object)
    if not all(isinstance(cell, int | float | np.number | np.bool_) for cell in cells.dropna()):
        return None
    return as_numbers(cells.where(cells.notna(), np.nan).tolist())


def _differing(got: Any, wanted: Any, rtol: float, atol: float) -> np.ndarray:
    numbers, right = _numbers(got), _numbers(wanted)
    if numbers is not None and right is not None:
        return differences(numbers, right, rtol, atol)

    def is_same(cell: Any, other: Any) -> bool:
        are_single = pd.api.types.is_scalar(cell) and pd.api.types.is_scalar(other)
        return (are_single and _key(cell) == _key(other)) or same(cell, other, rtol, atol)

    return ~np.array(list(map(is_same, got, wanted)), bool)


def _ranks(got: Any, wanted: Any, rtol: float, atol: float) -> np.ndarray:
    """A number for each cell of both columns, shared by those that pass for each other."""
    numbers, right = _numbers(got), _numbers(wanted)
    if numbers is None or right is None:
        seen: dict[Hashable, int] = {}
        return np.array([seen.setdefault(_key(cell), len(seen)) for cell in (*got, *wanted)])
    cells = np.concatenate([numbers, right])
    order = np.argsort(cells)
    steps = differences(cells[order][1:], cells[order][:-1], rtol, atol)
    return np.concatenate([[0], np.cumsum(steps)])[np.argsort(order)]


def _paired_rows(result: Any, expected: Any, rtol: float, atol: float, by_index: bool) -> Any:
    """`result`, with each row that has a match opposite that match."""
    columns = zip(_columns(result, ""), _columns(expected, ""), strict=True)
    pairs: list[tuple[Any, Any]] = [(result.index, expected.index)] if by_index else []
    pairs += [(got, wanted) for (_, got), (_, wanted) in columns]
    near = list(zip(*(_ranks(got, wanted, rtol, atol) for got, wanted in pairs), strict=True))
    # Rows that are alike are paired in their exact order, and so are those with no match.
    exact = np.lexsort([_ranks(got, wanted, 0, 0) for got, wanted in reversed(pairs)]).tolist()
    ours, theirs = ([n for n in exact if (n < len(result)) == side] for side in (False, True))
    free = dict(zip(_numbered(near[n] for n in theirs), theirs, strict=True))
    matches = [free.pop(row, None) for row in _numbered(near[n] for n in ours)]
    rest = iter(free.values())
    paired = np.array([next(rest) if match is None else match for match in matches])
    return result.iloc[paired[np.argsort(ours)]]


def compare_cells(
    result: Any, expected: Any, rtol: float, atol: float, where: str, counts: Tables
) -> None:
    """Raise Mismatch unless an aligned `result` has the cells of `expected`."""
    if not expected.size:
        return
    if not counts.row_order:
        result = _paired_rows(result, expected, rtol, atol, counts.index)
    names, columns = zip(*_columns(expected, where), strict=True)
    own = [column for _, column in _columns(result, "")]
    wrong = np.column_stack(
        [_differing(*pair, rtol, atol) for pair in zip(own, columns, strict=True)]
    )
    if not wrong.any():
        return
    row, column = map(int, np.argwhere(wrong)[0])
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
    if counts.row_order and not counts.index:
        in_any_order = counts._replace(row_order=False)
        if same(result, expected, rtol, atol, in_any_order):
            lines.append("The rows are right, but in the wrong order.")
    if row > ROWS_AROUND:
        near = slice(row - ROWS_AROUND, row + ROWS_AROUND + 1)
        lines += [
            f"Expected there:{brief(expected.iloc[near])}",
            f"Returned there:{brief(result.iloc[near])}",
        ]
    raise Mismatch("\n".join(lines))

"""Which of a table's rows tie, and which rows of two tables go together where order is free."""

import functools
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .compare import as_moment, as_numbers, differences
from .show import brief

VALUES = "values"
# Two sums that are equal but for rounding are a tie, which another sum might break the other way.
TIE_RTOL = 1e-12

Columns = tuple[Any, Any]


def key_of(label: Any) -> Hashable:
    """Equal for labels that a reader would call the same."""
    if isinstance(label, tuple):
        return tuple(map(key_of, label))
    if not pd.api.types.is_scalar(label):
        return brief(label)
    if pd.isna(label):
        return None
    key: Hashable = float(f"{label:.12g}") if isinstance(label, float) else as_moment(label)
    return key


def numbered(keys: Iterable[Hashable]) -> list[tuple[Hashable, int]]:
    """Each key, and how many like it stand before it."""
    seen, found = Counter[Hashable](), []
    for key in keys:
        found.append((key, seen[key]))
        seen[key] += 1
    return found


def numbers_in(column: Any) -> np.ndarray | None:
    """The column as real numbers, with NaN for what is missing; None if it holds other things."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.asarray(column)
    cells = pd.Series(column.to_numpy(object), dtype=object)
    if not all(isinstance(cell, int | float | np.number | np.bool_) for cell in cells.dropna()):
        return None
    return as_numbers(cells.where(cells.notna(), np.nan).tolist())


def column_named(table: Any, name: Any) -> Any:
    """The column or the level of the index; None if there is none."""
    if isinstance(table, pd.Series) and name in (VALUES, table.name):
        return table
    if isinstance(table, pd.DataFrame) and name in (names := list(table.columns)):
        return table.iloc[:, names.index(name)]
    return table.index.get_level_values(name) if name in table.index.names else None


def ties(table: Any, sorted_by: Sequence[Any]) -> np.ndarray | None:
    """A number for each row, shared by neighbours that tie. None if no two do."""
    columns = [column_named(table, name) for name in sorted_by]
    if not columns or len(table) < 2 or any(column is None for column in columns):
        return None
    steps = np.zeros(len(table) - 1, bool)
    for column in columns:
        if (numbers := numbers_in(column)) is None:
            numbers = _codes(map(key_of, column))
        if numbers.dtype.kind == "f":
            steps |= differences(numbers[1:], numbers[:-1], TIE_RTOL, 0)
        else:
            steps |= numbers[1:] != numbers[:-1]
    return None if steps.all() else np.concatenate([[0], np.cumsum(steps)])


def pairing(
    size: int, labels: Sequence[Columns], columns: Sequence[Columns], rtol: float, atol: float
) -> np.ndarray:
    """For each expected row, the position of the result's row that matches it, or of a spare one.

    Each pair holds the result's column and the expected one. Rows whose `labels` are alike stay
    together, whatever their `columns` hold.
    """
    # The result's rows come first, then the expected ones.
    rows = np.arange(2 * size)
    block = np.zeros(2 * size, int)
    for cells in (cells for pair in labels for cells in _comparable(*pair)):
        block = _split(block, _ranks(cells, rtol, atol))
    group, exact = block.copy(), np.zeros(2 * size, int)
    for got, wanted in columns:
        # A wide table's first few columns tell most of its rows apart.
        if not len(rows := rows[_is_crowded(group[rows], rows < size)]):
            break
        own, right = got.take(rows[rows < size]), wanted.take(rows[rows >= size] - size)
        for cells in _comparable(own, right):
            group[rows] = group.max() + 1 + _split(group[rows], _ranks(cells, rtol, atol))
            exact[rows] = _split(exact[rows], _ranks(cells, 0, 0))
    # Rows that are alike are paired in their exact order, and so are those with no match.
    order = np.lexsort((exact, group, block))
    theirs, ours = order[order < size], order[order >= size]
    free = dict(zip(numbered(group[theirs].tolist()), theirs.tolist(), strict=True))
    matches = [free.pop(row, None) for row in numbered(group[ours].tolist())]
    rest = iter(free.values())
    return np.array([next(rest) if one is None else one for one in matches])[np.argsort(ours)]


def _is_crowded(groups: np.ndarray, is_the_results: np.ndarray) -> np.ndarray:
    """Whether each row's group has several rows of one table."""
    groups = np.unique(groups, return_inverse=True)[1]
    most = np.maximum(np.bincount(groups, is_the_results), np.bincount(groups, ~is_the_results))
    is_crowded: np.ndarray = most[groups] > 1
    return is_crowded


def _split(groups: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Numbers from 0, in the order of the groups and then of the ranks."""
    return np.unique(groups * (ranks.max() + 1) + ranks, return_inverse=True)[1]


def _ranks(cells: np.ndarray, rtol: float, atol: float) -> np.ndarray:
    """A number for each cell, shared by those that pass for each other."""
    order, ranks = np.argsort(cells), np.zeros(len(cells), int)
    ranks[order[1:]] = np.cumsum(differences(cells[order[1:]], cells[order[:-1]], rtol, atol))
    return ranks


def _codes(keys: Iterable[Hashable]) -> np.ndarray:
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys], int)


def _comparable(got: Any, wanted: Any) -> Iterator[np.ndarray]:
    """The cells of both as numbers, once or more. Cells that pass for each other are near."""
    numbers, right = numbers_in(got), numbers_in(wanted)
    if numbers is not None and right is not None:
        yield np.concatenate([numbers, right])
        return
    keys: list[Hashable] = []
    averages = np.zeros((len(got) + len(wanted), 4))
    for position, cell in enumerate((*got, *wanted)):
        array = as_numbers(cell) if isinstance(cell, np.ndarray | list | tuple) else None
        keys.append(key_of(cell) if array is None else ("an array", array.shape))
        if array is not None and array.size:
            averages[position] = _averages(array.ravel())
    yield _codes(keys)
    yield from averages.T if averages.any() else ()


def _averages(numbers: np.ndarray) -> np.ndarray:
    """Of what is above 0 and of what is below, apart, so that no rounding is magnified."""
    parts = np.array([np.fmax(numbers, 0), np.fmin(numbers, 0)], float)
    averages: np.ndarray = (parts @ _weights(len(numbers))).ravel()
    return averages


@functools.lru_cache(maxsize=16)
def _weights(count: int) -> np.ndarray:
    weights = np.random.RandomState(0).uniform(0.01, 1, (count, 2))
    shares: np.ndarray = weights / weights.sum(axis=0)
    return shares

"""SciPy's sparse matrices, by their stored entries alone. SciPy is imported when one is met."""

import sys
from typing import Any

import numpy as np

_FORMATS = ("coo", "csr", "csc")


def is_sparse(value: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


def describe(matrix: Any) -> list[Any]:
    """A format that is only for building a matrix, such as `lil`, becomes `csr`."""
    entries = matrix.tocoo()
    format = matrix.format if matrix.format in _FORMATS else "csr"
    is_matrix = sys.modules["scipy.sparse"].isspmatrix(matrix)
    return [format, is_matrix, list(matrix.shape), entries.data, _coordinates(entries)]


def pointers_needed(described: Any) -> int:
    """How long a list `rebuild` makes, however few entries there are."""
    format, _, shape, *_ = described
    return 0 if format == "coo" else abs(int(shape[0 if format == "csr" else -1]))


def rebuild(described: Any) -> Any:
    """What `describe` was given. SciPy checks the untrusted coordinates against the shape."""
    import scipy.sparse

    format, is_matrix, shape, values, coordinates = described
    if format not in _FORMATS or type(values) is not np.ndarray:
        raise ValueError("not a sparse matrix")
    if values.dtype.kind not in "biufc" or any(one.dtype.kind != "i" for one in coordinates):
        raise ValueError("not a sparse matrix's entries")
    kind = scipy.sparse.coo_matrix if is_matrix else scipy.sparse.coo_array
    return kind((values, tuple(coordinates)), shape=tuple(shape)).asformat(format)


def like(matrix: Any, numbers: Any) -> Any:
    """A dense or sparse array, as the same type as `matrix`."""
    is_too_narrow = numbers.dtype == np.float16  # SciPy has no such type
    return type(matrix)(numbers.astype(np.float32) if is_too_narrow else numbers)


def side_by_side(one: Any, other: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The flat positions at which either of one shape stores an entry, and the values of each."""
    stored = [_stored(one), _stored(other)]
    if np.array_equal(stored[0][0], stored[1][0]):
        return stored[0][0], stored[0][1], stored[1][1]
    positions = np.concatenate([own for own, _ in stored])
    positions.sort(kind="stable")
    positions = positions[np.diff(positions, prepend=-1) > 0]
    spread = [np.zeros(len(positions), values.dtype) for _, values in stored]
    for filled, (own, values) in zip(spread, stored, strict=True):
        filled[np.searchsorted(positions, own)] = values
    return positions, spread[0], spread[1]


def _stored(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    positions = np.asarray(np.ravel_multi_index(tuple(_coordinates(entries)), matrix.shape))
    order = np.argsort(positions, kind="stable")
    return positions[order], entries.data[order]


def _coordinates(entries: Any) -> list[np.ndarray]:
    # Before SciPy 1.13, each had two dimensions and no `coords`.
    return list(entries.coords) if hasattr(entries, "coords") else [entries.row, entries.col]

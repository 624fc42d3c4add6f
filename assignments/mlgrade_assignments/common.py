"""What the assignments share: the data folder and the simplest strategies."""

from pathlib import Path
from typing import Any

import numpy as np
from hypothesis import strategies as st

DATA = Path(__file__).parent / "data"


def floats(*values: Any) -> np.ndarray:
    """A float64 array of these numbers, or of these rows."""
    return np.array(values, dtype=float)


def vectors(length: int, low: float = -3, high: float = 3) -> st.SearchStrategy[np.ndarray]:
    entries = st.lists(st.floats(low, high), min_size=length, max_size=length)
    return entries.map(lambda values: floats(*values))


def matrices(
    rows: int, columns: int, low: float = -3, high: float = 3, *, intercept: bool = False
) -> st.SearchStrategy[np.ndarray]:
    """With `intercept`, the first of the columns is all ones."""
    ones = np.ones((rows, int(intercept)))
    entries = vectors(rows * (columns - intercept), low, high)
    return entries.map(lambda values: np.hstack([ones, values.reshape(rows, columns - intercept)]))

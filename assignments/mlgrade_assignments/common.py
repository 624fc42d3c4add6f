"""What the assignments share: the data folder, one paragraph and the simplest inputs."""

from pathlib import Path
from typing import Any

import numpy as np
from hypothesis import strategies as st

from mlgrade import Call, Code

DATA = Path(__file__).parent / "data"

Arguments = tuple[Any, ...]

seeds = st.integers(0, 2**31)

ABOUT_ARRAYS = """
    Array arguments arrive as NumPy arrays of `float64`. Where the result is an array, the checks
    accept a list too, but your later code will be easier to write if you return arrays.
"""


def floats(*values: Any) -> np.ndarray:
    """A float64 array of these numbers, or of these rows."""
    return np.array(values, dtype=float)


# Labelled rows, each with its one for the intercept.
THREE_ROWS = floats([1, 2], [1, -1], [1, 0.5]), floats(1, 0, 0)
FOUR_ROWS = floats([1, 0.5, 2], [1, -1, 1], [1, 2, -1.5], [1, 0, -1]), floats(0, 1, 1, 1)


def with_ones(inputs: Any) -> np.ndarray:
    return np.column_stack([np.ones(len(inputs)), inputs])


def generator(seed: int) -> Code:
    return Code(f"np.random.default_rng({seed})")


def to_scale(*arguments: Any) -> Call:
    """A call whose result must be right to nine figures, however small or large it is.

    It exposes epsilons, floors, rounding and float32. Use it only for a direct calculation in
    which nothing cancels, so that every correct method agrees.
    """
    return Call(*arguments, rtol=1e-9, atol=0)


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

"""Judging a result that may be right in more than one way."""

import numpy as np


def same_columns(result: np.ndarray, expected: np.ndarray, *arguments: object) -> str | None:
    """The constant comes first, and the other columns may come in any order."""
    unmatched = np.asarray(result, dtype=float).T
    if not np.allclose(unmatched[0], 1, rtol=1e-6, atol=1e-8):
        return "The first column should be the constant, all ones."
    for column in expected.T:
        matches = np.isclose(unmatched, column, rtol=1e-6, atol=1e-8).all(axis=1)
        if not matches.any():
            values = ", ".join(f"{value:.8g}" for value in column)
            return f"A monomial is missing: there should be a column with the values [{values}]."
        unmatched = np.delete(unmatched, matches.argmax(), axis=0)
    return None

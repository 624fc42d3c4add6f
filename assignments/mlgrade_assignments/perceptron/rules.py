"""What every right answer shares, whichever misclassified rows it picks.

Students can read the rules of public checks, so only `legal_run` may contain the learning rule.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from .inputs import AND, CORNERS

Weights = tuple[float, ...]


def false_report(result: Sequence[Any], X: np.ndarray, y: np.ndarray) -> str | None:
    w, converged = result
    if converged not in (True, False):
        return f"converged is {converged}, but should be True or False."
    with np.errstate(all="ignore"):
        left = len(y) - np.count_nonzero(y * (X @ w) > 0)
    if converged and left:
        return (
            f"converged is True, but your w leaves {left} of the {len(y)} rows misclassified. "
            "A row on the boundary counts, whatever its label."
        )
    if not converged and not left:
        return "converged is False, but your w leaves no row misclassified."
    return None


def separates(
    result: Sequence[Any], expected: Any, X: np.ndarray, y: np.ndarray, alpha: float, budget: int
) -> str | None:
    if fault := false_report(result, X, y):
        return fault
    if not result[1]:
        return (
            f"These data are separable, and {budget} updates are enough in any order, but your w "
            "leaves some rows misclassified."
        )
    return None


def uses_every_update(
    result: Sequence[Any], expected: Any, X: np.ndarray, y: np.ndarray, alpha: float, budget: int
) -> str | None:
    """For data that are not separable, and whose first column is all ones."""
    if fault := false_report(result, X, y):
        return fault
    bias = float(result[0][0])
    if not np.isclose(bias, alpha * np.arange(-budget, budget + 1, 2)).any():
        return (
            f"Your w[0] is {bias:g}, which cannot be reached in exactly {budget} "
            f"{'move' if budget == 1 else 'moves'} of ±{alpha:g} from 0. These data are not "
            "separable, so every permitted update is needed. Does each of yours use just one row, "
            "scaled by alpha, and count towards max_updates?"
        )
    return None


def legal_run(
    result: Sequence[Any], expected: Any, X: np.ndarray, y: np.ndarray, alpha: float, budget: int
) -> str | None:
    """Accepts exactly the weights at which some run of the learning rule ends."""
    if fault := false_report(result, X, y):
        return fault
    signed_rows = tuple(map(tuple, (y[:, None] * X).tolist()))
    ends = alpha * np.array(list(_ends(signed_rows, budget)))
    if not np.isclose(result[0], ends, rtol=1e-6, atol=1e-8).all(axis=1).any():
        return (
            "No choice of misclassified rows ends at your w. Start from zeros, update on one "
            "misclassified row at a time with the given alpha, and stop only when none is left or "
            f"the number of updates reaches {budget}."
        )
    return None


@cache
def _ends(signed_rows: tuple[Weights, ...], budget: int) -> frozenset[Weights]:
    """Where runs with α = 1 can end. Any other α only scales them."""
    rows = np.array(signed_rows)

    @cache
    def successors(w: Weights) -> list[Weights]:
        return list(map(tuple, (w + rows[rows @ w <= 0]).tolist())) or [w]

    reached = {(0.0,) * rows.shape[1]}
    for _ in range(budget):
        reached = {after for w in reached for after in successors(w)}
    return frozenset(reached)


def computes_and(w: np.ndarray, expected: Any) -> str | None:
    with np.errstate(all="ignore"):
        scores = CORNERS @ w
    for (_, x1, x2), score, label in zip(CORNERS, scores, AND, strict=True):
        if (score > 0) != (label > 0):
            return (
                f"For x₁ = {x1:g} and x₂ = {x2:g} your score w·x is {score:g}, which predicts "
                f"{-label:+g}. AND needs {label:+g} there."
            )
    return None

"""What on-line descent must do in any fair order, however it uses its generator.

Students can read the rules of public checks, so only `some_order` may contain the update.
Those rules run without our packages, so their annotations name none of our types.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlgrade_assignments.gradient_descent.inputs import evaluate

FALSE_ALARM = 1e-8


def fair_shares(
    w: np.ndarray, expected: Any, X: np.ndarray, y: np.ndarray, step_size: Any, steps: int, _: Any
) -> str | None:
    """For a diagonal X and a constant step size, where w reveals how often each row was used."""
    x = np.diag(X)
    shrink = 1 - evaluate(step_size)(0) * x**2
    with np.errstate(all="ignore"):
        uses = np.round(np.log(1 - w * x / y) / np.log(shrink))
        explained = np.allclose(w, y / x * (1 - shrink**uses), rtol=1e-6, atol=1e-8)
    if not (explained and np.isfinite(uses).all() and uses.min() >= 0):
        return "No sequence of single-row updates from zeros, with this step size, gives your w."
    if uses.sum() != steps:
        return f"Your w is the result of {uses.sum():.0f} single-row updates, not {steps}."
    # Hoeffding's bound for independent draws. Shuffled passes are more even still.
    allowed = np.sqrt(steps * np.log(2 * len(y) / FALSE_ALARM) / 2)
    if np.abs(uses - steps / len(y)).max() > allowed:
        return (
            f"Your w shows that the rows were used {uses.astype(int).tolist()} times. Each row "
            "should be equally likely."
        )
    return None


def follows_the_seed(results: Sequence[np.ndarray], calls: Sequence[Any]) -> str | None:
    """The calls differ only in their seeds, and the last repeats the first."""
    as_first = [np.allclose(w, results[0], rtol=1e-10, atol=1e-12) for w in results]
    if not as_first[-1]:
        return "The same seed gave different weights. Draw all your randomness from rng."
    if all(as_first):
        return "Different seeds all gave the same weights. Let rng choose the order of the rows."
    return None


def some_order(
    w: np.ndarray, expected: Any, X: np.ndarray, y: np.ndarray, step_size: Any, steps: int, _: Any
) -> str | None:
    """Accepts exactly the weights that some sequence of rows gives."""
    reached = np.zeros((1, X.shape[1]))
    for alpha in map(evaluate(step_size), range(steps)):
        errors = y - reached @ X.T
        reached = (reached[:, None] + alpha * errors[:, :, None] * X).reshape(-1, X.shape[1])
    if not np.isclose(w, reached, rtol=1e-6, atol=1e-8).all(axis=1).any():
        return (
            f"No sequence of {steps} rows gives your w. Start from zeros, use one row for each "
            "update, and give update t = 0, 1, … the size step_size(t)."
        )
    return None


def some_order_for_each_seed(results: Sequence[np.ndarray], calls: Sequence[Any]) -> str | None:
    faults = (some_order(w, None, *call) for w, call in zip(results, calls, strict=True))
    return next(filter(None, faults), None) or follows_the_seed(results, calls)

"""What on-line descent must do in any fair order, however it uses its generator.

Students can read the rules of public checks, so only `some_order` may contain the update.
Those rules run without our packages, so their annotations name none of our types.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .inputs import evaluate

FALSE_ALARM = 1e-8
_NO_SEQUENCE = (
    "No sequence of {} rows gives your w. Start from zeros, use one row for each update, and give "
    "update t = 0, 1, … the size step_size(t)."
)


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
        return _NO_SEQUENCE.format(steps)
    return None


def _recorded_order(w: np.ndarray, steps: int) -> list[int] | None:
    """The row of each update in a call from `on_the_record`, if any order gives w."""
    if not np.all((w > -1e-8) & (w < 0.76)):  # a row that takes every update nears 0.75
        return None
    scale = 2 ** (steps - 1)
    bits = np.round(-scale * np.log2(1.0 - w)).astype(int)
    rows = [np.flatnonzero(bits >> t & 1) for t in range(steps)]
    explained = np.allclose(w, 1 - 0.5 ** (bits / scale), rtol=1e-6, atol=1e-8)
    if not explained or bits.max() >> steps or any(len(row) != 1 for row in rows):
        return None
    return [int(row[0]) for row in rows]


def random_orders(results: Sequence[np.ndarray], calls: Sequence[Any]) -> str | None:
    """For calls from `on_the_record` with six seeds, and then the first again.

    A fair method misses a row with probability under 6 (5/6)⁹⁶, or 2e-7. It shows a pattern with
    every seed far more rarely: at worst, for one shuffle, (1/60)⁶.
    """
    _, y, _, steps, _ = calls[0]
    orders = [order for w in results if (order := _recorded_order(w, steps))]
    if len(orders) < len(results):
        return _NO_SEQUENCE.format(steps)
    if fault := follows_the_seed(results, calls):
        return fault
    if unused := np.setdiff1d(np.arange(len(y)), orders).tolist():
        return f"Your weights show that row {unused[0]} is never used, whatever the seed."
    moves = np.diff(orders)
    if (moves >= 0).all() or (moves <= 0).all():
        return f"You use the rows in sorted order, such as {orders[0]}. The order must be random."
    if (moves % len(y) == moves[:, :1] % len(y)).all():
        return (
            f"You walk through the rows in a fixed pattern, such as {orders[0]}. A random "
            "starting row is not enough: the whole order must be random."
        )
    return None

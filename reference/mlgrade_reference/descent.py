"""Gradient descent, its step sizes, and the least-mean-squares rules that it gives."""

import warnings
from collections.abc import Callable

import numpy as np

from . import _checks as check
from ._checks import checked


@checked(X=check.matrix_or_empty, y=check.per_row_or_empty, w=check.weights)
def squared_error_gradient(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Return the gradient, with respect to w, of the cost

        J(w) = ½ Σ (w·xᵢ − yᵢ)²

    The cost is a sum over the rows xᵢ of X, not a mean. X has shape (m, n) and y has
    shape (m,). w and the result have shape (n,).
    """
    gradient: np.ndarray = X.T @ (X @ w - y)
    return gradient


@checked(i=check.count, period=check.positive_count)
def halving_step_size(i: int, period: int) -> float:
    """Return the size of step i in a schedule that halves ever more rarely.

    Steps are numbered i = 0, 1, 2, …, and period is an integer, 1 or more. The size is
    ½ for the first period steps, ¼ for the next 2·period, ⅛ for the next 4·period,
    and so on without end. With period 2, steps 0 to 6 have sizes ½, ½, ¼, ¼, ¼, ¼, ⅛.
    """
    size, stage_length = 0.5, period
    while i >= stage_length:
        i = i - stage_length
        size, stage_length = size / 2, stage_length * 2
    return size


@checked(
    gradient=check.vector_field,
    start=check.any_shape,
    step_size=check.schedule,
    max_steps=check.count,
    tolerance=check.non_negative,
)
def gradient_descent(
    gradient: Callable[[np.ndarray], np.ndarray],
    start: np.ndarray,
    step_size: Callable[[int], float],
    max_steps: int,
    tolerance: float,
) -> np.ndarray:
    """Descend from start, and return the last point reached.

    start has shape (n,), as do gradient(u) and the result. From u = start, step
    i = 0, 1, …, max_steps − 1 is

        u ← u − step_size(i)·gradient(u)

    Before each step, the first included, stop if the Euclidean length ‖gradient(u)‖₂
    is strictly less than tolerance. A tolerance of 0 therefore never stops early.
    max_steps may be 0, and using up all the steps is not an error.

    Do not change start in place.
    """
    u = start.copy()
    for i in range(max_steps):
        uphill = gradient(u)
        if np.linalg.norm(uphill) < tolerance:
            return u
        u = u - step_size(i) * uphill
    if tolerance:
        warnings.warn(
            f"gradient descent used all {max_steps} steps without seeing a gradient shorter "
            f"than {tolerance:g}; allow more steps or change the step size",
            RuntimeWarning,
            stacklevel=3,
        )
    return u


@checked(X=check.matrix, y=check.per_row, alpha=check.non_negative, steps=check.count)
def batch_lms(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    """Return the weights after exactly `steps` batch Widrow-Hoff updates.

    Start from w = 0. Each update changes all the weights at once:

        w ← w + α Σ (yᵢ − w·xᵢ) xᵢ

    This is a sum over all the rows xᵢ of X, not a mean. X has shape (m, n), y has
    shape (m,) and the result has shape (n,). α is alpha, and steps may be 0.
    """
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        w = w - alpha * squared_error_gradient(X, y, w)
    return w


@checked(w=check.weights, x=check.row, y=check.number, alpha=check.non_negative)
def lms_update(w: np.ndarray, x: np.ndarray, y: float, alpha: float) -> np.ndarray:
    """Return the weights after one on-line update on the single example (x, y):

        w + α (y − w·x) x

    w, x and the result have shape (n,). y is a number, and α is alpha.

    Do not change w or x in place.
    """
    updated: np.ndarray = w + alpha * (y - w @ x) * x
    return updated


@checked(
    X=check.matrix,
    y=check.per_row,
    step_size=check.schedule,
    steps=check.count,
    rng=check.generator,
)
def stochastic_lms(
    X: np.ndarray,
    y: np.ndarray,
    step_size: Callable[[int], float],
    steps: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return the weights after exactly `steps` on-line updates on randomly chosen rows.

    Start from w = 0. Update t = 0, 1, …, steps − 1 picks one row i and sets

        w ← w + step_size(t)·(yᵢ − w·xᵢ) xᵢ

    steps counts single-row updates, not passes through the data, and may be 0.
    X has shape (m, n), y has shape (m,) and the result has shape (n,).

    Any fair random order will do: draw rows uniformly with replacement, or make
    shuffled passes. You may shuffle before every pass, or shuffle once and repeat that
    order. Draw all randomness from rng, so that generators with the same seed give the
    same weights. Leave X and y unchanged.
    """
    w = np.zeros(X.shape[1])
    for t, i in enumerate(rng.choice(len(y), size=steps)):
        w = lms_update(w, X[i], y[i], step_size(t))
    return w


@checked(X=check.matrix_or_empty, y=check.per_row_or_empty, w=check.weights)
def squared_error_cost(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    """Return J(w) = ½ Σ (w·xᵢ − yᵢ)², for X of shape (m, n), y (m,) and w (n,)."""
    return float(np.sum((X @ w - y) ** 2) / 2)


@checked(i=check.count)
def harmonic_step_size(i: int) -> float:
    """Return 1/(i + 1), the Robbins-Monro step for i = 0, 1, … that takes a running mean."""
    return 1 / (i + 1)


@checked(
    gradient=check.vector_field,
    start=check.any_shape,
    step_size=check.schedule,
    max_steps=check.count,
    tolerance=check.non_negative,
)
def descent_trace(
    gradient: Callable[[np.ndarray], np.ndarray],
    start: np.ndarray,
    step_size: Callable[[int], float],
    max_steps: int,
    tolerance: float,
) -> np.ndarray:
    """Return every point that gradient_descent visits, one a row, from start to the last.

    For start of shape (n,), the result has shape (steps taken + 1, n). It stops and warns
    just as gradient_descent does. A gradient that is random, with the true one as its mean,
    makes either function stochastic gradient descent.
    """
    trace = [start]
    for i in range(max_steps):
        uphill = gradient(trace[-1])
        if np.linalg.norm(uphill) < tolerance:
            return np.array(trace)
        trace.append(trace[-1] - step_size(i) * uphill)
    if tolerance:
        warnings.warn(
            f"the trace used all {max_steps} steps without seeing a gradient shorter "
            f"than {tolerance:g}; allow more steps or change the step size",
            RuntimeWarning,
            stacklevel=3,
        )
    return np.array(trace)


@checked(
    cost=check.scalar_function,
    gradient=check.vector_field,
    starts=check.matrix,
    step_size=check.schedule,
    trial_steps=check.count,
    max_steps=check.count,
    tolerance=check.non_negative,
)
def random_restarts(
    cost: Callable[[np.ndarray], float],
    gradient: Callable[[np.ndarray], np.ndarray],
    starts: np.ndarray,
    step_size: Callable[[int], float],
    trial_steps: int,
    max_steps: int,
    tolerance: float,
) -> np.ndarray:
    """Descend briefly from many points, then follow the most promising one to the end.

    starts has shape (k, n), one starting point a row, which the caller draws at random.
    Each gets trial_steps steps. The one whose cost is then lowest (the earliest, on a tie)
    carries on, with its schedule where it left off, for up to max_steps more steps of
    gradient_descent. The result has shape (n,).
    """
    trials = [gradient_descent(gradient, start, step_size, trial_steps, 0) for start in starts]
    return gradient_descent(
        gradient, min(trials, key=cost), lambda i: step_size(trial_steps + i), max_steps, tolerance
    )

"""Other ways to solve the penalised problems, right and wrong, as students write them."""

import itertools
import math
import operator

import numpy as np

from mlgrade_assignments.common import floats
from mlgrade_reference import lasso, ridge, soft_threshold


def slopes_only(X: np.ndarray) -> np.ndarray:
    """1 for each penalised coefficient, and 0 for the intercept."""
    return np.asarray(np.arange(X.shape[1]) > 0, int)


def with_diagonal(X: np.ndarray, y: np.ndarray, diagonal: np.ndarray | float) -> np.ndarray:
    return np.linalg.solve(X.T @ X + diagonal * np.eye(X.shape[1]), X.T @ y)


def ridge_by_centring(X: np.ndarray, y: np.ndarray, lam: float) -> list[float]:
    means = X[:, 1:].mean(axis=0)
    U, s, Vt = np.linalg.svd(X[:, 1:] - means, full_matrices=False)
    slopes = Vt.T @ (s / (s**2 + 2 * lam) * (U.T @ (y - y.mean())))
    return [y.mean() - means @ slopes, *slopes]


def shrink(z: float, t: float) -> float:
    return z - t if z > t else z + t if z < -t else 0


def by_proximal_steps(
    X: np.ndarray, y: np.ndarray, lam1: np.ndarray, lam2: np.ndarray | float = 0
) -> np.ndarray:
    """ISTA, with a penalty for each coefficient."""
    step = 1 / np.linalg.norm(X, 2) ** 2
    theta = np.zeros(X.shape[1])
    for _ in range(500):
        z = theta - step * X.T @ (X @ theta - y)
        theta = (z - np.clip(z, -step * lam1, step * lam1)) / (1 + 2 * step * lam2)
    return theta


def by_momentum(X: np.ndarray, y: np.ndarray, lam1: float, lam2: float = 0) -> np.ndarray:
    """FISTA, with a guessed step size."""
    step, penalised = 0.01, slopes_only(X)
    theta = ahead = np.zeros(X.shape[1])
    for i in range(1000):
        z = ahead - step * (X.T @ (X @ ahead - y) + 2 * lam2 * penalised * ahead)
        previous, theta = theta, np.sign(z) * np.maximum(np.abs(z) - step * lam1 * penalised, 0)
        ahead = theta + i / (i + 3) * (theta - previous)
    return theta


def by_trying_signs(X: np.ndarray, y: np.ndarray, lam1: float, lam2: float = 0) -> np.ndarray:
    curvature = X.T @ X + np.diag(2 * lam2 * slopes_only(X))
    candidates = []
    for pattern in itertools.product((-1, 0, 1), repeat=X.shape[1] - 1):
        free, theta = np.flatnonzero([1, *pattern]), np.zeros(X.shape[1])
        pull = X.T @ y - lam1 * np.array([0, *pattern])
        theta[free] = np.linalg.solve(curvature[np.ix_(free, free)], pull[free])
        candidates.append(theta)
    costs = [t @ curvature @ t / 2 - y @ X @ t + lam1 * np.abs(t[1:]).sum() for t in candidates]
    return candidates[np.argmin(costs)]


def by_plain_sweeps(
    X: np.ndarray, y: np.ndarray, lam1: float, lam2: float = 0, tolerance: float = 1e-4
) -> list[float]:
    """Coordinate descent from the last column to the first, by default with a loose stop."""
    theta, residuals, moved = [0.0] * X.shape[1], y.tolist(), math.inf
    while moved > tolerance:
        moved = 0
        for j, column in reversed(list(enumerate(X.T.tolist()))):
            curvature = sum(x * x for x in column)
            pull = sum(x * r for x, r in zip(column, residuals, strict=True)) + curvature * theta[j]
            best = shrink(pull, lam1) / (curvature + 2 * lam2) if j else pull / curvature
            change = best - theta[j]
            residuals = [r - change * x for x, r in zip(column, residuals, strict=True)]
            theta[j] += change
            moved = max(moved, abs(change))
    return theta


def thresholds_least_squares(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    theta = ridge(X, y, 0)
    return floats(theta[0], *soft_threshold(theta[1:], lam))


def cut_short(
    X: np.ndarray,
    y: np.ndarray,
    lam1: float,
    lam2: float = 0,
    *,
    sweeps: int,
    stop: float = 0,
    watched: slice = np.s_[:],
) -> np.ndarray:
    """Coordinate descent for at most `sweeps` sweeps, or until `watched` move less than `stop`."""
    theta = np.zeros(X.shape[1])
    for _ in range(sweeps):
        previous = theta.copy()
        for j, c in enumerate(X.T):
            pull = c @ (y - X @ theta + c * theta[j])
            theta[j] = shrink(pull, lam1) / (c @ c + 2 * lam2) if j else pull / (c @ c)
        if np.abs(theta - previous)[watched].max() < stop:
            break
    return theta


def keeps_its_own_term(
    X: np.ndarray, y: np.ndarray, lam1: float, lam2: float = 0, *, sweeps: int, first: int
) -> list[float]:
    """Coordinate descent that leaves θⱼ in its own residual, for each j from `first` on.

    It seldom settles, and plain floats make its thousands of sweeps several times quicker.
    """
    rows = list(enumerate(zip((X.T @ X).tolist(), (X.T @ y).tolist(), strict=True)))
    theta = [0.0] * len(rows)
    for _ in range(sweeps):
        previous = theta.copy()
        for j, (products, target) in rows:
            if j < first:
                theta[j] = 0
            pull = target - sum(map(operator.mul, products, theta))
            theta[j] = shrink(pull, lam1) / (products[j] + 2 * lam2) if j else pull / products[j]
        if math.dist(theta, previous) < 1e-8:
            break
    return theta


def threshold_ignores_length(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    return by_proximal_steps(X, y, lam * slopes_only(X) * np.sum(X**2, axis=0))


def intercept_is_mean(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    return floats(y.mean(), *lasso(X, y, lam)[1:])


def by_extra_rows(X: np.ndarray, y: np.ndarray, lam1: float, lam2: float) -> np.ndarray:
    extra = math.sqrt(2 * lam2) * np.eye(X.shape[1])[1:]
    rows, targets = np.vstack([X, extra]), np.append(y, np.zeros(len(extra)))
    return by_proximal_steps(rows, targets, lam1 * slopes_only(X))


def averages_the_fits(X: np.ndarray, y: np.ndarray, lam1: float, lam2: float) -> np.ndarray:
    return np.asarray((by_plain_sweeps(X, y, lam1) + ridge(X, y, lam2)) / 2)


def averages_if_both_apply(X: np.ndarray, y: np.ndarray, lam1: float, lam2: float) -> np.ndarray:
    if lam1 and lam2:
        return averages_the_fits(X, y, lam1, lam2)
    return np.array(by_plain_sweeps(X, y, lam1, lam2))


def shrinks_as_if_unit_length(X: np.ndarray, y: np.ndarray, lam1: float, lam2: float) -> np.ndarray:
    extra = np.diag(np.sqrt(2 * lam2 * np.sum(X**2, axis=0)))[1:]
    return np.array(
        by_plain_sweeps(np.vstack([X, extra]), np.append(y, np.zeros(len(extra))), lam1)
    )

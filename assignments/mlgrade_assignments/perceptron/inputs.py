"""Problems for the perceptron's checks.

Wherever a score may be exactly 0, every number is a small multiple of a power of two. The
arithmetic is then exact, and all correct code agrees on which rows are misclassified.
"""

import math

import numpy as np
from hypothesis import strategies as st

from mlgrade_assignments.common import floats, matrices, seeds, vectors, with_ones

Scored = tuple[np.ndarray, np.ndarray, np.ndarray]
Training = tuple[np.ndarray, np.ndarray, float, int]

CORNERS = floats([1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1])
AND = floats(-1, -1, -1, 1)
OR = floats(-1, 1, 1, 1)
XOR = floats(-1, 1, 1, -1)

# Small enough for code that scans every row in plain Python and never leaves its loop early.
MAX_BUDGET = 5000

_exact_rates = st.sampled_from([3 / 128, 0.25, 0.375, 0.75, 1.5, 2.5])


@st.composite
def scored_rows(draw: st.DrawFn, fewest: int = 3, most: int = 9) -> Scored:
    """(w, X, y) with no row near the boundary, and at least one on its wrong side."""
    m, n = draw(st.integers(fewest, most)), draw(st.integers(1, 5))
    intercept = n > 1 and draw(st.booleans())
    random = np.random.RandomState(draw(seeds))
    while True:
        w, X = random.uniform(-3, 3, n).round(2), random.uniform(-3, 3, (m, n)).round(2)
        y = random.choice([-1.0, 1.0], m)
        if intercept:
            X[:, 0] = 1
        if np.abs(X @ w).min() > 1e-3 and (y * (X @ w) < 0).any():
            return w, X, y


@st.composite
def boundary_rows(draw: st.DrawFn) -> Scored:
    """(w, X, y) with rows of both labels on the boundary, and others just to each side of it."""
    m = draw(st.integers(7, 10))
    random = np.random.RandomState(draw(seeds))
    w = np.append(random.choice([-1.5, -0.5, 0.5, 2.0], 2), random.choice([-1.0, 1.0]))
    X = with_ones(random.randint(-3, 4, (m, 2)))
    scores = np.append([0, 0, 0, 2**-10, -(2**-10), 1.5], random.randint(-6, 7, m - 6) / 2)
    X[:, 2] = (scores - X[:, :2] @ w[:2]) * w[2] + 0.0
    y = np.append([1, -1, random.choice([-1, 1]), 1, 1, -1], random.choice([-1.0, 1.0], m - 6))
    order = random.permutation(m)
    return w, X[order], y[order]


def with_errors(wrong: int, m: int) -> Scored:
    """(w, X, y) with m rows, of which the first `wrong` are on the wrong side."""
    x = np.resize(floats(2, -1, 0.5, -3), m)
    return floats(0.25, 1), with_ones(x), np.where(np.arange(m) < wrong, -1, 1) * np.sign(x)


def unlabelled(problem: Scored) -> tuple[np.ndarray, np.ndarray]:
    return problem[:2]


@st.composite
def updates(draw: st.DrawFn, *, misclassified: bool) -> tuple[np.ndarray, np.ndarray, float, float]:
    n = draw(st.integers(1, 6))
    w, x = draw(matrices(2, n).filter(lambda rows: abs(rows[0] @ rows[1]) > 0.01))
    side = float(np.sign(w @ x))
    return w, x, -side if misclassified else side, draw(st.floats(0.05, 1.95))


@st.composite
def first_updates(draw: st.DrawFn) -> tuple[np.ndarray, np.ndarray, float, float]:
    x = np.append(1, draw(vectors(draw(st.integers(1, 4)))))
    return np.zeros(len(x)), x, draw(st.sampled_from([-1.0, 1.0])), draw(st.floats(0.001, 0.09))


@st.composite
def separable_problems(draw: st.DrawFn) -> Training:
    """Data that least squares fails to separate, with a budget of at least (R/γ)² updates."""
    m, n = draw(st.integers(8, 30)), draw(st.integers(2, 4))
    random = np.random.RandomState(draw(seeds))
    while True:
        separator = random.choice([-2.0, -1.0, 1.0, 2.0], n)
        X = with_ones(random.randint(-12, 13, (4 * m, n - 1)) / 4)
        X = X[np.abs(X @ separator) >= 0.25][:m]
        y = np.sign(X @ separator)
        # The best margin is at least this separator's, so the budget errs on the generous side.
        margin = np.min(y * (X @ separator))
        budget = math.ceil(np.max(np.sum(X**2, axis=1)) * (separator @ separator) / margin**2)
        shortcuts = [np.linalg.lstsq(X, y, rcond=None)[0], X.T @ y]
        if budget <= MAX_BUDGET and all(np.min(y * (X @ w)) < -0.01 for w in shortcuts):
            return X, y, draw(_exact_rates), budget


@st.composite
def tiny_problems(draw: st.DrawFn) -> Training:
    """Few enough rows and updates to list every run that the rule allows."""
    m, n = draw(st.integers(3, 5)), draw(st.integers(2, 3))
    random = np.random.RandomState(draw(seeds))
    X = random.randint(-6, 7, (m, n)) / 2
    X[:, 0] = 1 if draw(st.booleans()) else random.choice([-1.5, 0.5, 2.0], m)
    y = random.permutation(np.resize([1.0, -1.0], m))
    return X, y, draw(_exact_rates), draw(st.integers(2, 7))

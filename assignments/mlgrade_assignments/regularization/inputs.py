"""Strategies for the hidden checks, and the small problems that public checks share."""

import numpy as np
from hypothesis import strategies as st

from mlgrade_assignments.common import Arguments, floats, matrices, vectors, with_ones
from mlgrade_reference import elastic_net

Problem = tuple[np.ndarray, np.ndarray]

THREE_POINTS = floats([1, 0], [1, 1], [1, 2]), floats(1, 2, 6)
TWO_INPUTS = (
    floats([1, 2, 1], [1, -1, -1], [1, 0, 1], [1, 3, 0], [1, -2, 0], [1, 1, 1.5]),
    floats(-1.5, 4, 1, -3, 5.5, -0.5),
)
THREE_INPUTS = (
    floats(
        [1, 2, 1, 0],
        [1, -1, 0, 1],
        [1, 0, -1, -2],
        [1, 1, 1.5, 1],
        [1, -2, -1, 2],
        [1, 2, -1, 1],
        [1, 0, 1, -1],
    ),
    floats(2.5, -3, 1.5, 0, -6.5, 1, 1),
)

# Their columns are correlated and uncentred enough for each sweep of coordinate descent to remove
# only about an eighth of the error. Fifty sweeps are then too few, as is stopping at a change of
# 1e-3, while stopping at 1e-4 is still enough.
SLOW_PUBLIC = (
    floats([1, 0, -1.5], [1, 5, 4.5], [1, 2, 2], [1, -0.5, 0.5], [1, 1, 1.5], [1, 3, 2]),
    floats(5.5, 6.5, 10, 17, 13.5, 4.5),
)
SLOW_HIDDEN = [
    (
        floats(
            [1, 4, 4], [1, 2.5, 2.5], [1, 3, 2.5], [1, -0.5, 0], [1, 0, -0.5], [1, 1, 1], [1, 1, 3]
        ),
        floats(21, 17, 15, 13.5, 9.5, 13.5, 24.5),
    ),
    (
        floats(
            [1, 3, 2, 2],
            [1, 1.5, 2, 3],
            [1, 1.5, 2.5, 1],
            [1, 1.5, 2.5, 3],
            [1, 1.5, 2, 2.5],
            [1, -0.5, 0, -0.5],
            [1, 0.5, -0.5, 0.5],
        ),
        floats(-18.5, -18.5, -11.5, -20.5, -16, 15.5, 11),
    ),
]
# The slope reaches 0 at a penalty of 4.
BARELY_SLOPING = floats([1, -2], [1, 0], [1, 2]), floats(1.5, 4, 3.5)

# Within these eigenvalues of XᵀX, even descent with a guessed step size converges quickly.
FLATTEST, STEEPEST = 2.5, 30


@st.composite
def raw_inputs(
    draw: st.DrawFn, n_inputs: tuple[int, int], degrees: tuple[int, int], most_rows: int = 4
) -> Arguments:
    X = draw(matrices(draw(st.integers(1, most_rows)), draw(st.integers(*n_inputs))))
    return X, draw(st.integers(*degrees))


@st.composite
def ridge_problems(draw: st.DrawFn, wide: bool = False) -> Arguments:
    columns = draw(st.integers(4, 7) if wide else st.integers(2, 5))
    rows = draw(st.integers(2, columns) if wide else st.integers(columns + 1, 10))
    X = draw(matrices(rows, columns, -2, 4, intercept=True))
    return X, draw(vectors(rows, -4, 9)), draw(st.floats(0.2, 5))


@st.composite
def values_to_shrink(draw: st.DrawFn) -> Arguments:
    t = draw(st.floats(0.2, 2.5))
    # One value in each of the three regions, and then any others.
    regions = [draw(st.floats(-t, t)), draw(st.floats(3, 9)), draw(st.floats(-9, -3))]
    others = draw(vectors(draw(st.integers(0, 4)), -4, 4))
    return floats(*draw(st.permutations([*regions, *others]))), t


def tame_problem(seed: int, n_inputs: int) -> Problem:
    """A well-conditioned problem whose columns are correlated, uncentred and unequal in length."""
    rng = np.random.RandomState(seed)
    rows = n_inputs + rng.randint(3, 6)
    while True:
        inputs = rng.normal(rng.uniform(-0.6, 0.6, n_inputs), 1, (rows, n_inputs))
        inputs = (inputs + 0.5 * rng.normal(size=(rows, 1))) * rng.uniform(0.6, 1.6, n_inputs)
        X = with_ones(inputs.round(1) + 0.0)
        eigenvalues = np.linalg.eigvalsh(X.T @ X)
        uncentred = np.abs(X.mean(axis=0)).min() > 0.15
        if uncentred and eigenvalues[0] > FLATTEST and eigenvalues[-1] < STEEPEST:
            theta = rng.uniform(1, 2.5, n_inputs + 1) * rng.choice([-1, 1], n_inputs + 1)
            theta[rng.randint(1, n_inputs + 1)] /= 5
            return X, (X @ theta + rng.normal(0, 0.3, rows)).round(1)


def is_clearly_sparse(X: np.ndarray, y: np.ndarray, lam1: float, lam2: float) -> bool:
    """Whether exactly one slope is zero, with none close to changing sides."""
    theta = elastic_net(X, y, lam1, lam2)
    zero = theta[1:] == 0
    pull = np.abs(X.T @ (y - X @ theta))[1:]
    settled = np.where(zero, pull < 0.85 * lam1, np.abs(theta[1:]) > 0.2)
    return bool(zero.sum() == 1 and settled.all())


@st.composite
def sparse_problems(draw: st.DrawFn, n_inputs: int, elastic: bool = False) -> Arguments:
    seed, lam1 = draw(st.integers(0, 10**6)), draw(st.floats(1.5, 4))
    lam2 = draw(st.floats(0.6, 2.5)) if elastic else 0.0
    while not is_clearly_sparse(*tame_problem(seed, n_inputs), lam1, lam2):
        seed += 1
    penalties = (lam1, lam2) if elastic else (lam1,)
    return *tame_problem(seed, n_inputs), *penalties


@st.composite
def curves(draw: st.DrawFn, log_x: bool, log_y: bool) -> Arguments:
    """A variable whose log is not taken has negative values too."""
    n = draw(st.integers(3, 8))
    x = draw(vectors(n, 0.1 if log_x else -5, 9).filter(lambda x: np.ptp(x) > 3))
    return x, draw(vectors(n, 0.1 if log_y else -9, 20)), log_x, log_y

"""The lecture's points and results, and strategies for well-conditioned problems."""

import numpy as np
from hypothesis import strategies as st

from mlgrade import Code
from mlgrade_assignments.common import DATA, floats, generator, matrices, vectors
from mlgrade_reference import loocv_errors

Points = tuple[np.ndarray, np.ndarray]

_COLUMNS = np.loadtxt(DATA / "lecture_points.csv", delimiter=",", skiprows=1).T
PRINTED = (_COLUMNS[0], _COLUMNS[1])
# Not the lecturer's own data: these were fitted to the slides' results (see CREDITS.md).
RECONSTRUCTED = (_COLUMNS[2], _COLUMNS[3])

SLIDES_QUADRATIC = floats(0.68, 1.74, 0.73)
# Degree: (training error, validation error). Degree 9 has no single right value.
SLIDES_TABLE = {
    1: (0.2188, 0.3558),
    2: (0.1504, 0.3095),
    3: (0.1384, 0.4764),
    4: (0.1259, 1.1770),
    5: (0.0742, 1.2828),
    6: (0.0598, 1.3896),
    7: (0.0458, 38.819),
    8: (0.0000, 6097.5),
}


def long_sample(m: int, seed: int) -> Points:
    """m noisy points on a curve that no polynomial fits exactly."""
    random = np.random.RandomState(seed)
    x = random.uniform(-2, 2, m).round(2)
    return x, (3 * np.sin(2 * x) + random.normal(1, 0.5, m)).round(2)


@st.composite
def spaced(draw: st.DrawFn, m: int) -> np.ndarray:
    """m unsorted values within ±2, far enough apart for the normal equations to be accurate."""
    slots = floats(*draw(st.permutations(range(m))))
    jittered = (slots + draw(vectors(m, 0.25, 0.75))) * 4 / m - 2
    rounded: np.ndarray = jittered.round(2)
    return rounded


@st.composite
def powers(draw: st.DrawFn, low: int, high: int) -> tuple[np.ndarray, int]:
    return draw(vectors(draw(st.integers(2, 7)))), draw(st.integers(low, high))


@st.composite
def systems(draw: st.DrawFn, *, mixed_units: bool = False) -> Points:
    n = draw(st.integers(2, 5))
    m = n + draw(st.integers(2, 5))
    X = draw(matrices(m, n).filter(lambda X: np.linalg.cond(X) < 10))
    if mixed_units:
        X = (X * floats(*draw(st.permutations([0.1, 10, 1, 1, 1][:n])))).round(3)
    return X, draw(vectors(m, -9, 9))


@st.composite
def fits(draw: st.DrawFn, high: int) -> tuple[np.ndarray, np.ndarray, int]:
    """(x, y, degree), with a point to spare even after one is left out."""
    degree = draw(st.integers(1, high))
    m = degree + draw(st.integers(3, 4))
    return draw(spaced(m)), draw(vectors(m, -9, 9)), degree


@st.composite
def polynomials(draw: st.DrawFn) -> Points:
    return draw(vectors(draw(st.integers(2, 7)))), draw(vectors(draw(st.integers(2, 6))))


@st.composite
def predictions(draw: st.DrawFn) -> Points:
    m = draw(st.integers(2, 9))
    return draw(vectors(m, -9, 9)), draw(vectors(m, -9, 9))


@st.composite
def _candidates(draw: st.DrawFn) -> tuple[np.ndarray, np.ndarray, list[int]]:
    x = draw(spaced(6))
    curve = np.polyval(draw(vectors(draw(st.integers(1, 4)))), x)
    y = (curve + draw(vectors(6, -1, 1))).round(2)
    return x, y, sorted(draw(st.permutations(range(5)))[:2])


def _has_a_clear_winner(problem: tuple[np.ndarray, np.ndarray, list[int]]) -> bool:
    x, y, degrees = problem
    best, second = sorted(loocv_errors(x, y, degree)[1] for degree in degrees)
    return second > 1.1 * best


def contests() -> st.SearchStrategy[tuple[np.ndarray, np.ndarray, list[int]]]:
    return _candidates().filter(_has_a_clear_winner)


@st.composite
def splits(draw: st.DrawFn) -> tuple[int, int, int, Code]:
    n_train, n_validation, n_test = (draw(st.integers(20, 45)) for _ in range(3))
    seed = draw(st.integers(100, 999))
    return n_train + n_validation + n_test, n_validation, n_test, generator(seed)

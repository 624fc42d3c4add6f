"""Strategies for the hidden checks, and the small problems that public checks share."""

import numpy as np
from hypothesis import strategies as st

from mlgrade_assignments.common import Arguments, floats, matrices, vectors, with_ones

NO_ONES = floats([2, -1], [0.5, 1.5]), floats(0, 1)


@st.composite
def labelled(draw: st.DrawFn) -> tuple[np.ndarray, np.ndarray]:
    """Rows of both classes, usually with a column of ones."""
    rows, columns = draw(st.integers(3, 8)), draw(st.integers(2, 4))
    X = draw(matrices(rows, columns, -2, 2, intercept=draw(st.integers(0, 3)) > 0))
    others = draw(st.lists(st.integers(0, 1), min_size=rows - 2, max_size=rows - 2))
    return X, floats(*draw(st.permutations([0, 1, *others])))


@st.composite
def models(draw: st.DrawFn) -> Arguments:
    X, y = draw(labelled())
    return X, y, draw(vectors(X.shape[1], -1.5, 1.5))


@st.composite
def saturated_models(draw: st.DrawFn) -> Arguments:
    """Each label meets a huge score of each sign, and one row has an ordinary score.

    The size comes from θ and not from X, which would magnify a sigmoid's harmless rounding.
    """
    sizes = [draw(st.floats(*span)) for span in ((0.2, 2), (3, 3.9), (3, 3.9), (0.2, 3.9))]
    first, second = draw(st.permutations([-1, 1]))
    badly_wrong = [(sizes[0] * first, first < 0), (sizes[1] * second, second < 0)]
    well_right = [(sizes[2] * first, first > 0), (sizes[3] * second, second > 0)]
    ordinary = 0, draw(st.booleans())
    x, y = floats(*draw(st.permutations([*badly_wrong, *well_right, ordinary]))).T
    theta = floats(draw(st.floats(-2, 2)), draw(st.integers(250, 255)))
    return with_ones(x), y.copy(), theta


def many_rows(seed: int) -> Arguments:
    """So many rows that the product of their probabilities underflows."""
    rng = np.random.RandomState(seed)
    X = with_ones(rng.uniform(-2, 2, 1200).round(1))
    return X, rng.randint(0, 2, 1200).astype(float), floats(0.4, -1.3)


@st.composite
def thresholded(draw: st.DrawFn) -> Arguments:
    """The threshold lies between two rows' scores, well clear of both."""
    rows, columns = draw(st.integers(5, 9)), draw(st.integers(1, 4))
    while True:
        X = draw(matrices(rows, columns, intercept=columns > 1 and draw(st.booleans())))
        theta = draw(vectors(columns))
        below = draw(st.integers(0, rows - 2))
        low, high = np.sort(X @ theta)[below : below + 2]
        if high - low > 0.05:
            return theta, X, round(float(low + high) / 2, 2)


def scores() -> st.SearchStrategy[Arguments]:
    return st.tuples(st.integers(2, 7).flatmap(lambda length: vectors(length, -8, 8)))


@st.composite
def training_runs(draw: st.DrawFn, fewest_steps: int, most_steps: int) -> Arguments:
    """The steps are too short to overshoot, so rounding errors do not grow."""
    X, y = draw(labelled())
    return X, y, draw(st.floats(0.01, 0.15)), draw(st.integers(fewest_steps, most_steps))

"""Problems for the checks on descent. Step sizes keep every run stable, yet far from converged."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from mlgrade import Code
from mlgrade_assignments.common import Arguments, floats, generator, matrices, seeds, vectors
from mlgrade_reference import descent_trace

LINE_X = floats([1, 0], [1, 1], [1, 2])
LINE_Y = floats(1, 2, 4.5)
SQUARE_X = floats([0.5, -1, 2], [1.5, 0.3, 0], [-1, 2, 0.7])
SQUARE_Y = floats(1.2, -0.4, 2)


def evaluate(code: Any) -> Any:
    """What one of our own `Code` arguments stands for."""
    return eval(code.source, {"np": np})


def _two_figures(value: float) -> float:
    return float(f"{value:.2g}")


@st.composite
def _data(draw: st.DrawFn, fewest: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    m, n = draw(st.integers(fewest, most)), draw(st.integers(2, 4))
    random = np.random.RandomState(draw(seeds))
    X = random.uniform(-2, 2, (m, n)).round(2)
    if draw(st.booleans()):
        X[:, 0] = 1
    return X, random.uniform(-4, 4, m).round(2)


@st.composite
def gradient_problems(draw: st.DrawFn, fewest: int, most: int) -> Arguments:
    X, y = draw(_data(fewest, most))
    return X, y, draw(vectors(X.shape[1]))


@st.composite
def stage_edges(draw: st.DrawFn, *, last: bool) -> tuple[int, int]:
    """The first or the last step of one of the schedule's stages."""
    period, stages = draw(st.integers(1, 12)), draw(st.integers(1, 7))
    return period * (2**stages - 1) - last, period


late_steps = st.tuples(st.integers(20_000, 100_000), st.sampled_from([1, 2, 7, 50, 300]))


@st.composite
def _schedules(draw: st.DrawFn, largest: float) -> Code:
    """A step size that changes at every step, and never exceeds `largest`."""
    size = _two_figures(largest * draw(st.floats(0.5, 0.95)))
    shape = draw(st.sampled_from(["/ (1 + t)", "/ (1 + t) ** 0.5", "* 0.9**t", "/ (1 + t % 3)"]))
    return Code(f"lambda t: {size} {shape}")


@st.composite
def _bowls(draw: st.DrawFn, n: int) -> Code:
    """The gradient of a convex function whose coordinates interact, with curvature under 5."""
    tilt = draw(matrices(n, n, -0.15, 0.15))
    curvature = (tilt + tilt.T + np.diag(draw(vectors(n, 1.2, 2.5)))).round(2).tolist()
    bend = draw(st.sampled_from(["", " + np.tanh(u)"]))
    return Code(f"lambda u: np.dot({curvature}, u) - {draw(vectors(n)).tolist()}{bend}")


@st.composite
def full_descents(draw: st.DrawFn) -> Arguments:
    """Descents that use all their steps."""
    n = draw(st.integers(1, 4))
    steps, tolerance = draw(st.integers(2, 9)), draw(st.sampled_from([0.0, 1e-9]))
    return draw(_bowls(n)), draw(vectors(n)), draw(_schedules(0.25)), steps, tolerance


@st.composite
def stopped_descents(draw: st.DrawFn, slack: float) -> Arguments:
    """Descents whose tolerance is `slack` times the gradient's length at some step."""
    n = draw(st.integers(2, 4))
    gradient, start = draw(_bowls(n)), draw(vectors(n))
    step_size = Code(f"lambda i: {draw(st.floats(0.08, 0.2))}")
    trace = descent_trace(
        evaluate(gradient), start, evaluate(step_size), draw(st.integers(2, 9)), 0
    )
    length = np.linalg.norm(evaluate(gradient)(trace[-1]))
    return gradient, start, step_size, 50, float(f"{slack * length:.3g}")


@st.composite
def batch_runs(draw: st.DrawFn, rows: tuple[int, int], steps: tuple[int, int]) -> Arguments:
    X, y = draw(_data(*rows))
    count = draw(st.integers(*steps))
    # A long run takes short steps, so that its last update still shows in the result.
    alpha = draw(st.floats(0.4, 1.2)) * min(1, 3 / count) / np.linalg.norm(X, 2) ** 2
    return X, y, _two_figures(alpha), count


@st.composite
def single_updates(draw: st.DrawFn, low: float, high: float, *, intercept: bool) -> Arguments:
    n = draw(st.integers(1 + intercept, 6))
    x = draw(matrices(1, n, intercept=intercept))[0]
    return draw(vectors(n)), x, draw(st.floats(-5, 5)), draw(st.floats(low, high))


@st.composite
def tiny_online_runs(draw: st.DrawFn) -> Arguments:
    """Few enough rows and steps to list every order."""
    X, y = draw(_data(2, 4))
    step_size = draw(_schedules(1 / np.max(np.sum(X**2, axis=1))))
    return X, y, step_size, draw(st.sampled_from([3, 5, 7])), generator(draw(st.integers(0, 99)))


def on_the_axes(rows: int, steps: int, seed: int) -> Arguments:
    """Row i moves only weight i, so the result reveals how often each row was drawn."""
    X = np.diag([1.0, 2.0, 0.5, 1.5, -1][:rows])
    y = floats(2, -1, 4.5, 3, -2.5)[:rows]
    return X, y, Code(f"lambda t: {_two_figures(1 / steps)}"), steps, generator(seed)


def on_the_record(seed: int) -> Arguments:
    """Update t sets bit t of −2¹⁵ log₂(1 − wᵢ) for its row i, so the result reveals the order."""
    return np.eye(6), np.ones(6), Code("lambda t: 1 - 0.5 ** (2.0**t / 2**15)"), 16, generator(seed)


def reseeded(X: np.ndarray, y: np.ndarray, chosen: list[int]) -> list[Arguments]:
    """One pass's worth of updates with each seed, and then with the first seed again."""
    step_size = Code("lambda t: 0.3 / (2 + t)")
    return [(X, y, step_size, len(y), generator(seed)) for seed in [*chosen, chosen[0]]]

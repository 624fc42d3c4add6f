"""Questions on least mean squares: descent for a linear model, in batch and on-line."""

from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, islice

import numpy as np
from numpy.random import Generator

from mlgrade import Call, Code, Examples, Generated, Mistake, Property, Question
from mlgrade_assignments.common import floats, generator, to_scale, with_ones
from mlgrade_reference import batch_lms, gradient_descent, lms_update, stochastic_lms

from .descent import Schedule
from .inputs import (
    LINE_X,
    LINE_Y,
    SQUARE_X,
    SQUARE_Y,
    batch_runs,
    on_the_axes,
    on_the_record,
    reseeded,
    single_updates,
    tiny_online_runs,
)
from .rules import (
    fair_shares,
    follows_the_seed,
    random_orders,
    some_order,
)

Online = Callable[[np.ndarray, np.ndarray, Schedule, int, Generator], np.ndarray]

_SOLVED = (
    "These are the least-squares weights, where descent would end up. Return the weights after "
    "exactly `steps` updates."
)


def _batch_by_loops(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> list[float]:
    rows, w = X.tolist(), [0.0] * X.shape[1]
    for _ in range(steps):
        errors = [
            target - sum(a * b for a, b in zip(w, x, strict=True))
            for x, target in zip(rows, y, strict=True)
        ]
        for x, error in zip(rows, errors, strict=True):
            w = [weight + alpha * error * value for weight, value in zip(w, x, strict=True)]
    return w


def _batch_in_place(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    w: np.ndarray = np.zeros_like(X[0])
    for _ in range(steps):
        w += alpha * ((y - X.dot(w))[:, None] * X).sum(axis=0)
    return w


def _weight_by_weight(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    w = np.zeros(X.shape[1])
    for j in list(range(len(w))) * steps:
        w[j] += alpha * (y - X @ w) @ X[:, j]
    return w


def _row_by_row(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    return _update_on_rows(list(range(len(y))) * steps, X, y, lambda t: alpha)


def _assigns_the_step(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        w = alpha * (y - X @ w) @ X
    return w


def _update_on_rows(
    rows: Iterable[int], X: np.ndarray, y: np.ndarray, step_size: Schedule
) -> np.ndarray:
    """On-line updates on these rows, in this order."""
    w = np.zeros(X.shape[1])
    for t, i in enumerate(rows):
        w -= (np.dot(X[i], w) - y[i]) * step_size(t) * X[i]
    return w


batch = Question(
    batch_lms,
    title="Batch least mean squares",
    points=3,
    prompt=r"""
        Put the gradient of the squared error into the descent step, and you have the *least mean
        squares* (LMS) or *Widrow-Hoff* rule:

        $$w \leftarrow w + \alpha \sum_{i=1}^m (y_i - w \cdot x_i)\, x_i.$$

        Each row pulls on the weights in proportion to its error. This is a *batch* method: it
        hears from every row before it moves.
    """,
    checks=[
        Examples(
            "no steps, one step and two",
            [
                Call(LINE_X, LINE_Y, 0.1, 1, expect=[0.75, 1.1]),
                (LINE_X, LINE_Y, 0.1, 2),
                (LINE_X, LINE_Y, 0.1, 0),
            ],
        ),
        Examples(
            "more steps, on other shapes",
            [(SQUARE_X, SQUARE_Y, 0.05, 12), (floats([2], [-1.5]), floats(1, 0.5), 0.02, 5)],
        ),
        Generated("a few steps", batch_runs(rows=(3, 9), steps=(2, 8)), count=5),
        Generated("many rows", batch_runs(rows=(120, 160), steps=(10, 30)), count=2),
        Examples(
            "exactly that many steps, however small or large they are",
            {
                "no steps": [(SQUARE_X, SQUARE_Y, 0.2, 0)],
                "one row": [(floats([1, -0.5, 2]), floats(1.5), 0.1, 3)],
                "steps that overshoot": [
                    (floats([1, 2], [1, -1], [1, 3]), floats(0.5, -1, 2), 0.2, 9)
                ],
                "very many tiny steps": [
                    (floats([1, 0.5], [1, -2], [1, 1.5]), floats(3, -1, 2.5), 1e-7, 1200)
                ],
                "very small targets": [to_scale(LINE_X, 1e-12 * LINE_Y, 0.05, 6)],
                "a run that diverges": [
                    (floats([1, 30], [1, -10], [1, 20]), floats(50, -15, 45), 0.01, 12)
                ],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda X, y, alpha, steps: batch_lms(X, y, alpha / len(y), steps),
            "You average the rows' contributions. This rule sums them.",
        ),
        Mistake(
            lambda X, y, alpha, steps: _batch_in_place(X, y, -alpha, steps),
            "Your steps go uphill, so one sign is wrong. Either subtract the gradient, whose error "
            "is prediction minus target, or add a sum whose error is target minus prediction.",
        ),
        Mistake(
            _weight_by_weight,
            "You change the weights one after another, so later ones see the new values of earlier "
            "ones. Work out the whole update from the old w.",
        ),
        Mistake(
            _row_by_row,
            "You change w after every row. A batch update sums over all the rows with the same w.",
        ),
        Mistake(_assigns_the_step, "You replace w with the step. The step should be added to w."),
        Mistake(
            lambda X, y, alpha, steps: batch_lms(X, y, alpha, max(steps - 1, 0)),
            "You make one update too few.",
        ),
        Mistake(lambda X, y, alpha, steps: np.linalg.lstsq(X, y, rcond=None)[0], _SOLVED),
        Mistake(
            lambda X, y, alpha, steps: np.linalg.lstsq(X, y, rcond=None)[0] * (steps > 0), _SOLVED
        ),
        Mistake(
            lambda X, y, alpha, steps: batch_lms(X, y, alpha / len(y), max(steps - 1, 0)),
            "You average the rows' contributions, which this rule sums, and you make one update "
            "too few.",
        ),
        Mistake(
            lambda X, y, alpha, steps: steps * alpha * y @ X,
            "Every one of your updates is the same as the first. The errors change with w, so "
            "work them out again each time.",
        ),
    ],
    alternatives=[
        _batch_by_loops,
        _batch_in_place,
        lambda X, y, alpha, steps: gradient_descent(
            lambda w: X.T @ X @ w - X.T @ y, np.zeros(X.shape[1]), lambda i: alpha, steps, 0
        ),
    ],
)


def _update_weight_by_weight(w: np.ndarray, x: np.ndarray, y: float, alpha: float) -> np.ndarray:
    w = w.copy()
    for j in range(len(w)):
        w[j] += alpha * (y - w @ x) * x[j]
    return w


update = Question(
    lms_update,
    title="Learn from one example",
    points=1,
    prompt=r"""
        With a million rows, a batch update reads them all to take a single step. An *on-line*
        update moves after just one, using only that example's term of the gradient:

        $$w \leftarrow w + \alpha\, (y - w \cdot x)\, x.$$
    """,
    checks=[
        Examples(
            "predictions that are too low and too high",
            [
                Call(floats(0.5, 1), floats(1, 2), 3.5, 0.1, expect=[0.6, 1.2]),
                (floats(0.2, 1.5, -0.7), floats(2, 1.2, -0.5), -1.0, 0.15),
            ],
        ),
        Examples(
            "zero weights, and a prediction that is already right",
            [
                (floats(0, 0, 0), floats(1, -2.5, 4), 1.5, 0.05),
                (floats(0.5, 1.5), floats(1, 2), 3.5, 0.3),
            ],
        ),
        Generated("rows that start with a 1", single_updates(0.05, 0.9, intercept=True), count=4),
        Generated("any rows", single_updates(0.05, 1.5, intercept=False), count=5),
        Generated("small steps", single_updates(0.0001, 0.005, intercept=False), count=3),
        Examples(
            "very small and very large errors",
            {
                "very small errors": [to_scale(floats(2e-12, -1.3e-12), floats(1, 2), 3e-12, 0.1)],
                "very large errors": [to_scale(floats(1500.1, -320), floats(1, 850), 2.4e5, 0.013)],
            },
            hidden=True,
            weight=1,
        ),
    ],
    mistakes=[
        Mistake(
            lambda w, x, y, alpha: w + alpha * (w @ x - y) * x,
            "Your step goes the wrong way, so one sign is wrong. Add it if your error is target "
            "minus prediction, and subtract it if your error is prediction minus target.",
        ),
        Mistake(
            lambda w, x, y, alpha: alpha * (y - w @ x) * x,
            "That is the step alone. Return the weights after taking it.",
        ),
        Mistake(
            lambda w, x, y, alpha: w + alpha * (y - w * x) * x,
            "You multiply w and x entry by entry, with no sum. The prediction w·x is one number.",
        ),
        Mistake(
            lambda w, x, y, alpha: w + alpha * (y - w @ x),
            "Every weight moves by the same amount. Each should move in proportion to its input.",
        ),
        Mistake(
            _update_weight_by_weight,
            "You work out the error afresh after changing each weight. Find it once, from the "
            "old w.",
        ),
    ],
    alternatives=[
        lambda w, x, y, alpha: [w[j] - alpha * x[j] * (sum(w * x) - y) for j in range(len(w))],
        lambda w, x, y, alpha: (np.eye(len(w)) - alpha * np.outer(x, x)) @ w + alpha * y * x,
    ],
)


def _with_row_order(order: Callable[[int, int, Generator], Iterable[int]]) -> Online:
    """On-line descent on the rows that `order(m, steps, rng)` gives."""
    return lambda X, y, step_size, steps, rng: _update_on_rows(
        order(len(y), steps, rng), X, y, step_size
    )


def _shuffled_passes(m: int, steps: int, rng: Generator) -> Iterator[int]:
    rows = list(range(m))
    for t in range(steps):
        if t % m == 0:
            rng.shuffle(rows)
        yield rows[t % m]


def _permuted_passes(m: int, steps: int, rng: Generator) -> np.ndarray:
    return np.concatenate([rng.permutation(m) for _ in range(steps // m + 1)])[:steps]


def _steps_in_batch(
    X: np.ndarray, y: np.ndarray, step_size: Schedule, steps: int, rng: Generator
) -> np.ndarray:
    return gradient_descent(lambda w: X.T @ (X @ w - y), np.zeros(X.shape[1]), step_size, steps, 0)


def _sized_by_row(
    X: np.ndarray, y: np.ndarray, step_size: Schedule, steps: int, rng: Generator
) -> np.ndarray:
    rows = rng.integers(len(y), size=steps)
    return _update_on_rows(rows, X, y, lambda t: step_size(int(rows[t])))


def _steps_as_passes(
    X: np.ndarray, y: np.ndarray, step_size: Schedule, steps: int, rng: Generator
) -> np.ndarray:
    m = len(y)
    return _update_on_rows(_permuted_passes(m, m * steps, rng), X, y, lambda t: step_size(t // m))


_SHRINKING = Code("lambda t: 0.1 / (t + 1)")
_EIGHT_X = with_ones([-2, -1.5, -0.5, 0.2, 0.5, 1, 1.4, 2])
_EIGHT_Y = floats(-1.3, 0.4, -0.2, 1.7, 0.9, 3.1, 2.2, 4.5)


def _shuffles_apart(
    X: np.ndarray, y: np.ndarray, step_size: Schedule, steps: int, rng: Generator
) -> np.ndarray:
    return _update_on_rows(
        np.arange(steps) % len(y), rng.permutation(X), rng.permutation(y), step_size
    )


# A fair method fails the public check on seeds only if every seed gives it the same order. At
# worst, for one shuffle, the chance is (1/8!)².
online = Question(
    stochastic_lms,
    title="Stochastic gradient descent",
    points=4,
    prompt=r"""
        Now repeat the on-line update, each time on a row $i$ chosen at random:

        $$w \leftarrow w + \alpha_t\, (y_i - w \cdot x_i)\, x_i, \qquad t = 0, 1, 2, \dots$$

        One such step may well go uphill, but on average it points the same way as the batch
        step, at a fraction of the cost. `rng` is a NumPy
        [`Generator`](https://numpy.org/doc/stable/reference/random/generator.html). The checks
        accept any fair way of using it, so your weights need not match anyone else's.
    """,
    checks=[
        Examples(
            "problems where the order cannot matter",
            [
                Call(floats([1, 2]), floats(3), _SHRINKING, 2, generator(0), expect=[0.375, 0.75]),
                (floats([1, -1.5], [1, -1.5]), floats(2, 2), _SHRINKING, 5, generator(0)),
                (floats([1, 0.5, 2]), floats(-1), _SHRINKING, 0, generator(0)),
                to_scale(floats([1, -2]), floats(3e-12), _SHRINKING, 4, generator(0)),
                # One update settles a row for good, so most updates meet an error of 0.
                (np.eye(4), floats(2, 0, -1.5, 0), Code("lambda t: 1.0"), 100, generator(0)),
            ],
        ),
        Examples(
            "every row gets its share of the updates",
            [on_the_axes(3, 200, seed=1), on_the_axes(2, 151, seed=2)],
            weight=2,
            accept=fair_shares,
        ),
        Property(
            "the seed decides the order",
            follows_the_seed,
            reseeded(_EIGHT_X, _EIGHT_Y, [1, 2, 3]),
            hidden=False,
            weight=2,
        ),
        Generated(
            "one row and one step size for each update",
            tiny_online_runs(),
            count=6,
            accept=some_order,
        ),
        Examples(
            "rows are equally likely over a long run",
            [on_the_axes(4, 3001, seed=11), on_the_axes(5, 403, seed=12)],
            hidden=True,
            accept=fair_shares,
        ),
        Property(
            "the order uses every row, has no pattern and follows the seed",
            random_orders,
            [on_the_record(seed) for seed in (21, 22, 23, 24, 25, 26, 21)],
            weight=4,
        ),
    ],
    mistakes=[
        Mistake(
            _with_row_order(lambda m, steps, rng: (t % m for t in range(steps))),
            "You take the rows in the order given. Let rng choose the order.",
        ),
        Mistake(
            _steps_in_batch,
            "Each of your updates sums over all the rows. An on-line update uses just one.",
        ),
        Mistake(
            _steps_as_passes,
            "You make `steps` whole passes through the data. It counts single-row updates.",
        ),
        Mistake(
            _with_row_order(lambda m, steps, rng: (int(rng.integers(m - 1)) for _ in range(steps))),
            "You never draw the last row. A generator's upper limit is already excluded.",
        ),
        Mistake(
            lambda X, y, step_size, steps, rng: stochastic_lms(
                X, y, lambda t: step_size(t + 1), steps, rng
            ),
            "Your first update uses step_size(1). Updates are numbered from 0.",
        ),
        Mistake(
            _sized_by_row,
            "You give step_size the number of the row. It needs the number of the update.",
        ),
        Mistake(
            _with_row_order(lambda m, steps, rng: (np.random.randint(m) for _ in range(steps))),
            "You draw from NumPy's global random state, so the seed of rng has no effect. Draw "
            "from rng.",
        ),
        Mistake(lambda X, y, step_size, steps, rng: np.linalg.lstsq(X, y, rcond=None)[0], _SOLVED),
        Mistake(
            lambda X, y, _, steps, rng: np.linalg.lstsq(X, y, rcond=None)[0] * (steps > 0), _SOLVED
        ),
        Mistake(
            _with_row_order(lambda m, steps, rng: rng.permutation(m)[:steps]),
            "You stop after one pass through the rows. `steps` can exceed their number, and rows "
            "are then used again.",
        ),
        Mistake(
            _with_row_order(lambda m, steps, rng: [int(rng.integers(m))] * steps),
            "You draw one row and use it for every update. Each update needs a choice of its own.",
        ),
        Mistake(
            _shuffles_apart,
            "You shuffle X and y separately, so rows lose their own targets. One order must serve "
            "for both.",
        ),
    ],
    alternatives=[
        _with_row_order(lambda m, steps, rng: (int(rng.integers(m)) for _ in range(steps))),
        _with_row_order(lambda m, steps, rng: (int(m * u) for u in rng.random(steps))),
        _with_row_order(_shuffled_passes),
        _with_row_order(_permuted_passes),
        _with_row_order(lambda m, steps, rng: islice(cycle(rng.permutation(m)), steps)),
    ],
)

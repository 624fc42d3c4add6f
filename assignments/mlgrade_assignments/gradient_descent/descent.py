"""Questions on descent in general: a gradient, a schedule, and the loop that uses them."""

from collections.abc import Callable
from itertools import count, islice
from math import floor, hypot, isqrt, log2

import numpy as np

from mlgrade import Call, Code, Examples, Generated, Mistake, Question
from mlgrade_assignments.common import floats, to_scale
from mlgrade_reference import gradient_descent, halving_step_size, squared_error_gradient

from .inputs import (
    LINE_X,
    LINE_Y,
    SQUARE_X,
    SQUARE_Y,
    full_descents,
    gradient_problems,
    late_steps,
    stage_edges,
    stopped_descents,
)

Gradient = Callable[[np.ndarray], np.ndarray]
Schedule = Callable[[int], float]
Descent = Callable[[Gradient, np.ndarray, Schedule, int, float], np.ndarray]


def _gradient_by_loops(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> list[float]:
    total = [0.0] * len(w)
    for x, target in zip(X, y, strict=True):
        error = sum(a * b for a, b in zip(w, x, strict=True)) - target
        total = [so_far + error * value for so_far, value in zip(total, x, strict=True)]
    return total


def _gradient_by_differences(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> list[float]:
    """Central differences are exact for a quadratic."""
    return [
        (np.sum((X @ (w + h) - y) ** 2) - np.sum((X @ (w - h) - y) ** 2)) / 4
        for h in np.eye(len(w))
    ]


gradient = Question(
    squared_error_gradient,
    title="Find the way uphill",
    points=2,
    prompt=r"""
        The gradient of a function is the vector of its partial derivatives, and it points in the
        direction of steepest increase. For a linear model, our cost and its derivatives are

        $$J(w) = \frac{1}{2} \sum_{i=1}^m (w \cdot x_i - y_i)^2, \qquad
        \frac{\partial J}{\partial w_j} = \sum_{i=1}^m (w \cdot x_i - y_i)\, x_{ij}.$$

        The $\frac{1}{2}$ is there to cancel the 2 that comes from differentiating the square.
    """,
    checks=[
        Examples(
            "a line through three points",
            [
                Call(LINE_X, LINE_Y, floats(1, 0.5), expect=[-3, -5.5]),
                (LINE_X, LINE_Y, floats(0, 0)),
            ],
        ),
        Examples(
            "a square X, one row and one column",
            [
                (SQUARE_X, SQUARE_Y, floats(0.3, -0.8, 1.1)),
                (floats([1, 2.5]), floats(3), floats(0.5, -0.3)),
                (floats([2], [-1.5]), floats(1, 0.5), floats(0.7)),
            ],
        ),
        Generated("few rows", gradient_problems(1, 4), count=5),
        Generated("more rows than weights", gradient_problems(5, 10), count=4),
        Generated("many rows", gradient_problems(120, 160), count=2),
        Examples(
            "very small and very large values",
            {
                "very small values": [
                    Call(1e-6 * LINE_X, 1e-6 * LINE_Y, floats(0.5, -1), atol=1e-20)
                ],
                "very large values": [
                    (
                        floats([1, 1200], [1, 3400], [1, 2100]),
                        floats(250, 610, 380),
                        floats(10, 0.05),
                    )
                ],
            },
            hidden=True,
            weight=1,
        ),
    ],
    mistakes=[
        Mistake(
            lambda X, y, w: X.T @ (y - X @ w),
            "Your vector points downhill. The gradient points uphill: its error is prediction "
            "minus target, with no minus sign in front.",
        ),
        Mistake(
            lambda X, y, w: X.T @ (X @ w - y) / len(y),
            "You divide by the number of rows. This cost is a sum, not a mean.",
        ),
        Mistake(
            lambda X, y, w: 2 * X.T @ (X @ w - y),
            "Your gradient is twice too large. The ½ in the cost cancels the 2 from the square.",
        ),
        Mistake(
            lambda X, y, w: np.sum((X @ w - y) ** 2) / 2,
            "That is the cost itself. Its gradient is a vector, with one entry for each weight.",
        ),
        Mistake(
            lambda X, y, w: X @ w - y,
            "Those are the errors, one for each row. Each has still to be multiplied by its row, "
            "and the products summed.",
        ),
        Mistake(
            lambda X, y, w: (X @ w - y)[:, None] * X,
            "You return each row's own gradient. The gradient of the cost is their sum.",
        ),
        Mistake(
            lambda X, y, w: ((X * w - y[:, None]) * X).sum(axis=0),
            "Your derivative for weight j uses only that weight's term of the prediction. A row's "
            "error needs the whole of w·x, and is the same for every j.",
        ),
        Mistake(
            lambda X, y, w: X.T @ (y - X @ w) / len(y),
            "Your vector points downhill, and is divided by the number of rows. The gradient "
            "points uphill, and this cost is a sum.",
        ),
    ],
    alternatives=[
        _gradient_by_loops,
        _gradient_by_differences,
        lambda X, y, w: (X.T @ X) @ w - X.T @ y,
    ],
)


def _size_by_listing(i: int, period: int) -> float:
    sizes = (2.0 ** -(stage + 1) for stage in count() for _ in range(period * 2**stage))
    return next(islice(sizes, i, None))


schedule = Question(
    halving_step_size,
    title="Steps that shrink slowly enough",
    points=2,
    prompt=r"""
        Steps that stay large can bounce round a minimum for ever, and steps that shrink too fast
        can stall before they reach it. The *Robbins-Monro conditions* on the step sizes $\alpha_i$
        steer between the two:

        $$\sum_{i=0}^\infty \alpha_i = \infty, \qquad \sum_{i=0}^\infty \alpha_i^2 < \infty.$$

        One sequence that meets them is $\alpha_i = 1/(i+1)$. Another works in stages, each with
        half the step size of the one before and twice its length. With $T$ for `period`, it is

        $$\underbrace{\tfrac12, \dots, \tfrac12}_{T},\;
        \underbrace{\tfrac14, \dots, \tfrac14}_{2T},\;
        \underbrace{\tfrac18, \dots, \tfrac18}_{4T},\; \dots$$
    """,
    atol=1e-12,
    checks=[
        Examples(
            "period 2",
            [Call(i, 2, expect=size) for i, size in [(0, 0.5), (1, 0.5), (2, 0.25), (5, 0.25)]],
        ),
        Examples("later stages and other periods", [(6, 2), (20, 3), (21, 3), (1000, 1)]),
        Generated("the first step of a stage", stage_edges(last=False), count=5),
        Generated("the last step of a stage", stage_edges(last=True), count=5),
        Generated("very late steps", late_steps, count=4),
        Examples(
            "very small sizes and very long periods",
            {
                "a step so late that its size is very small": [(600_000, 1)],
                "a very long period": [(70_000, 20_000)],
            },
            hidden=True,
            weight=1,
        ),
    ],
    mistakes=[
        Mistake(
            lambda i, period: 0.5 ** (i // period + 1),
            "You halve every `period` steps. Each stage should last twice as long as the last.",
        ),
        Mistake(
            lambda i, period: halving_step_size(max(i - 1, 0), period),
            "Your sizes change one step late. Steps count from 0, so step number `period` is "
            "already in the second stage.",
        ),
        Mistake(
            lambda i, period: halving_step_size(i + 1, period),
            "Your sizes change one step early. Steps 0 to `period` − 1 all have size ½.",
        ),
        Mistake(
            lambda i, period: 2 * halving_step_size(i, period),
            "Your schedule starts at 1. It should start at ½.",
        ),
        Mistake(
            lambda i, period: 0.5 ** (1 + (i // period).bit_length()),
            "Your stages end after T, 2T, 4T, … steps in all, for a period of T. Those should be "
            "their lengths, each counted from the end of the stage before.",
        ),
        Mistake(
            lambda i, period: max(halving_step_size(i, period), 0.125),
            "Your sizes stop shrinking at ⅛. The stages go on without end.",
        ),
        Mistake(
            lambda i, period: max(halving_step_size(i, period), 1 / 16),
            "Your sizes stop shrinking at 1/16. The stages go on without end, so they cannot be "
            "written out one by one.",
        ),
        Mistake(
            lambda i, period: 0.5 ** ((1 + isqrt(1 + 8 * (i // period))) // 2),
            "Your stages last T, 2T, 3T, … steps, for a period of T. Each should be twice as long "
            "as the one before.",
        ),
    ],
    alternatives=[
        _size_by_listing,
        lambda i, period: 0.5 ** (i // period + 1).bit_length(),
        lambda i, period: 1 / 2 ** (floor(log2(i / period + 1)) + 1),
    ],
)


def _stopping_when(is_flat: Callable[[np.ndarray, float], object]) -> Descent:
    def descend(
        gradient: Gradient, u: np.ndarray, step_size: Schedule, max_steps: int, tolerance: float
    ) -> np.ndarray:
        i = 0
        while i < max_steps and not is_flat(gradient(u), tolerance):
            u, i = u - step_size(i) * gradient(u), i + 1
        return u

    return descend


def _descend_by_entries(
    gradient: Gradient, start: np.ndarray, step_size: Schedule, max_steps: int, tolerance: float
) -> list[float]:
    u = list(start)
    for alpha in [step_size(i) for i in range(max_steps)]:
        slopes = gradient(np.array(u))
        if hypot(*slopes) >= tolerance:
            u = [value - alpha * slope for value, slope in zip(u, slopes, strict=True)]
    return u


def _descend_in_place(
    gradient: Gradient, start: np.ndarray, step_size: Schedule, max_steps: int, tolerance: float
) -> np.ndarray:
    u, slopes = np.array(start), gradient(start)
    for i in range(max_steps):
        if slopes @ slopes < tolerance**2:
            break
        u -= step_size(i) * slopes
        slopes = gradient(u)
    return u


def _tests_after_stepping(
    gradient: Gradient, u: np.ndarray, step_size: Schedule, max_steps: int, tolerance: float
) -> np.ndarray:
    for i in range(max_steps):
        slopes = gradient(u)
        u = u - step_size(i) * slopes
        if np.linalg.norm(slopes) < tolerance:
            break
    return u


def _never_tests_the_start(
    gradient: Gradient, u: np.ndarray, step_size: Schedule, max_steps: int, tolerance: float
) -> np.ndarray:
    for i in range(max_steps):
        u = u - step_size(i) * gradient(u)
        if np.linalg.norm(gradient(u)) < tolerance:
            break
    return u


_BOWL = Code("lambda u: 2 * u")
_VALLEY = Code("lambda u: np.array([2 * u[0] + u[1], u[0] + 3 * u[1] - 1])")
_QUARTER = Code("lambda i: 0.25")


def _tests_the_step(
    gradient: Gradient, u: np.ndarray, step_size: Schedule, max_steps: int, tolerance: float
) -> np.ndarray:
    for i in range(max_steps):
        step = step_size(i) * gradient(u)
        if step @ step < tolerance**2:
            break
        u = u - step
    return u


descend = Question(
    gradient_descent,
    title="Walk downhill",
    points=4,
    prompt=r"""
        Gradient descent needs to know nothing about a function $f$ except its gradient. From a
        starting point $u^0$, it steps the opposite way again and again:

        $$u^{i+1} = u^i - \alpha_i \, \nabla f(u^i).$$

        It stops when the ground is nearly flat, or when it has run out of steps. Two of your
        arguments are functions: `gradient(u)` gives $\nabla f(u)$, and `step_size(i)` gives
        $\alpha_i$.
    """,
    checks=[
        Examples(
            "a fixed number of steps",
            [
                Call(_BOWL, floats(4, -1), _QUARTER, 3, 0.0, expect=[0.5, -0.125]),
                (_VALLEY, floats(1.5, -2), Code("lambda i: 0.3 / (i + 1)"), 4, 0.0),
                (_VALLEY, floats(1.5, -2), _QUARTER, 0, 0.0),
            ],
        ),
        Examples(
            "it stops once the gradient is shorter than the tolerance",
            [
                (_BOWL, floats(-3, -4), _QUARTER, 20, 1.1),
                (_BOWL, floats(3, -4), _QUARTER, 20, 0.2),
                (_BOWL, floats(3, 4), _QUARTER, 20, 2.5),
                (_BOWL, floats(0.1, 0.2), _QUARTER, 20, 0.5),
            ],
        ),
        Generated("step sizes that change", full_descents(), count=4),
        Generated("a gradient just under the tolerance", stopped_descents(1.02), count=3, weight=1),
        Generated("a gradient just over the tolerance", stopped_descents(0.98), count=3, weight=1),
        Examples(
            "ties, no steps, overshooting and long runs",
            {
                "a gradient exactly as long as the tolerance": [
                    (Code("lambda u: u"), floats(-10, 0, 24), Code("lambda i: 0.5"), 9, 3.25)
                ],
                "a start that is already flat enough": [
                    (_VALLEY, floats(-0.21, 0.4), _QUARTER, 9, 0.1)
                ],
                "max_steps of 0": [(_BOWL, floats(2.5), _QUARTER, 0, 0.01)],
                "steps that overshoot": [(_VALLEY, floats(2, 1), Code("lambda i: 0.7"), 12, 1e-6)],
                "a very long run": [
                    (
                        Code("lambda u: u**3 / 1e7"),
                        floats(0.5, -2),
                        Code("lambda i: 2e3"),
                        1200,
                        0.0,
                    )
                ],
            },
            hidden=True,
        ),
        Examples(
            "tiny steps, tiny gradients and runs that diverge",
            {
                "very small steps": [(_BOWL, floats(3, -4), Code("lambda i: 1e-6"), 100, 0.001)],
                "very small gradients": [
                    to_scale(_BOWL, floats(3.1e-13, -4.3e-13), _QUARTER, 6, 0.0)
                ],
                "a very small tolerance": [to_scale(_BOWL, floats(3, 4), _QUARTER, 60, 1e-12)],
                "a run that diverges": [(_BOWL, floats(2, -1), Code("lambda i: 1.5"), 45, 0.01)],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda gradient, start, step_size, *limits: gradient_descent(
                gradient, start, lambda i: step_size(i + 1), *limits
            ),
            "Your first step uses step_size(1). Steps are numbered from 0.",
        ),
        Mistake(
            lambda gradient, start, step_size, *limits: gradient_descent(
                gradient, start, lambda i: step_size(0), *limits
            ),
            "You use the first step size for every step. Ask for a new one each time.",
        ),
        Mistake(
            lambda gradient, *others: gradient_descent(lambda u: -gradient(u), *others),
            "You are climbing. The gradient points uphill, so step the opposite way.",
        ),
        Mistake(
            _tests_after_stepping,
            "You take one more step after reaching a point whose gradient is short enough. Test "
            "before you step.",
        ),
        Mistake(
            _stopping_when(lambda slopes, tolerance: np.linalg.norm(slopes) <= tolerance),
            "You stop when the gradient's length equals the tolerance. It must be strictly less.",
        ),
        Mistake(
            _stopping_when(lambda slopes, tolerance: slopes @ slopes < tolerance),
            "You compare the gradient's squared length with the tolerance. Use the length itself.",
        ),
        Mistake(
            _stopping_when(lambda slopes, tolerance: np.all(slopes < tolerance)),
            "Your stopping test looks at the gradient's signed entries, so a steep negative slope "
            "passes for flat. Use the gradient's Euclidean length.",
        ),
        Mistake(
            _stopping_when(lambda slopes, tolerance: np.abs(slopes).max() < tolerance),
            "You stop when each entry of the gradient is small. Test the Euclidean length of the "
            "whole vector.",
        ),
        Mistake(
            _stopping_when(lambda slopes, tolerance: False),
            "You always use every step. Stop once the gradient is shorter than the tolerance.",
        ),
        Mistake(
            _never_tests_the_start,
            "You take a step even when the gradient at the start is already short enough. Test "
            "before each step, the first included.",
        ),
        Mistake(
            lambda gradient, start, *others: gradient_descent(
                lambda u: gradient(start), start, *others
            ),
            "You use the gradient at the start for every step. It changes as you move, so find it "
            "again at each new point.",
        ),
        Mistake(
            _tests_the_step,
            "You stop when the step is shorter than the tolerance. Test the gradient itself, "
            "before it is scaled by the step size.",
        ),
    ],
    alternatives=[
        _stopping_when(lambda slopes, tolerance: np.sqrt(np.sum(slopes**2)) < tolerance),
        _descend_by_entries,
        _descend_in_place,
    ],
    excused={"if not tolerance:": "It decides only whether to warn, which is not graded."},
)

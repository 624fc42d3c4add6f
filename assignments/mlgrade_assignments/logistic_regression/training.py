"""The question on training by gradient descent."""

from typing import Any

import numpy as np

from mlgrade import Call, Examples, Generated, Mistake, Question
from mlgrade_assignments.common import FOUR_ROWS, THREE_ROWS, floats, to_scale, with_ones
from mlgrade_reference import (
    cross_entropy,
    cross_entropy_gradient,
    fit_logistic,
)

from .inputs import (
    NO_ONES,
    training_runs,
)
from .losses import gradient_by_loops
from .scores import sigmoid_of_number


def climbs(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    theta = np.zeros(X.shape[1])
    for _ in range(steps):
        theta += alpha * X.T @ (1 / (1 + np.exp(-X @ theta)) - y)
    return theta


def row_by_row(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    theta = np.zeros(X.shape[1])
    for _ in range(steps):
        for row, label in zip(X, y, strict=True):
            theta -= alpha * (sigmoid_of_number(row @ theta) - label) * row
    return theta


def weight_by_weight(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    theta = np.zeros(X.shape[1])
    for _ in range(steps):
        for j, column in enumerate(X.T):
            theta[j] -= alpha * column @ (1 / (1 + np.exp(-X @ theta)) - y)
    return theta


def stops_early(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    theta = np.zeros(X.shape[1])
    for _ in range(steps):
        gradient = cross_entropy_gradient(X, y, theta)
        if np.linalg.norm(gradient) < 1e-6:
            break
        theta -= alpha * gradient
    return theta


def fit_with_lists(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> list[float]:
    theta = [0.0] * X.shape[1]
    for _ in range(steps):
        gradient = gradient_by_loops(X, y, np.array(theta))
        theta = [t - alpha * g for t, g in zip(theta, gradient, strict=True)]
    return theta


def fit_with_signed_labels(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    signed, theta = X * (2 * y - 1)[:, None], np.zeros(X.shape[1])
    for _ in range(steps):
        theta += alpha / (1 + np.exp(np.clip(signed @ theta, -30, 30))) @ signed
    return theta


def fit_by_row_weights(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> Any:
    """θ is always a weighted sum of the rows, so it is enough to track their weights."""
    weights = np.zeros(len(y))
    for _ in range(steps):
        weights += alpha * (y - 0.5 - np.tanh(X @ X.T @ weights / 2) / 2)
    return weights @ X


def steps_by_the_loss(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    theta = np.zeros(X.shape[1])
    for _ in range(steps):
        theta -= alpha * cross_entropy(X, y, theta)
    return theta


FIT_LOGISTIC = Question(
    fit_logistic,
    title="Training",
    points=4,
    prompt=r"""
        No formula gives the $\theta$ that minimises the cross entropy. The loss is convex, though,
        so gradient descent has no false minimum to fall into. Start from $\theta = 0$ and repeat

        $$\theta \leftarrow \theta - \alpha \, \nabla C(\theta),$$

        using all the rows at every step.
    """,
    checks=[
        Examples(
            "the first steps",
            [
                Call(*THREE_ROWS, 0.1, 1, expect=floats(-0.05, 0.125)),
                (*THREE_ROWS, 0.5, 2),
                (*FOUR_ROWS, 0.25, 0),
            ],
        ),
        Examples(
            "longer runs",
            [(*FOUR_ROWS, 0.2, 25), (floats([1, -1], [1, 1]), floats(0, 1), 15.0, 40)],
        ),
        Generated("a few steps on random data", training_runs(1, 6), count=4),
        Generated("many steps on random data", training_runs(15, 60), count=3),
        Examples(
            "no steps, one class, and no stopping early",
            {
                "no steps": [(*NO_ONES, 0.3, 0)],
                "one column and one class": [(floats([1.5], [-0.5], [1]), floats(1, 1, 1), 0.4, 3)],
                "a gradient that all but vanishes before the last step": [
                    (floats([1, -1.5, 0.5], [1, 1.5, -0.5]), floats(1, 0), 6.0, 60)
                ],
                "very many tiny steps": [
                    (floats([1, 0.5], [1, 2], [1, -1]), floats(1, 0, 1), 2e-7, 1100)
                ],
            },
            hidden=True,
        ),
        Examples(
            "steps that overshoot, and very small or large inputs",
            {
                "steps that overshoot": [
                    (floats([1, 0.5], [1, 2], [1, -1]), floats(1, 0, 0), 3.0, 5)
                ],
                "very large inputs": [
                    (floats([1, 400], [1, -250], [1, 90]), floats(1, 0, 0), 1e-5, 5)
                ],
                "very small inputs": [
                    to_scale(floats([2e-12, -1e-12], [5e-13, 3e-12]), floats(0, 1), 0.3, 4)
                ],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            climbs,
            "Your steps go uphill, so one sign is wrong. Subtract the gradient, and check that its "
            "error is σ(z) − y.",
        ),
        Mistake(
            lambda X, y, alpha, steps: fit_logistic(X, y, alpha / len(y), steps),
            "Your steps are n times too short, for n rows. The loss is a sum, not a mean.",
        ),
        Mistake(
            lambda X, y, alpha, steps: fit_logistic(X, y, alpha, steps + 1),
            "You take one step too many.",
        ),
        Mistake(
            lambda X, y, alpha, steps: fit_logistic(X, y, alpha, max(steps - 1, 0)),
            "You take one step too few.",
        ),
        Mistake(
            row_by_row,
            "You update θ after each row. A batch step adds up all the rows' gradients first.",
        ),
        Mistake(
            weight_by_weight,
            "You update the entries of θ one after another, so later ones see a changed θ. Find "
            "the whole gradient before you move.",
        ),
        Mistake(stops_early, "You stop once progress is slow. Take exactly `steps` steps."),
        Mistake(
            steps_by_the_loss,
            "All your weights move by the same amount. Do you step by the loss, which is one "
            "number? The step needs its gradient.",
        ),
        Mistake(
            lambda X, y, alpha, steps: fit_logistic(with_ones(X), y, alpha, steps),
            "You add a column of ones, and so return one weight too many. Use X as it is.",
        ),
        Mistake(
            lambda X, y, alpha, steps: fit_logistic(with_ones(X), y, alpha / len(y), steps),
            "You add a column of ones, and average the gradient over the rows. Use X as it is, "
            "and remember that the loss is a sum.",
        ),
        Mistake(
            lambda X, y, alpha, steps: steps * fit_logistic(X, y, alpha, 1),
            "Every one of your steps is the same as the first. The gradient changes with θ, so "
            "work it out again each time.",
        ),
    ],
    alternatives=[fit_with_lists, fit_with_signed_labels, fit_by_row_weights],
)

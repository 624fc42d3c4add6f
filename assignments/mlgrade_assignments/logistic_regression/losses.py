"""Questions on the two losses and their gradients."""

import math
from functools import partial
from typing import Any

import numpy as np

from mlgrade import Call, Example, Examples, Generated, Mistake, Question
from mlgrade_assignments.common import FOUR_ROWS, THREE_ROWS, floats
from mlgrade_reference import (
    cross_entropy,
    cross_entropy_gradient,
    mse_gradient,
    sigmoid,
    sigmoid_derivative,
)

from .inputs import (
    NO_ONES,
    many_rows,
    models,
    saturated_models,
)
from .rules import is_not_capped
from .scores import sigmoid_of_number

UPHILL = (
    "Your gradient has the opposite sign. An error written as y − σ(z) needs a minus sign in "
    "front, and one written as σ(z) − y needs none."
)

SEVERAL_INPUTS = Examples(
    "other shapes", [(*FOUR_ROWS, floats(0.5, -1, 0.75)), (*NO_ONES, floats(1.5, -0.5))]
)
ODD_SIZES = Examples(
    "one row, one column, one class and many rows",
    {
        "one row": [(floats([1, -1.5, 2]), floats(1), floats(0.5, 1, -0.25))],
        "one column with every label 0": [
            (floats([2], [-0.5], [1]), floats(0, 0, 0), floats(0.75))
        ],
        "every label 1": [
            (floats([1, 2, 0], [1, -1, 3], [1, 0.5, 1]), floats(1, 1, 1), floats(-0.5, 0.25, 1))
        ],
        "many rows": [many_rows(0)],
    },
    hidden=True,
)
# Up to a score of 15 even the naive formulae are accurate, so only caps and short cuts fail.
STRETCHED = {
    "rows classified rightly with fairly large scores": [
        (floats([1, 3.5], [1, -4], [1, 4.5]), floats(1, 0, 1), floats(0.25, 3))
    ],
    "rows classified wrongly with fairly large scores": [
        (floats([1, -3], [1, 4]), floats(1, 0), floats(-0.5, 3.5))
    ],
    "large inputs": [(floats([1, 60], [1, -45], [1, 80]), floats(0, 1, 0), floats(0.2, 0.01))],
}
CONFIDENT = Examples("scores of 10 to 15, and large inputs", STRETCHED, hidden=True, weight=1)
SATURATED = [
    (floats([1]), floats(0), floats(1000)),
    (floats([1, -2], [1, 0], [1, 1], [1, -1]), floats(1, 1, 1, 0), floats(0.5, 400)),
]


def mse_gradient_by_loops(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> list[float]:
    gradient = [0.0] * len(theta)
    for row, label in zip(X, y, strict=True):
        p = sigmoid_of_number(sum(row * theta))
        for j, x in enumerate(row):
            gradient[j] -= 2 * (label - p) * p * (1 - p) * x / len(y)
    return gradient


def mse_gradient_by_complex_steps(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> list[float]:
    nudged = theta + 1e-20j * np.eye(len(theta))
    return [np.mean((y - 1 / (1 + np.exp(-X @ point))) ** 2).imag / 1e-20 for point in nudged]


def sigmoid_twice(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> Any:
    p = sigmoid(X @ theta)
    return 2 / len(y) * X.T @ ((p - y) * sigmoid_derivative(p))


MSE_GRADIENT = Question(
    mse_gradient,
    title="A first try at a loss",
    points=3,
    prompt=r"""
        We need a loss to descend, and squared error has served well so far. With
        $z_i = \theta \cdot x_i$, it is

        $$C(\theta) = \frac{1}{n} \sum_{i=1}^n \bigl(y_i - \sigma(z_i)\bigr)^2.$$

        Find its gradient by the chain rule: $\theta_j$ changes $z_i$, which changes $\sigma(z_i)$,
        which changes the square. You can test any gradient by nudging one $\theta_j$ a little and
        seeing how much $C$ moves.
    """,
    checks=[
        Examples(
            "one input",
            [
                Call(floats([1, 2]), floats(1), floats(0, 0), expect=floats(-0.25, -0.5)),
                (*THREE_ROWS, floats(-0.5, 1)),
            ],
        ),
        SEVERAL_INPUTS,
        Example("confident rows", floats([1, 2], [1, -1]), floats(1, 1), floats(-1, -5)),
        Generated("random problems", models(), count=6),
        ODD_SIZES,
        Examples(
            "confident rows, and large inputs",
            {
                **STRETCHED,
                "rows classified wrongly with large scores": [
                    (floats([1, 9], [1, -30]), floats(0, 1), floats(0.5, 2.5))
                ],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda X, y, theta: mse_gradient(X, y, theta) / 2,
            "Your gradient is half the right one. Differentiating the square brings down a 2, and "
            "this loss has no ½ to cancel it.",
        ),
        Mistake(
            lambda X, y, theta: mse_gradient(X, y, theta) * len(y),
            "That is the gradient of the sum of squares. This loss is their mean.",
        ),
        Mistake(lambda X, y, theta: -mse_gradient(X, y, theta), UPHILL),
        Mistake(
            lambda X, y, theta: 2 / len(y) * cross_entropy_gradient(X, y, theta),
            "A link of the chain rule is missing: the slope of the sigmoid at each score.",
        ),
        Mistake(
            sigmoid_twice,
            "You take the sigmoid's slope at σ(z), which applies the sigmoid twice. Take it at "
            "the score z.",
        ),
        Mistake(
            lambda X, y, theta: mse_gradient(X, y, theta) * len(y) / len(theta),
            "You divide by the number of columns. The mean is over the rows.",
        ),
        Mistake(
            lambda X, y, theta: -mse_gradient(X, y, theta) * len(y),
            "Your gradient has the opposite sign, and is not divided by n. Look at the inner "
            "derivative of y − σ(z), and remember that this loss is a mean.",
        ),
    ],
    alternatives=[mse_gradient_by_loops, mse_gradient_by_complex_steps],
)


def from_probabilities(y: np.ndarray, of_one: np.ndarray, of_zero: np.ndarray) -> float:
    return float(-np.sum(y * np.log(of_one) + (1 - y) * np.log(of_zero)))


def clipped(margin: float, X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> float:
    p = np.clip(sigmoid(X @ theta), margin, 1 - margin)
    return from_probabilities(y, p, 1 - p)


def padded(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> float:
    p = sigmoid(X @ theta)
    return from_probabilities(y, p + 1e-15, 1 - p + 1e-15)


def cross_entropy_by_cases(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> float:
    total = 0.0
    for row, label in zip(X, y, strict=True):
        wrongness = -(row @ theta) if label else row @ theta
        total += wrongness if wrongness > 30 else math.log(1 + math.exp(wrongness))
    return total


def cross_entropy_by_where(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> Any:
    z = X @ theta
    return np.sum(np.where(z > 0, z + np.log1p(np.exp(-z)), np.log1p(np.exp(z))) - y * z)


def cross_entropy_by_size(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> Any:
    z = X @ theta
    return np.sum(np.maximum(z, 0) - y * z - np.log(sigmoid(np.clip(np.abs(z), 0, 30))))


CAPPED = (
    "You keep the probabilities away from 0 and 1, which caps what a confidently wrong row can "
    "add. Work from the score instead, so that no rounded probability goes into a log."
)
E_FOR_ONE = (
    "Your logs have e where they should have 1. `np.logaddexp(a, b)` is ln(e^a + e^b): it raises "
    "e to both of its arguments."
)

CROSS_ENTROPY = Question(
    cross_entropy,
    title="Cross entropy",
    points=4,
    prompt=r"""
        Every term of that gradient has a factor $\sigma'(z_i)$, which is nearly zero when the model
        is sure of itself, even if it is wrong. Likelihood leads to a better loss. The model gives
        label 1 the probability $\sigma(z_i)$, and label 0 the rest. For independent rows, minus the
        log of the probability of all the labels is the *cross entropy*:

        $$C(\theta) = -\sum_{i=1}^n \Bigl[ y_i \ln \sigma(z_i) +
        (1 - y_i) \ln \bigl(1 - \sigma(z_i)\bigr) \Bigr].$$

        Typed in as it stands, this fails for large scores: a computer rounds $\sigma(40)$ to 1, and
        then takes the log of 0. Simplify both logs on paper until they are in terms of $z_i$, and
        see what `np.logaddexp` offers.
    """,
    checks=[
        Examples(
            "one input",
            [
                Call(*THREE_ROWS, floats(0, 0), expect=3 * math.log(2)),
                (*THREE_ROWS, floats(-0.5, 1)),
            ],
        ),
        SEVERAL_INPUTS,
        Examples("confidently wrong rows", SATURATED, weight=2, accept=is_not_capped),
        Generated("random problems", models(), count=5),
        ODD_SIZES,
        CONFIDENT,
        Generated(
            "scores up to ±1000", saturated_models(), count=4, weight=4, accept=is_not_capped
        ),
    ],
    mistakes=[
        Mistake(
            lambda X, y, theta: from_probabilities(y, sigmoid(X @ theta), 1 - sigmoid(X @ theta)),
            "Ordinary scores work, but large ones do not. Does σ(z) round to 0 or 1, so that you "
            "take the log of 0? Rewrite the logs in terms of the score.",
        ),
        Mistake(
            lambda X, y, theta: np.sum(np.log(1 + np.exp(X @ theta)) - y * (X @ theta)),
            "Large positive scores give infinity. Does e^z overflow before you take its log?",
        ),
        Mistake(partial(clipped, 1e-15), CAPPED),
        Mistake(partial(clipped, 1e-12), CAPPED),
        Mistake(padded, CAPPED),
        Mistake(
            lambda X, y, theta: y @ np.logaddexp(0, -X @ theta),
            "Only your rows with label 1 count. Those with label 0 have a term too.",
        ),
        Mistake(
            lambda X, y, theta: cross_entropy(X, y, theta) / len(y),
            "That is the mean over the rows. This loss is their sum.",
        ),
        Mistake(
            lambda X, y, theta: -cross_entropy(X, y, theta),
            "That is the log-likelihood. The cross entropy is minus that, and is never negative.",
        ),
        Mistake(
            lambda X, y, theta: cross_entropy(X, y, theta) / math.log(10),
            "Your logs are to base 10. Use natural logs.",
        ),
        Mistake(
            lambda X, y, theta: cross_entropy(X, y, theta) / len(theta),
            "You divide by the number of columns. This loss is a plain sum over the rows.",
        ),
        Mistake(
            lambda X, y, theta: cross_entropy(X, 1 - y, theta),
            "You charge each row as if it had the other label. Check which term goes with y = 1, "
            "and the sign of z in each: a large positive score should cost that label little.",
        ),
        Mistake(
            lambda X, y, theta: cross_entropy(X, 1 - y, theta) / len(y),
            "You charge each row as if it had the other label, and take the mean where this loss "
            "is a sum. Check which term goes with y = 1, and the sign of z in each.",
        ),
        Mistake(lambda X, y, theta: np.logaddexp(1, (1 - 2 * y) * (X @ theta)).sum(), E_FOR_ONE),
        Mistake(
            lambda X, y, theta: np.sum(np.logaddexp(1, X @ theta) - y * (X @ theta)), E_FOR_ONE
        ),
        Mistake(
            lambda X, y, theta: np.sum((2 * y - 1) * np.logaddexp(0, -X @ theta) - (1 - y)),
            "You take ln(1 − σ(z)) to be 1 − ln σ(z). A log cannot be moved inside a difference, "
            "so simplify 1 − σ(z) first.",
        ),
        Mistake(
            lambda X, y, theta: np.logaddexp(0, -y * (X @ theta)).sum(),
            "Every row with label 0 costs you ln 2, whatever its score. Is your formula meant for "
            "labels of −1 and +1? Here they are 0 and 1.",
        ),
        Mistake(
            lambda X, y, theta: (
                from_probabilities(y, sigmoid(X @ theta), 1 - sigmoid(X @ theta)) / len(y)
            ),
            "You take the mean where this loss is a sum, and large scores fail too. Does σ(z) "
            "round to 0 or 1, so that you take the log of 0?",
        ),
    ],
    alternatives=[
        lambda X, y, theta: np.logaddexp(0, (1 - 2 * y) * (X @ theta)).sum(),
        cross_entropy_by_cases,
        cross_entropy_by_where,
        cross_entropy_by_size,
    ],
)


def uncancelled(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> Any:
    p = sigmoid(X @ theta)
    return -X.T @ ((y / p - (1 - y) / (1 - p)) * p * (1 - p))


def gradient_by_loops(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> list[float]:
    errors = [sigmoid_of_number(sum(row * theta)) - label for row, label in zip(X, y, strict=True)]
    return [sum(e * x for e, x in zip(errors, column, strict=True)) for column in X.T]


CROSS_ENTROPY_GRADIENT = Question(
    cross_entropy_gradient,
    title="Its gradient",
    points=3,
    prompt=r"""
        For one row with score $z$ and label $y$, the chain rule gives

        $$\frac{\partial C}{\partial \theta_j}
        = -\left[ \frac{y}{\sigma(z)} - \frac{1 - y}{1 - \sigma(z)} \right] \sigma'(z) \, x_j.$$

        Substitute for $\sigma'(z)$ and cancel all that you can. What is left is short, is safe at
        any score, and should remind you of linear regression. Then add up the rows.
    """,
    atol=1e-7,
    checks=[
        Examples(
            "one input",
            [
                Call(*THREE_ROWS, floats(0, 0), expect=floats(0.5, -1.25)),
                (*THREE_ROWS, floats(-0.5, 1)),
            ],
        ),
        SEVERAL_INPUTS,
        Examples("confidently wrong rows", SATURATED, weight=2),
        Generated("random problems", models(), count=5),
        ODD_SIZES,
        CONFIDENT,
        Generated("scores up to ±1000", saturated_models(), count=3, weight=4),
    ],
    mistakes=[
        Mistake(lambda X, y, theta: -cross_entropy_gradient(X, y, theta), UPHILL),
        Mistake(
            lambda X, y, theta: cross_entropy_gradient(X, y, theta) / len(y),
            "You average over the rows. This loss is a sum, and so is its gradient.",
        ),
        Mistake(
            lambda X, y, theta: X.T @ (X @ theta - y),
            "That is the gradient for linear regression. The prediction here is σ(z), not z.",
        ),
        Mistake(
            lambda X, y, theta: mse_gradient(X, y, theta) * len(y) / 2,
            "You still have a factor σ′(z). For this loss, it cancels against the logs' "
            "derivatives.",
        ),
        Mistake(
            uncancelled,
            "Large scores give NaN. Do you divide by σ(z) or 1 − σ(z), which round to 0? Cancel "
            "them on paper first.",
        ),
        Mistake(
            lambda X, y, theta: cross_entropy_gradient(X, y, theta) / len(theta),
            "You divide by the number of columns. This gradient is a plain sum over the rows.",
        ),
        Mistake(
            lambda X, y, theta: -cross_entropy_gradient(X, y, theta) / len(y),
            "Your gradient has the opposite sign, and is averaged over the rows. Check which way "
            "round your error is, and remember that this loss is a sum.",
        ),
    ],
    alternatives=[
        gradient_by_loops,
        lambda X, y, theta: (0.5 + np.tanh(X @ theta / 2) / 2 - y) @ X,
        lambda X, y, theta: X.T @ (1 / (1 + np.exp(-np.clip(X @ theta, -30, 30))) - y),
        lambda X, y, theta: (1 - 2 * y) / (1 + np.exp((2 * y - 1) * (X @ theta))) @ X,
    ],
)

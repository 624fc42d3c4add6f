"""The question on one step of penalised descent, made in place."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from mlgrade import Call, Examples, Generated, Mistake, Question
from mlgrade_assignments.common import FOUR_ROWS, THREE_ROWS, Arguments, floats, matrices, vectors
from mlgrade_reference import cross_entropy_gradient
from mlgrade_reference.capstone import ridge_step


@st.composite
def steps(draw: st.DrawFn) -> Arguments:
    rows, columns = draw(st.integers(2, 7)), draw(st.integers(2, 4))
    X = draw(matrices(rows, columns, -2, 2, intercept=True))
    y = floats(*draw(st.lists(st.integers(0, 1), min_size=rows, max_size=rows)))
    theta = draw(vectors(columns, -1.5, 1.5))
    return theta, X, y, draw(st.floats(0.05, 0.5)), draw(st.floats(0.2, 3))


def stepping(*, loss: Any = 1, penalty: Any = 2, penalises_intercept: bool = False) -> Any:
    """A step with other factors on its two terms, which may be functions of the number of rows."""
    first = 0 if penalises_intercept else 1

    def step(theta: np.ndarray, X: np.ndarray, y: np.ndarray, alpha: float, lam: float) -> None:
        on_loss, on_penalty = (f(len(y)) if callable(f) else f for f in (loss, penalty))
        gradient = on_loss * cross_entropy_gradient(X, y, theta)
        gradient[first:] += on_penalty * lam * theta[first:]
        theta -= alpha * gradient

    return step


def in_two_moves(theta: np.ndarray, X: np.ndarray, y: np.ndarray, alpha: float, lam: float) -> None:
    ridge_step(theta, X, y, alpha, 0)
    theta[1:] -= 2 * alpha * lam * theta[1:]


def by_loops(theta: np.ndarray, X: np.ndarray, y: np.ndarray, alpha: float, lam: float) -> None:
    errors = [1 / (1 + math.exp(-row @ theta)) - label for row, label in zip(X, y, strict=True)]
    for j, column in enumerate(X.T):
        theta[j] -= alpha * (column @ errors + (2 * lam * theta[j] if j else 0))


def by_decay(theta: np.ndarray, X: np.ndarray, y: np.ndarray, alpha: float, lam: float) -> Any:
    kept = np.r_[1, np.full(len(theta) - 1, 1 - 2 * alpha * lam)]
    theta[:] = kept * theta + alpha * (y - 0.5 - np.tanh(X @ theta / 2) / 2) @ X
    return theta


def weight_by_weight(
    theta: np.ndarray, X: np.ndarray, y: np.ndarray, alpha: float, lam: float
) -> None:
    for j in range(len(theta)):
        moved = theta.copy()
        ridge_step(moved, X, y, alpha, lam)
        theta[j] = moved[j]


def penalty_one_short(
    theta: np.ndarray, X: np.ndarray, y: np.ndarray, alpha: float, lam: float
) -> None:
    theta -= alpha * (cross_entropy_gradient(X, y, theta) + 2 * lam * theta[1:])


RIDGE_STEP = Question(
    ridge_step,
    title="A penalised step",
    points=4,
    prompt=r"""
        Add a ridge penalty to the cross entropy, and take one step downhill. This time change
        $\theta$ itself, as the optimisers of the large libraries do: `theta -= ...` changes the
        caller's array, where `theta = theta - ...` only makes a new one.
    """,
    changes=["theta"],
    checks=[
        Examples(
            "no penalty",
            [
                Call(floats(0, 0), *THREE_ROWS, 0.1, 0.0, expect=floats(-0.05, 0.125)),
                (floats(0.5, -1), *THREE_ROWS, 0.2, 0.0),
            ],
        ),
        Examples(
            "with a penalty",
            [(floats(0.5, -1), *THREE_ROWS, 0.2, 1.5), (floats(1, 0.5, -2), *FOUR_ROWS, 0.1, 0.5)],
        ),
        Generated("random steps", steps()),
        Examples(
            "an intercept alone, and a heavy penalty",
            {
                "an intercept alone": [
                    (floats(0.7), floats([1], [1], [1]), floats(1, 0, 0), 0.3, 2.0)
                ],
                "a heavy penalty": [(floats(-1, 2, 0.5), *FOUR_ROWS, 0.4, 25.0)],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(stepping(penalises_intercept=True), "You penalise the intercept θ₀ too."),
        Mistake(stepping(penalty=1), "The slope of λθ² is 2λθ. Your penalty has lost its 2."),
        Mistake(stepping(penalty=0), "Your step leaves out the penalty."),
        Mistake(stepping(penalty=-2), "Your penalty pushes the weights away from zero."),
        Mistake(stepping(loss=-1, penalty=-2), "Your step goes uphill. Subtract the gradient."),
        Mistake(
            stepping(loss=-1),
            "Your penalty is right, but your step climbs the cross entropy. Subtract its gradient, "
            "whose error is σ(θ·x) − y.",
        ),
        Mistake(stepping(loss=lambda n: 1 / n), "You average the cross entropy. Here it is a sum."),
        Mistake(
            in_two_moves,
            "You work out the penalty after θ has moved. Find the whole gradient first.",
        ),
        Mistake(
            stepping(penalises_intercept=True, penalty=1),
            "You penalise the intercept θ₀ too, and your penalty has lost the 2 from the slope of "
            "λθ².",
        ),
        Mistake(
            weight_by_weight,
            "You change the weights one after another, so later ones see a changed θ. Find the "
            "whole gradient first.",
        ),
        Mistake(
            penalty_one_short,
            "Your penalty's gradient has one entry fewer than θ, so the two do not line up. The "
            "intercept pays nothing, but still needs its place.",
        ),
    ],
    alternatives=[by_loops, by_decay],
)

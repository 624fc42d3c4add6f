"""The perceptron: its predictions, its two losses and its learning rule. Labels are −1 and +1."""

import numpy as np

from . import _checks as check
from ._checks import checked


@checked(w=check.weights, X=check.matrix_or_row)
def perceptron_predict(w: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return the label of each row x of X: +1 where w·x > 0, and otherwise −1.

    A row exactly on the boundary, with w·x = 0, gets −1. w has shape (n,), X has shape
    (m, n) and the result has shape (m,). Any column of ones is already in X.
    """
    return np.where(X @ w > 0, 1, -1)


@checked(w=check.weights, X=check.matrix_or_empty, y=check.sign_labels)
def zero_one_loss(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> int:
    """Return the number of rows whose predicted label differs from y.

    This is a count, not a fraction. The prediction for a row x is +1 where w·x > 0,
    and otherwise −1. w has shape (n,) and X has shape (m, n). y has shape (m,) and
    holds −1 or +1.
    """
    return int(np.sum(perceptron_predict(w, X) != y))


@checked(w=check.weights, X=check.matrix_or_empty, y=check.sign_labels)
def perceptron_criterion(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    """Return the perceptron criterion, one number:

        J(w) = −Σ yᵢ (w·xᵢ), summed over the rows with yᵢ (w·xᵢ) ≤ 0

    It is 0 if there is no such row. w has shape (n,) and X has shape (m, n). y has
    shape (m,) and holds −1 or +1.
    """
    margins = y * (X @ w)
    return float(np.sum(np.maximum(-margins, 0)))


@checked(w=check.weights, x=check.row, y=check.sign_label, alpha=check.non_negative)
def perceptron_update(w: np.ndarray, x: np.ndarray, y: float, alpha: float) -> np.ndarray:
    """Return the weights after one update on the single example (x, y):

        w + α y x

    Always update: it is the caller who decides whether the example is misclassified.
    w, x and the result have shape (n,). y is −1 or +1, and α is alpha.

    Return a new array, and leave the arguments unchanged.
    """
    updated: np.ndarray = w + alpha * (y * x)
    return updated


def _misclassified(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Mark the rows that are not strictly on their own side of the boundary."""
    wrong: np.ndarray = y * (X @ w) <= 0
    return wrong


@checked(X=check.matrix, y=check.sign_labels, alpha=check.positive, max_updates=check.count)
def train_perceptron(
    X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int
) -> tuple[np.ndarray, bool]:
    """Run the perceptron learning rule, and return (w, converged).

    Start from w = 0. Row i counts as misclassified when yᵢ (w·xᵢ) ≤ 0, so at first every
    row does. While there is such a row, choose any one of them and set

        w ← w + α yᵢ xᵢ

    Stop once none is left, or after max_updates updates. max_updates counts single-row
    updates, not passes through the data, and may be 0.

    converged is judged after the last update: it is True exactly when the returned w
    leaves no row misclassified. The data may not be separable.

    X has shape (m, n), with any column of ones already in it, and w has shape (n,).
    y has shape (m,) and holds −1 or +1. α is alpha, and is positive.
    """
    w = np.zeros(X.shape[1])
    for _ in range(max_updates):
        wrong = _misclassified(w, X, y)
        if not wrong.any():
            return w, True
        first = np.argmax(wrong)
        w = perceptron_update(w, X[first], y[first], alpha)
    return w, not _misclassified(w, X, y).any()


@checked()
def and_weights() -> np.ndarray:
    """Return weights w, of shape (3,), with which a perceptron computes AND.

    The rows are x = (1, x₁, x₂), where x₁ and x₂ are each 0 or 1. The prediction must be
    +1 (w·x > 0) when both are 1, and −1 (w·x ≤ 0) for the other three rows. Any weights
    that do this are correct.
    """
    return np.array([-1.5, 1.0, 1.0])

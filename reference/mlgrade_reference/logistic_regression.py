"""From a thresholded line to logistic regression, under two losses. Labels are 0 and 1."""

import numpy as np

from . import _checks as check
from ._checks import checked


@checked(theta=check.weights, X=check.matrix_or_row, threshold=check.number)
def threshold_classifier(theta: np.ndarray, X: np.ndarray, threshold: float) -> np.ndarray:
    """Return the label of each row x of X: 1 where θ·x > threshold, and otherwise 0.

    A row exactly at the threshold gets 0. θ is theta, with shape (k,). X has shape (n, k),
    with any column of ones already in it, and the result has shape (n,).
    """
    return np.where(X @ theta > threshold, 1, 0)


@checked(z=check.any_shape)
def sigmoid(z: np.ndarray | float) -> np.ndarray:
    """Return the sigmoid of each entry of z:

        σ(z) = 1 / (1 + e^(−z))

    z is an array of any shape, or a single number, and the result has the same shape.
    It must be right, and never NaN, for |z| up to 1000. An overflow warning does no harm.
    """
    # logaddexp(0, −z) is ln(1 + e^(−z)), worked out without overflow.
    values: np.ndarray = np.exp(-np.logaddexp(0, -z))
    return values


@checked(z=check.any_shape)
def sigmoid_derivative(z: np.ndarray | float) -> np.ndarray:
    """Return the slope of the sigmoid σ at each entry of z:

        σ′(z) = σ(z) (1 − σ(z))

    z is an array of any shape, or a single number, and the result has the same shape.
    It must be right, and never NaN, for |z| up to 1000. An overflow warning does no harm.
    """
    # σ(−z) equals 1 − σ(z), and keeps its digits when σ(z) is close to 1.
    slopes: np.ndarray = sigmoid(z) * sigmoid(-z)
    return slopes


@checked(X=check.matrix, y=check.binary_labels, theta=check.weights)
def mse_gradient(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Return the gradient, with respect to θ, of the mean squared error

        C(θ) = (1/n) Σ (yᵢ − σ(θ·xᵢ))²

    σ is the sigmoid, and there is no factor of ½. X has shape (n, k). y has shape (n,)
    and holds 0 or 1. θ is theta; it and the result have shape (k,).
    """
    z = X @ theta
    gradient: np.ndarray = 2 / len(y) * (X.T @ ((sigmoid(z) - y) * sigmoid_derivative(z)))
    return gradient


@checked(X=check.matrix_or_empty, y=check.binary_labels, theta=check.weights)
def cross_entropy(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> float:
    """Return the cross entropy, one number:

        C(θ) = −Σ [yᵢ ln σ(zᵢ) + (1 − yᵢ) ln(1 − σ(zᵢ))],  where zᵢ = θ·xᵢ

    This is a sum over the rows, not a mean. σ is the sigmoid, and logs are natural.
    It must be right for scores zᵢ up to ±1000, where σ(zᵢ) rounds to 0 or 1: a row with
    label 0 and score 1000 adds 1000, so clipping the probabilities will not do.

    X has shape (n, k). y has shape (n,) and holds 0 or 1. θ is theta, with shape (k,).
    """
    z = X @ theta
    # −ln σ(z) = ln(1 + e^(−z)) and −ln(1 − σ(z)) = ln(1 + e^z), which logaddexp keeps finite.
    return float(y @ np.logaddexp(0, -z) + (1 - y) @ np.logaddexp(0, z))


@checked(X=check.matrix_or_empty, y=check.binary_labels, theta=check.weights)
def cross_entropy_gradient(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Return the gradient, with respect to θ, of the cross entropy

        C(θ) = −Σ [yᵢ ln σ(zᵢ) + (1 − yᵢ) ln(1 − σ(zᵢ))],  where zᵢ = θ·xᵢ

    C is a sum over the rows, not a mean, and σ is the sigmoid. The gradient must be right
    for scores zᵢ up to ±1000.

    X has shape (n, k). y has shape (n,) and holds 0 or 1. θ is theta; it and the result
    have shape (k,).
    """
    gradient: np.ndarray = X.T @ (sigmoid(X @ theta) - y)
    return gradient


@checked(X=check.matrix, y=check.binary_labels, alpha=check.non_negative, steps=check.count)
def fit_logistic(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    """Return θ after exactly `steps` steps of batch gradient descent on the cross entropy.

    Start from θ = 0. Each step is

        θ ← θ − α ∇C(θ)

    where α is alpha, and C is the cross entropy summed (not averaged) over all the rows.
    Never stop early. steps may be 0.

    X has shape (n, k), with any column of ones already in it. y has shape (n,) and holds
    0 or 1. The result has shape (k,).
    """
    theta = np.zeros(X.shape[1])
    for _ in range(steps):
        theta = theta - alpha * cross_entropy_gradient(X, y, theta)
    return theta


@checked(theta=check.weights, X=check.matrix_or_row)
def class_probabilities(theta: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return shape (n, 2): column c holds P(y = c | x) for each row x of X.

    P(y = 1 | x) is σ(θ·x), and P(y = 0 | x) is the rest. θ is theta, with shape (k,), and
    X has shape (n, k).
    """
    z = X @ theta
    return np.stack([sigmoid(-z), sigmoid(z)], axis=-1)


@checked(X=check.matrix_or_empty, y=check.binary_labels, theta=check.weights)
def logistic_log_likelihood(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> float:
    """Return Σ ln P(yᵢ | xᵢ), which is minus the cross entropy, with shapes as in cross_entropy."""
    return -cross_entropy(X, y, theta)


@checked(X=check.matrix, y=check.binary_labels, theta=check.weights)
def logistic_mse(X: np.ndarray, y: np.ndarray, theta: np.ndarray) -> float:
    """Return (1/n) Σ (yᵢ − σ(θ·xᵢ))², with shapes as in mse_gradient."""
    return float(np.mean((y - sigmoid(X @ theta)) ** 2))


@checked(X=check.matrix, y=check.binary_labels, alpha=check.non_negative, steps=check.count)
def fit_logistic_mse(X: np.ndarray, y: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    """Return θ after exactly `steps` batch steps of size alpha on logistic_mse, from θ = 0.

    Shapes are as in fit_logistic. This loss is a mean and that one is a sum, so the same
    alpha is a smaller step here. To start elsewhere, pass mse_gradient to gradient_descent.
    """
    theta = np.zeros(X.shape[1])
    for _ in range(steps):
        theta = theta - alpha * mse_gradient(X, y, theta)
    return theta

"""Bayes' theorem over finitely many hypotheses, and the likelihood of a linear model."""

import numpy as np

from . import _checks as check
from ._checks import checked


@checked(check.data_is_possible, prior=check.per_hypothesis, likelihood=check.per_hypothesis)
def posterior(prior: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    """Return the probability of each of k hypotheses h, given the data D:

        P(h | D) = P(D | h) P(h) / P(D),  where P(D) = Σ P(D | h) P(h) over all h

    prior holds P(h) and sums to 1. likelihood holds P(D | h) and need not sum to 1.
    Both have shape (k,), as does the result. Their entries may be zero or very small,
    but are never negative, and you may assume that P(D) > 0.
    """
    joint = prior * likelihood
    probabilities: np.ndarray = joint / joint.sum()
    return probabilities


@checked(check.data_is_possible, prior=check.per_hypothesis, likelihood=check.per_hypothesis)
def map_hypothesis(prior: np.ndarray, likelihood: np.ndarray) -> int:
    """Return the index of the maximum a posteriori hypothesis: the largest P(h | D).

    prior holds P(h) and sums to 1, and likelihood holds P(D | h). Both have shape (k,)
    and no negative entry, and you may assume that P(D) > 0. Indices count from 0.
    If several hypotheses tie, return the lowest index.
    """
    return int(np.argmax(prior * likelihood))


@checked(likelihood=check.per_hypothesis)
def ml_hypothesis(likelihood: np.ndarray) -> int:
    """Return the index of the maximum likelihood hypothesis: the largest P(D | h).

    likelihood holds P(D | h), with shape (k,) and no negative entry. Indices count
    from 0. If several hypotheses tie, even at a likelihood of 0, return the lowest index.
    """
    return int(np.argmax(likelihood))


@checked(X=check.matrix_or_empty, y=check.per_row_or_empty, w=check.weights, sigma=check.positive)
def gaussian_log_likelihood(X: np.ndarray, y: np.ndarray, w: np.ndarray, sigma: float) -> float:
    """Return log L(w), one number, for targets yᵢ = w·xᵢ + independent Gaussian noise.

    The noise has mean 0 and standard deviation σ = sigma > 0, so

        L(w) = Π exp(−(yᵢ − w·xᵢ)² / (2σ²)) / √(2πσ²)

    Use the natural logarithm, and keep the constant terms. The result must stay finite
    and correct for thousands of rows, where L(w) itself is too small for a float.

    X has shape (m, n), y has shape (m,) and w has shape (n,).
    """
    residuals = y - X @ w
    log_densities = -np.log(sigma * np.sqrt(2 * np.pi)) - (residuals / sigma) ** 2 / 2
    return float(np.sum(log_densities))


@checked(X=check.matrix, y=check.per_row, w=check.weights)
def ml_sigma(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    """Return the noise standard deviation that maximises the Gaussian likelihood of w:

        σ = √((1/m) Σ (yᵢ − w·xᵢ)²)

    X has shape (m, n), y has shape (m,) and w has shape (n,). A perfect fit gives 0: its
    likelihood grows without bound as σ shrinks.
    """
    return float(np.sqrt(np.mean((y - X @ w) ** 2)))

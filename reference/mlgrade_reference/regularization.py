"""Derived features, penalised least squares, and straight lines through logarithms.

The intercept θ₀ comes first and is never penalised.
"""

import itertools
import math
import warnings

import numpy as np

from . import _checks as check
from ._checks import checked
from .descent import squared_error_cost

# Stands in for the length of a column of zeros, so that dividing by it is safe.
_SHORTEST_LENGTH = 1e-300
# A sweep moves the coefficients by less than their remaining error, so this is stricter
# than the 1e-10 that we aim for.
_SWEEP_TOLERANCE = 1e-12
_MAX_SWEEPS = 50_000


@checked(check.monomials_fit_in_memory, X=check.matrix, degree=check.count)
def polynomial_features(X: np.ndarray, degree: int) -> np.ndarray:
    """Return every monomial of the inputs whose total degree is at most `degree`.

    X has shape (n, k) with k ≥ 1, and holds the raw inputs, with no column of ones.
    degree is an integer, 0 or more. The result has n rows and one column for each
    monomial, each exactly once. The constant 1 comes first, and the other columns may
    come in any order.

    For inputs (a, b) and degree 2, the columns are 1, a, b, a², ab and b².
    """
    inputs = range(X.shape[1])
    columns = [
        np.prod(X[:, list(factors)], axis=1)
        for total_degree in range(degree + 1)
        for factors in itertools.combinations_with_replacement(inputs, total_degree)
    ]
    return np.column_stack(columns)


@checked(n_inputs=check.count, degree=check.count)
def count_features(n_inputs: int, degree: int) -> int:
    """Return how many monomials in n_inputs variables have total degree at most `degree`.

    The constant counts as one, so 2 inputs and degree 2 give 6. n_inputs is 1 or more,
    and degree is 0 or more. Return the exact count. It may be as large as 10¹², which is
    far too many monomials to list one by one.
    """
    return math.comb(n_inputs + degree, degree)


@checked(X=check.matrix, y=check.per_row, lam=check.non_negative)
def ridge(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """Return the coefficients θ = (θ₀, θ₁, …, θₖ) that minimise

        ½ Σᵢ (θ·xᵢ − yᵢ)² + λ (θ₁² + … + θₖ²)

    The ½ applies to the first sum only, and the intercept θ₀ is not penalised.
    λ is lam, which is 0 or more.

    X has shape (n, k + 1), and its first column is all ones. y has shape (n,) and the
    result has shape (k + 1,). Use the columns as they are, without standardising them.
    You may assume that they are linearly independent whenever lam is 0.
    If you iterate, bring every coefficient within 1e-6 of the minimiser.
    """
    # Each extra row adds 2λθⱼ² to the squared error, which turns this into plain least squares.
    penalty_rows = np.sqrt(2 * lam) * np.eye(X.shape[1])[1:]
    rows = np.vstack([X, penalty_rows])
    targets = np.concatenate([y, np.zeros(len(penalty_rows))])
    # Columns of very different sizes lose digits unless they are rescaled for the solver.
    lengths = np.linalg.norm(rows, axis=0).clip(_SHORTEST_LENGTH)
    scaled_theta, *_ = np.linalg.lstsq(rows / lengths, targets, rcond=None)
    theta: np.ndarray = scaled_theta / lengths
    return theta


@checked(z=check.any_shape, t=check.thresholds)
def soft_threshold(z: np.ndarray | float, t: float) -> np.ndarray:
    """Move each entry of z towards zero by t, stopping at zero:

        sign(z)·max(|z| − t, 0)

    z is an array of any shape, or a single number, and the result has the same shape.
    t is a number, 0 or more.

    Return a new array (or a number), and leave z unchanged.
    """
    shrunk: np.ndarray = np.sign(z) * np.maximum(np.abs(z) - t, 0)
    return shrunk


@checked(X=check.matrix, y=check.per_row, lam=check.non_negative)
def lasso(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """Return the coefficients θ = (θ₀, θ₁, …, θₖ) that minimise

        ½ Σᵢ (θ·xᵢ − yᵢ)² + λ (|θ₁| + … + |θₖ|)

    The intercept θ₀ is not penalised. λ is lam, which may be 0 but is never negative.
    Use any method that brings every coefficient within 1e-3 of the minimiser.

    X has shape (n, k + 1), and its first column is all ones. y has shape (n,) and the
    result has shape (k + 1,). The columns are not standardised: use them as they are.

    The checks' problems are small and well conditioned: at most 10 rows and 5 columns,
    with the eigenvalues of XᵀX between 1 and 80. The columns may still be correlated, and
    then a sweep moves θ by far less than its remaining error. So stopping at a change of
    1e-3 is too soon; a change of 1e-8, or 1000 sweeps, is enough.
    """
    # Coordinate descent: minimise exactly in one coefficient at a time, until none moves.
    theta = np.zeros(X.shape[1])
    curvature = np.sum(X**2, axis=0)
    for _ in range(_MAX_SWEEPS):
        previous = theta.copy()
        for j in np.flatnonzero(curvature):  # A column of zeros keeps a coefficient of zero.
            theta[j] = 0
            pull = X[:, j] @ (y - X @ theta)
            theta[j] = soft_threshold(pull, lam if j else 0) / curvature[j]
        if np.allclose(theta, previous, rtol=_SWEEP_TOLERANCE, atol=_SWEEP_TOLERANCE):
            return theta
    warnings.warn(
        f"coordinate descent had not converged after {_MAX_SWEEPS} sweeps; "
        "centre the columns, drop nearly dependent ones or raise the penalty",
        RuntimeWarning,
        stacklevel=3,
    )
    return theta


@checked(X=check.matrix, y=check.per_row, lam1=check.non_negative, lam2=check.non_negative)
def elastic_net(X: np.ndarray, y: np.ndarray, lam1: float, lam2: float) -> np.ndarray:
    """Return the coefficients θ = (θ₀, θ₁, …, θₖ) that minimise

        ½ Σᵢ (θ·xᵢ − yᵢ)² + λ₁ (|θ₁| + … + |θₖ|) + λ₂ (θ₁² + … + θₖ²)

    The intercept θ₀ is not penalised. λ₁ is lam1 and λ₂ is lam2; either or both may be
    0, but neither is negative. Use any method that brings every coefficient within 1e-3
    of the minimiser.

    X has shape (n, k + 1), and its first column is all ones. y has shape (n,) and the
    result has shape (k + 1,). The columns are not standardised: use them as they are.

    The checks' problems are small and well conditioned: at most 10 rows and 5 columns,
    with the eigenvalues of XᵀX between 1 and 80. The columns may still be correlated, and
    then a sweep moves θ by far less than its remaining error. So stopping at a change of
    1e-3 is too soon; a change of 1e-8, or 1000 sweeps, is enough.
    """
    # As in ridge, extra rows move the λ₂ penalty into the squared error. What is left is a LASSO.
    # Its first column is no longer all ones, which coordinate descent does not mind.
    penalty_rows = np.sqrt(2 * lam2) * np.eye(X.shape[1])[1:]
    targets = np.concatenate([y, np.zeros(len(penalty_rows))])
    return lasso(np.vstack([X, penalty_rows]), targets, lam1)


@checked(
    check.logs_exist,
    check.x_varies,
    x=check.per_row,
    y=check.per_row,
    log_x=check.flag,
    log_y=check.flag,
)
def fit_log_model(x: np.ndarray, y: np.ndarray, log_x: bool, log_y: bool) -> tuple[float, float]:
    """Return (θ₀, θ₁), the intercept and slope of the least-squares line v = θ₀ + θ₁u.

    u is ln x if log_x is true, and otherwise x. v is ln y if log_y is true, and
    otherwise y. Logs are natural. The squared error is measured in v, and the
    coefficients are returned as they are, without undoing any log.

    x and y have shape (n,). You may assume that x has at least two distinct values, and
    that a variable is positive whenever its log is asked for.
    """
    u = np.log(x) if log_x else x
    v = np.log(y) if log_y else y
    centred = u - u.mean()
    slope = (centred @ v) / (centred @ centred)
    return float(v.mean() - slope * u.mean()), float(slope)


@checked(check.logs_exist, theta=check.line, x=check.any_shape, log_x=check.flag, log_y=check.flag)
def predict_log_model(
    theta: tuple[float, float], x: np.ndarray, log_x: bool, log_y: bool
) -> np.ndarray:
    """Return the predictions at x of a line from fit_log_model, in the original units of y.

    With u = ln x if log_x, and otherwise x, that is exp(θ₀ + θ₁u) if log_y, and otherwise
    θ₀ + θ₁u. The result has the shape of x. If the noise in ln y is symmetric, undoing the
    log estimates the median of y, which is below its mean.
    """
    intercept, slope = theta
    v = intercept + slope * (np.log(x) if log_x else x)
    predictions: np.ndarray = np.exp(v) if log_y else v
    return predictions


@checked(
    X=check.matrix,
    y=check.per_row,
    theta=check.weights,
    lam1=check.non_negative,
    lam2=check.non_negative,
)
def elastic_net_objective(
    X: np.ndarray, y: np.ndarray, theta: np.ndarray, lam1: float, lam2: float
) -> float:
    """Return ½ SSE + Σ (λ₁|θⱼ| + λ₂θⱼ²) over j ≥ 1, with shapes as in elastic_net."""
    slopes = theta[1:]
    return squared_error_cost(X, y, theta) + float(np.sum(lam1 * np.abs(slopes) + lam2 * slopes**2))


@checked(X=check.matrix, y=check.per_row, theta=check.weights, lam=check.non_negative)
def ridge_objective(X: np.ndarray, y: np.ndarray, theta: np.ndarray, lam: float) -> float:
    """Return ½ SSE + λ Σ θⱼ² over j ≥ 1, with shapes as in ridge."""
    return elastic_net_objective(X, y, theta, 0, lam)


@checked(X=check.matrix, y=check.per_row, theta=check.weights, lam=check.non_negative)
def lasso_objective(X: np.ndarray, y: np.ndarray, theta: np.ndarray, lam: float) -> float:
    """Return ½ SSE + λ Σ |θⱼ| over j ≥ 1, with shapes as in lasso."""
    return elastic_net_objective(X, y, theta, lam, 0)

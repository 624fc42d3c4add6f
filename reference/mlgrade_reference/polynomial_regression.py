"""Polynomial fits by least squares, and the choice of their degree.

Coefficients run from the highest power down to the constant. If degrees tie, select_degree
returns the earliest, although students need not.
"""

import functools
from collections.abc import Callable

import numpy as np

from . import _checks as check
from ._checks import checked

# Stands in for the length of a column of zeros, so that dividing by it is safe.
_SHORTEST_LENGTH = 1e-300

_Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _shortest_if_not_unique(solve: _Solver) -> _Solver:
    """Extend a solver to dependent columns, which students are told that they need not handle."""

    @functools.wraps(solve)
    def wrapper(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        # Rank is judged on columns of equal length, or 1 would look like nothing beside x¹⁰.
        unit_columns = X / np.linalg.norm(X, axis=0).clip(_SHORTEST_LENGTH)
        if np.linalg.matrix_rank(unit_columns) == X.shape[1]:
            return solve(X, y)
        # Many w fit equally well, and lstsq picks the shortest.
        shortest: np.ndarray = np.linalg.lstsq(X, y, rcond=None)[0]
        return shortest

    return wrapper


@checked(check.powers_fit_in_memory, x=check.points, degree=check.count)
def design_matrix(x: np.ndarray, degree: int) -> np.ndarray:
    """Return the matrix of powers of x, highest power first.

    x has shape (n,), and degree is an integer, 0 or more. The result has shape
    (n, degree + 1), and its row i is

        xᵢ^degree, …, xᵢ², xᵢ, 1

    so the last column is all ones. With degree 0 that is the only column.
    """
    return np.vander(x, degree + 1)


@checked(X=check.matrix, y=check.per_row)
@_shortest_if_not_unique
def least_squares(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the weights w that minimise the squared error ‖Xw − y‖².

    X has shape (n, k), one example a row, and y has shape (n,). The result has
    shape (k,). Use X as it is given: add no column to it.

    You may assume that the columns of X are linearly independent, so that n ≥ k
    and there is exactly one answer.
    """
    # With X = QR, the normal equations XᵀXw = Xᵀy become Rw = Qᵀy, which loses fewer digits.
    Q, R = np.linalg.qr(X)
    return np.linalg.solve(R, Q.T @ y)


@checked(x=check.per_row, y=check.per_row, degree=check.count)
def fit_polynomial(x: np.ndarray, y: np.ndarray, degree: int) -> np.ndarray:
    """Return the polynomial p of the given degree that minimises Σ (p(xᵢ) − yᵢ)².

    x and y have shape (n,), and degree is an integer, 0 or more. The result holds
    the coefficients of p, shape (degree + 1,), highest power first and constant last.

    You may assume that x has at least degree + 1 distinct values.
    """
    return least_squares(design_matrix(x, degree), y)


@checked(w=check.coefficients, x=check.any_shape)
def predict_polynomial(w: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return the value of the polynomial with coefficients w at each point of x.

    w has shape (d + 1,) for some d ≥ 0, highest power first:

        p(x) = w[0]·x^d + w[1]·x^(d−1) + … + w[d]

    x has shape (n,), and so does the result.
    """
    values = np.zeros_like(x)
    for coefficient in w:
        values = values * x + coefficient
    return values


@checked(y_true=check.paired_values, y_pred=check.paired_values)
def mean_squared_error(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """Return the mean squared error, one number:

        MSE = (1/n) Σ (y_trueᵢ − y_predᵢ)²

    y_true and y_pred both have shape (n,), with n ≥ 1.
    """
    return float(np.mean((y_true - y_pred) ** 2))


@checked(check.a_point_can_be_left_out, x=check.per_row, y=check.per_row, degree=check.count)
def loocv_errors(x: np.ndarray, y: np.ndarray, degree: int) -> tuple[float, float]:
    """Return (training error, validation error) by leave-one-out cross-validation.

    x and y have shape (n,), and there are n folds. Fold i fits a least-squares
    polynomial of the given degree (0 or more) to every point except point i. Its
    training error is the mean squared error on those n − 1 points, and its
    validation error is the squared error on point i. Average each over the folds.

    x may repeat a value; a fold still leaves out only one point. You may assume
    that every fold keeps at least degree + 1 distinct values of x.
    """
    training, validation = [], []
    for i in range(len(x)):
        x_kept, y_kept = np.delete(x, i), np.delete(y, i)
        w = fit_polynomial(x_kept, y_kept, degree)
        training.append(mean_squared_error(y_kept, predict_polynomial(w, x_kept)))
        validation.append(mean_squared_error(y[[i]], predict_polynomial(w, x[[i]])))
    return float(np.mean(training)), float(np.mean(validation))


@checked(check.a_point_can_be_left_out, x=check.per_row, y=check.per_row, degrees=check.counts)
def select_degree(x: np.ndarray, y: np.ndarray, degrees: list[int]) -> int:
    """Return the member of degrees with the lowest leave-one-out validation error.

    x and y have shape (n,). degrees is a non-empty list of integers, each 0 or more,
    in any order. Return the degree itself, not its position.

    You may assume that one degree is strictly best, and that every fold keeps at least
    max(degrees) + 1 distinct values of x.
    """
    return min(degrees, key=lambda degree: loocv_errors(x, y, degree)[1])


@checked(
    check.held_out_rows_exist,
    n=check.count,
    n_validation=check.count,
    n_test=check.count,
    rng=check.generator,
)
def split_indices(
    n: int, n_validation: int, n_test: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Split the indices 0, …, n − 1 at random into (train, validation, test).

    Return three 1-D integer arrays, of lengths n − n_validation − n_test,
    n_validation and n_test. Every index appears in exactly one of them, in any order,
    and every such split is equally likely. n_validation and n_test may be 0, and
    their sum is at most n.

    Draw all randomness from rng, in any way you like, so that generators with the
    same seed give the same split.
    """
    shuffled = rng.permutation(n)
    validation, test, train = np.split(shuffled, [n_validation, n_validation + n_test])
    return train, validation, test

"""Cross-validation in full: fold by fold, degree by degree, and over repeated splits."""

from typing import NamedTuple

import numpy as np

from . import _checks as check
from ._checks import checked
from .polynomial_regression import (
    fit_polynomial,
    loocv_errors,
    mean_squared_error,
    predict_polynomial,
    split_indices,
)


class HoldoutResult(NamedTuple):
    """The chosen degree and its three mean squared errors, one entry for each repeat."""

    degrees: np.ndarray
    training_errors: np.ndarray
    validation_errors: np.ndarray
    test_errors: np.ndarray


def _errors(w: np.ndarray, x: np.ndarray, y: np.ndarray, *parts: np.ndarray) -> list[float]:
    return [mean_squared_error(y[part], predict_polynomial(w, x[part])) for part in parts]


@checked(check.a_point_can_be_left_out, x=check.per_row, y=check.per_row, degree=check.count)
def loocv_folds(x: np.ndarray, y: np.ndarray, degree: int) -> np.ndarray:
    """Return shape (n, 2): row i is (training MSE, validation error) with point i left out.

    x and y have shape (n,). The means of the two columns are loocv_errors(x, y, degree).
    """
    indices = np.arange(len(x))
    folds = []
    for i in indices:
        kept = indices != i
        folds.append(_errors(fit_polynomial(x[kept], y[kept], degree), x, y, kept, ~kept))
    return np.array(folds)


@checked(check.a_point_can_be_left_out, x=check.per_row, y=check.per_row, degrees=check.counts)
def loocv_table(x: np.ndarray, y: np.ndarray, degrees: list[int]) -> np.ndarray:
    """Return shape (len(degrees), 2): the (training, validation) errors of each degree in turn.

    x and y have shape (n,). A fold with more coefficients than distinct points uses the
    minimum-norm fit; other solvers give other validation errors there.
    """
    return np.array([loocv_errors(x, y, degree) for degree in degrees])


@checked(
    check.training_rows_remain,
    x=check.per_row,
    y=check.per_row,
    degrees=check.counts,
    n_validation=check.positive_count,
    n_test=check.positive_count,
    repeats=check.positive_count,
    rng=check.generator,
)
def repeated_holdout(
    x: np.ndarray,
    y: np.ndarray,
    degrees: list[int],
    n_validation: int,
    n_test: int,
    repeats: int,
    rng: np.random.Generator,
) -> HoldoutResult:
    """Evaluate polynomial regression on `repeats` random train/validation/test splits.

    Each repeat fits every degree to the training rows, keeps the one with the lowest
    validation error (the earliest, on a tie) and scores it on the test rows. The mean of
    test_errors estimates the true error, since those rows affected neither choice.

    x and y have shape (n,), and each array in the result has shape (repeats,).
    """
    chosen, errors = [], []
    for _ in range(repeats):
        train, validation, test = split_indices(len(x), n_validation, n_test, rng)
        fits = [fit_polynomial(x[train], y[train], degree) for degree in degrees]
        best = int(np.argmin([_errors(w, x, y, validation) for w in fits]))
        chosen.append(degrees[best])
        errors.append(_errors(fits[best], x, y, train, validation, test))
    return HoldoutResult(np.array(chosen), *np.transpose(errors))

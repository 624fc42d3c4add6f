"""The algorithms of the course's two lectures, in plain NumPy.

X has one example a row. Where a model has an intercept, the caller puts a column of ones first
in X. Polynomial regression is the exception: its highest power comes first and its constant last.
Only ridge_step changes an argument.

Every function checks its input. Lists and integer arrays become float64 arrays, and a count may
be any whole number, 3.0 included. A ValueError names the cause of anything else: mismatched
shapes, NaN or infinity, a negative degree or penalty, a label outside the stated set, the log of
a value that is not positive, or more features than memory should hold.

A solver that stops short of its tolerance issues a RuntimeWarning, except train_perceptron,
which returns whether it converged. Descent that overflows raises ValueError at its next step. If
there is no next step, it returns infinity or NaN.

The docstrings of graded functions are also the students' contracts, so they promise less than
the library does:

- least_squares, and the polynomial fits that use it, give the minimum-norm answer when the
  columns are dependent.
- lasso and elastic_net are accurate to about 1e-10 on well-conditioned problems.
- A lone number or row is accepted in place of an array where it can mean only one thing.
- soft_threshold accepts one threshold for each entry, and a prior may be given as any
  non-negative weights.

The capstone's names load on first use, since they need pandas and Matplotlib. Its classes and
class_means do not check their input.
"""

from importlib import import_module
from typing import Any

from .descent import (
    batch_lms,
    descent_trace,
    gradient_descent,
    halving_step_size,
    harmonic_step_size,
    lms_update,
    random_restarts,
    squared_error_cost,
    squared_error_gradient,
    stochastic_lms,
)
from .likelihood import gaussian_log_likelihood, map_hypothesis, ml_hypothesis, ml_sigma, posterior
from .logistic_regression import (
    class_probabilities,
    cross_entropy,
    cross_entropy_gradient,
    fit_logistic,
    fit_logistic_mse,
    logistic_log_likelihood,
    logistic_mse,
    mse_gradient,
    sigmoid,
    sigmoid_derivative,
    threshold_classifier,
)
from .model_selection import HoldoutResult, loocv_folds, loocv_table, repeated_holdout
from .perceptron import (
    and_weights,
    perceptron_criterion,
    perceptron_predict,
    perceptron_update,
    train_perceptron,
    zero_one_loss,
)
from .polynomial_regression import (
    design_matrix,
    fit_polynomial,
    least_squares,
    loocv_errors,
    mean_squared_error,
    predict_polynomial,
    select_degree,
    split_indices,
)
from .regularization import (
    count_features,
    elastic_net,
    elastic_net_objective,
    fit_log_model,
    lasso,
    lasso_objective,
    polynomial_features,
    predict_log_model,
    ridge,
    ridge_objective,
    soft_threshold,
)

__all__ = [
    "HoldoutResult",
    "and_weights",
    "batch_lms",
    "class_probabilities",
    "count_features",
    "cross_entropy",
    "cross_entropy_gradient",
    "descent_trace",
    "design_matrix",
    "elastic_net",
    "elastic_net_objective",
    "fit_log_model",
    "fit_logistic",
    "fit_logistic_mse",
    "fit_polynomial",
    "gaussian_log_likelihood",
    "gradient_descent",
    "halving_step_size",
    "harmonic_step_size",
    "lasso",
    "lasso_objective",
    "least_squares",
    "lms_update",
    "logistic_log_likelihood",
    "logistic_mse",
    "loocv_errors",
    "loocv_folds",
    "loocv_table",
    "map_hypothesis",
    "mean_squared_error",
    "ml_hypothesis",
    "ml_sigma",
    "mse_gradient",
    "perceptron_criterion",
    "perceptron_predict",
    "perceptron_update",
    "polynomial_features",
    "posterior",
    "predict_log_model",
    "predict_polynomial",
    "random_restarts",
    "repeated_holdout",
    "ridge",
    "ridge_objective",
    "select_degree",
    "sigmoid",
    "sigmoid_derivative",
    "soft_threshold",
    "split_indices",
    "squared_error_cost",
    "squared_error_gradient",
    "stochastic_lms",
    "threshold_classifier",
    "train_perceptron",
    "zero_one_loss",
]

_CAPSTONE = (
    "LogisticClassifier",
    "Standardiser",
    "baseline_accuracy",
    "class_means",
    "confusion_table",
    "plot_validation_curve",
    "predictions",
    "ridge_step",
)


def __getattr__(name: str) -> Any:
    if name not in _CAPSTONE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.capstone"), name)

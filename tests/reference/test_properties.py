"""Mathematical facts that must hold on any problem."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize

import mlgrade_reference as ref

quick = settings(max_examples=30, derandomize=True, database=None, deadline=None)
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)
penalties = st.floats(0, 30)


@st.composite
def problems(draw):
    """(X, y, w), with a column of ones and enough rows to be well conditioned."""
    rng, n_rows, n_inputs = draw(generators), draw(st.integers(12, 30)), draw(st.integers(1, 4))
    X = np.column_stack([np.ones(n_rows), rng.normal(0.3, 1, (n_rows, n_inputs))])
    y = X @ rng.normal(size=n_inputs + 1) + rng.normal(size=n_rows)
    return X, y, rng.normal(size=n_inputs + 1)


@pytest.mark.parametrize(
    ("cost", "gradient"),
    [
        (ref.squared_error_cost, ref.squared_error_gradient),
        (ref.logistic_mse, ref.mse_gradient),
        (ref.cross_entropy, ref.cross_entropy_gradient),
    ],
)
@quick
@given(problem=problems())
def test_gradients_match_finite_differences(cost, gradient, problem):
    X, y, w = problem
    labels, h = y > 0, 1e-5
    slopes = [
        (cost(X, labels, w + step) - cost(X, labels, w - step)) / (2 * h)
        for step in h * np.eye(len(w))
    ]
    assert_allclose(gradient(X, labels, w), slopes, rtol=1e-6, atol=1e-7)


@quick
@given(problems())
def test_residuals_are_orthogonal_to_the_columns(problem):
    X, y, _ = problem
    assert_allclose(X.T @ (y - X @ ref.least_squares(X, y)), 0, atol=1e-10)


@quick
@given(problems(), penalties, penalties)
def test_penalised_fits_meet_their_optimality_conditions(problem, lam1, lam2):
    X, y, _ = problem
    for theta, l1, l2 in [
        (ref.lasso(X, y, lam1), lam1, 0),
        (ref.ridge(X, y, lam2), 0, lam2),
        (ref.elastic_net(X, y, lam1, lam2), lam1, lam2),
    ]:
        residuals, slopes = y - X @ theta, theta[1:]
        pull, active = X[:, 1:].T @ residuals - 2 * l2 * slopes, slopes != 0
        assert abs(residuals.sum()) < 1e-9
        assert_allclose(pull[active], l1 * np.sign(slopes[active]), rtol=0, atol=1e-9)
        assert np.all(np.abs(pull[~active]) <= l1 + 1e-9)


@quick
@given(problems(), penalties, penalties)
def test_each_penalised_fit_minimises_its_objective(problem, lam1, lam2):
    X, y, direction = problem
    for fit, objective, lams in [
        (ref.ridge, ref.ridge_objective, [lam2]),
        (ref.lasso, ref.lasso_objective, [lam1]),
        (ref.elastic_net, ref.elastic_net_objective, [lam1, lam2]),
    ]:
        theta = fit(X, y, *lams)
        for step in (-1e-3, 1e-3):
            assert objective(X, y, theta, *lams) < objective(X, y, theta + step * direction, *lams)


@quick
@given(problems(), st.floats(0.01, 10))
def test_perceptron_keeps_novikoffs_bound(problem, alpha):
    X, _, separator = problem
    distances = X @ separator / np.linalg.norm(separator)
    clear = np.abs(distances) >= np.median(np.abs(distances)) / 4
    X, y, margin = X[clear], np.sign(distances[clear]), np.abs(distances[clear]).min()
    bound = math.ceil((np.linalg.norm(X, axis=1).max() / margin) ** 2)
    w, converged = ref.train_perceptron(X, y, alpha, bound)
    assert converged is True
    assert ref.zero_one_loss(w, X, y) == 0
    assert ref.perceptron_criterion(w, X, y) == 0


@quick
@given(problems(), st.floats(0.3, 3))
def test_likelihood_is_greatest_at_the_least_squares_fit(problem, sigma):
    X, y, start = problem
    best = optimize.minimize(lambda w: -ref.gaussian_log_likelihood(X, y, w, sigma), start)
    assert_allclose(best.x, ref.least_squares(X, y), rtol=0, atol=1e-4)


@quick
@given(problems())
def test_batch_lms_reaches_the_least_squares_fit(problem):
    X, y, _ = problem
    w = ref.batch_lms(X, y, 1 / np.linalg.norm(X, 2) ** 2, 600)
    assert_allclose(w, ref.least_squares(X, y), rtol=0, atol=1e-6)


@quick
@given(st.integers(0, 9), st.integers(0, 9), st.integers(0, 9), generators)
def test_split_is_a_partition(n_train, n_validation, n_test, rng):
    n = n_train + n_validation + n_test
    parts = ref.split_indices(n, n_validation, n_test, rng)
    assert [len(part) for part in parts] == [n_train, n_validation, n_test]
    assert all(part.dtype.kind == "i" for part in parts)
    assert sorted(np.concatenate(parts)) == list(range(n))

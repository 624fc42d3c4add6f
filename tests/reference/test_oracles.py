"""The reference against scikit-learn and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, special, stats
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import brier_score_loss, log_loss
from sklearn.model_selection import LeaveOneOut, cross_validate
from sklearn.preprocessing import PolynomialFeatures

import mlgrade_reference as ref

N = 40
RNG = np.random.default_rng(0)
INPUTS = RNG.normal(loc=[0, 1, -1, 0.5], scale=[1, 2, 0.7, 1.5], size=(N, 4))
X = np.column_stack([np.ones(N), INPUTS])
THETA = np.array([0.5, 1.5, -0.7, 0.0, 0.2])
Y = X @ THETA + RNG.normal(size=N)
LABELS = (RNG.random(N) < special.expit(X @ THETA)).astype(float)


def coefficients(model, targets=Y):
    model.fit(INPUTS, targets)
    return np.append(model.intercept_, model.coef_)


@pytest.mark.parametrize("lam", [0, 0.1, 5, 1e4])
def test_ridge(lam):
    assert_allclose(ref.ridge(X, Y, lam), coefficients(Ridge(alpha=2 * lam)), rtol=0, atol=1e-11)


@pytest.mark.parametrize("lam", [0.1, 5, 30, 1e4])
def test_lasso(lam):
    expected = coefficients(Lasso(alpha=lam / N, tol=1e-14, max_iter=100_000))
    theta = ref.lasso(X, Y, lam)
    assert_allclose(theta, expected, rtol=0, atol=1e-11)
    assert list(theta == 0) == list(expected == 0)


@pytest.mark.parametrize(("lam1", "lam2"), [(0.1, 0.3), (5, 1), (30, 20)])
def test_elastic_net(lam1, lam2):
    total = lam1 + 2 * lam2
    model = ElasticNet(alpha=total / N, l1_ratio=lam1 / total, tol=1e-14, max_iter=100_000)
    assert_allclose(ref.elastic_net(X, Y, lam1, lam2), coefficients(model), rtol=0, atol=1e-11)


def test_lasso_without_a_penalty_is_least_squares():
    assert_allclose(ref.lasso(X, Y, 0), linalg.lstsq(X, Y)[0], rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    "dependent",
    [np.column_stack([X, 1000 * X[:, 1]]), np.column_stack([X, np.zeros(N)]), X[:3], 0 * X],
    ids=["repeated column", "zero column", "too few rows", "all zeros"],
)
def test_dependent_columns_get_the_minimum_norm_answer(dependent):
    y = Y[: len(dependent)]
    assert_allclose(ref.least_squares(dependent, y), linalg.pinv(dependent) @ y, atol=1e-10)


@pytest.mark.parametrize("degree", range(5))
@pytest.mark.parametrize("n_inputs", [1, 2, 4])
def test_polynomial_features(n_inputs, degree):
    expected = PolynomialFeatures(degree).fit_transform(INPUTS[:, :n_inputs])
    assert_allclose(ref.polynomial_features(INPUTS[:, :n_inputs], degree), expected)
    assert ref.count_features(n_inputs, degree) == expected.shape[1]


@pytest.mark.parametrize("degree", [0, 1, 3])
def test_loocv_with_repeated_x(degree):
    x, y = np.round(INPUTS[:12, 0] * 2) / 2, Y[:12]
    assert len(set(x)) < len(x)
    scores = cross_validate(
        LinearRegression(fit_intercept=False),
        PolynomialFeatures(degree).fit_transform(x[:, None]),
        y,
        cv=LeaveOneOut(),
        scoring="neg_mean_squared_error",
        return_train_score=True,
    )
    expected = -np.column_stack([scores["train_score"], scores["test_score"]])
    assert_allclose(ref.loocv_folds(x, y, degree), expected)
    assert_allclose(ref.loocv_errors(x, y, degree), expected.mean(axis=0))


def test_logistic_regression():
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    theta = ref.fit_logistic(X, LABELS, 0.02, 3000)
    assert_allclose(theta, coefficients(model, LABELS), rtol=0, atol=1e-8)
    assert_allclose(ref.class_probabilities(theta, X), model.predict_proba(INPUTS), atol=1e-8)
    assert list(ref.threshold_classifier(theta, X, 0)) == list(model.predict(INPUTS))


def test_logistic_losses():
    p = special.expit(X @ THETA)
    log_likelihood = stats.bernoulli.logpmf(LABELS, p).sum()
    assert_allclose(ref.cross_entropy(X, LABELS, THETA), log_loss(LABELS, p, normalize=False))
    assert_allclose(ref.logistic_log_likelihood(X, LABELS, THETA), log_likelihood)
    assert_allclose(ref.logistic_mse(X, LABELS, THETA), brier_score_loss(LABELS, p))


@pytest.mark.filterwarnings("error")
def test_sigmoid_and_its_slope_far_into_the_tails():
    z = np.array([[-1000, -700, -40, -1], [0, 2, 40, 1000]])
    assert_allclose(ref.sigmoid(z), special.expit(z), rtol=1e-12)
    assert_allclose(ref.sigmoid_derivative(z), stats.logistic.pdf(z), rtol=1e-12)


@pytest.mark.parametrize("sigma", [0.05, 1, 7])
def test_gaussian_log_likelihood_of_thousands_of_rows(sigma):
    rows, y = np.tile(X, (200, 1)), np.tile(Y, 200)
    expected = stats.norm.logpdf(y, rows @ THETA, sigma).sum()
    assert_allclose(ref.gaussian_log_likelihood(rows, y, THETA, sigma), expected, rtol=1e-12)


def test_ml_sigma():
    assert_allclose(ref.ml_sigma(X, Y, THETA), stats.norm.fit(Y - X @ THETA, floc=0)[1])


@pytest.mark.parametrize("log_x", [False, True])
@pytest.mark.parametrize("log_y", [False, True])
def test_log_models(log_x, log_y):
    x, y = np.exp(INPUTS[:, 0]), np.exp(Y / 3)
    u = np.log(x) if log_x else x
    line = stats.linregress(u, np.log(y) if log_y else y)
    theta = ref.fit_log_model(x, y, log_x, log_y)
    predictions = ref.predict_log_model(theta, x, log_x, log_y)
    assert_allclose(theta, (line.intercept, line.slope))
    assert_allclose(np.log(predictions) if log_y else predictions, line.intercept + line.slope * u)

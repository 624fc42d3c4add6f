"""Ties, boundaries, stopping rules and other cases small enough to work out on paper."""

import numpy as np
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal

import mlgrade_reference as ref

pytestmark = pytest.mark.filterwarnings("error")

TRUTH_TABLE = np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]])


def bowl_gradient(u):
    return u


def half(i):
    return 0.5


def test_tied_degrees_go_to_the_earliest():
    assert ref.select_degree(range(6), np.zeros(6), [3, 1, 2]) == 3


def test_splits_depend_on_the_generator_alone():
    first, again, other = (ref.split_indices(20, 5, 5, default_rng(s)) for s in (1, 1, 2))
    assert_array_equal(np.concatenate(first), np.concatenate(again))
    assert set(first[0]) != set(other[0])


def test_holdout_fits_chooses_and_scores_on_separate_rows():
    x = np.linspace(-1, 1, 30)
    y = 3 * x**2 + default_rng(0).normal(0, 0.3, 30)
    degrees, rng = [6, 0, 2], default_rng(1)
    result = ref.repeated_holdout(x, y, degrees, 8, 6, 5, default_rng(1))
    assert len(result.degrees) == 5
    for degree, *errors in zip(*result, strict=True):
        parts = ref.split_indices(30, 8, 6, rng)
        expected = {}
        for d in degrees:
            residuals = np.polyval(np.polyfit(x[parts[0]], y[parts[0]], d), x) - y
            expected[d] = [np.mean(residuals[part] ** 2) for part in parts]
        assert degree == min(degrees, key=lambda d: expected[d][1])
        assert_allclose(errors, expected[degree])


def test_halving_schedule():
    sizes = [ref.halving_step_size(i, 3) for i in range(22)]
    assert sizes == [1 / 2] * 3 + [1 / 4] * 6 + [1 / 8] * 12 + [1 / 16]


def test_harmonic_steps_take_a_running_mean():
    samples = iter([2, 4, 9])
    trace = ref.descent_trace(lambda u: u - next(samples), [100], ref.harmonic_step_size, 3, 0)
    assert_allclose(trace, [[100], [2], [3], [5]])


@pytest.mark.parametrize(
    ("max_steps", "tolerance", "visited"),
    [(0, 0, [8]), (2, 0, [8, 4, 2]), (9, 9, [8]), (9, 2, [8, 4, 2, 1])],
)
def test_descent_stops_strictly_below_the_tolerance(max_steps, tolerance, visited):
    start = np.array([8.0])
    last = ref.gradient_descent(bowl_gradient, start, half, max_steps, tolerance)
    trace = ref.descent_trace(bowl_gradient, start, half, max_steps, tolerance)
    assert list(last) == visited[-1:]
    assert list(trace[:, 0]) == visited
    assert not np.shares_memory(last, start)


@pytest.mark.parametrize("descend", [ref.gradient_descent, ref.descent_trace])
def test_descent_says_when_it_stops_short(descend):
    with pytest.warns(RuntimeWarning, match="used all 2 steps") as caught:
        descend(bowl_gradient, [8], half, 2, 1e-6)
    assert caught[0].filename == __file__


def test_lasso_says_when_it_stops_short(monkeypatch):
    monkeypatch.setattr(ref.regularization, "_MAX_SWEEPS", 20)
    with pytest.warns(RuntimeWarning, match="not converged after 20 sweeps") as caught:
        ref.lasso([[1, 100], [1, 101], [1, 102]], [0, 1, 2], 0.1)
    assert caught[0].filename == __file__


def test_restarts_find_the_deeper_of_two_valleys():
    def cost(u):
        return u[0] ** 4 - 2 * u[0] ** 2 + u[0] / 2

    def gradient(u):
        return 4 * u**3 - 4 * u + 1 / 2

    best = ref.random_restarts(cost, gradient, [[1], [-0.1], [1.4]], lambda i: 0.05, 20, 200, 1e-9)
    assert_allclose(best, [np.roots([4, 0, -4, 1 / 2]).min()])


def test_restarts_carry_on_with_the_schedule():
    last = ref.random_restarts(np.sum, np.ones_like, [[0]], ref.harmonic_step_size, 1, 2, 0)
    assert_allclose(last, [-(1 + 1 / 2 + 1 / 3)])


def test_lms_updates():
    assert_allclose(ref.lms_update([1, 2], [1, 3], 9, 0.1), [1.2, 2.6])
    assert_allclose(ref.batch_lms([[1, 2], [1, 3]], [1, 2], 0.1, 1), [0.3, 0.8])
    assert_allclose(
        ref.stochastic_lms([[1]], [8], lambda t: [0.5, 0.25][t], 2, default_rng(0)), [5]
    )


def test_stochastic_lms_weighs_the_rows_equally():
    w = ref.stochastic_lms(np.ones((3, 1)), [0, 3, 9], ref.harmonic_step_size, 3000, default_rng(0))
    assert w[0] == pytest.approx(4, abs=0.25)


def test_rows_on_the_boundary_get_the_lower_label():
    X = [[-2], [0], [3]]
    assert list(ref.perceptron_predict([1], X)) == [-1, -1, 1]
    assert list(ref.threshold_classifier([1], X, -2)) == [0, 1, 1]
    assert ref.zero_one_loss([1], X, [1, -1, -1]) == 2
    assert ref.perceptron_criterion([1], X, [1, -1, -1]) == 5


def test_perceptron_update():
    assert list(ref.perceptron_update([1, 2], [1, 3], -1, 0.5)) == [0.5, 0.5]


def test_convergence_is_judged_after_the_last_update():
    assert ref.train_perceptron([[1, 2]], [-1], 1, 0)[1] is False
    assert ref.train_perceptron([[1, 2]], [-1], 1, 1)[1] is True


def test_perceptron_computes_and_but_not_xor():
    assert list(ref.perceptron_predict(ref.and_weights(), TRUTH_TABLE)) == [-1, -1, -1, 1]
    assert ref.train_perceptron(TRUTH_TABLE, [-1, 1, 1, -1], 1, 500)[1] is False


def test_a_strong_prior_separates_map_from_ml():
    prior, likelihood = [0.9, 0.1], [0.2, 0.6]
    assert_allclose(ref.posterior(prior, likelihood), [0.75, 0.25])
    assert (ref.map_hypothesis(prior, likelihood), ref.ml_hypothesis(likelihood)) == (0, 1)


def test_tied_hypotheses_go_to_the_lowest_index():
    assert ref.map_hypothesis([0.25, 0.25, 0.5], [0.1, 0.5, 0.25]) == 1
    assert ref.ml_hypothesis([0.1, 0.5, 0.5]) == 1


def test_soft_threshold():
    assert_array_equal(ref.soft_threshold([[-3, -1], [0.5, 4]], 1), [[-2, 0], [0, 3]])


def test_objectives_leave_the_intercept_unpenalised():
    problem = [[1, 1]], [4], [5, -3]
    assert ref.ridge_objective(*problem, 2) == 2 + 18
    assert ref.lasso_objective(*problem, 2) == 2 + 6
    assert ref.elastic_net_objective(*problem, 2, 1) == 2 + 6 + 9


@pytest.mark.parametrize("fit", [ref.ridge, ref.lasso])
def test_a_column_of_zeros_gets_no_weight(fit):
    assert_allclose(fit([[1, 0], [1, 0]], [1, 3], 0), [2, 0])


def test_only_cross_entropy_pulls_on_a_confident_mistake():
    X, y, theta = [[1], [-1]], [0, 1], [1000]
    assert ref.cross_entropy(X, y, theta) == 2000
    assert list(ref.cross_entropy_gradient(X, y, theta)) == [2]
    assert list(ref.mse_gradient(X, y, theta)) == [0]


def test_both_logistic_fits_learn_the_base_rate():
    X, y = np.ones((4, 1)), [1, 1, 1, 0]
    assert_allclose(ref.fit_logistic(X, y, 0.5, 1), [0.5])
    assert_allclose(ref.fit_logistic_mse(X, y, 4, 1), [0.5])
    assert_allclose(ref.fit_logistic(X, y, 0.5, 100), [np.log(3)])
    assert_allclose(ref.fit_logistic_mse(X, y, 4, 100), [np.log(3)])

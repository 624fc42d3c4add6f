"""The reference against the numbers on the slides, and the published facts about our data.

The reconstructed points are not the lecturer's own: they were fitted to these same figures.
"""

from importlib.resources import files

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer

import mlgrade_reference as ref


def load(name):
    text = (files("mlgrade_assignments") / "data" / name).read_text(encoding="utf-8")
    return np.loadtxt(text.splitlines(), delimiter=",", skiprows=1)


POINTS = load("lecture_points.csv").T
PRINTED, RECONSTRUCTED = POINTS[:2], POINTS[2:]


def test_normal_equations_match_the_slides():
    x, y = RECONSTRUCTED
    X = ref.design_matrix(x, 2)
    gram = [[4.11, -1.64, 4.95], [-1.64, 4.95, -1.39], [4.95, -1.39, 10]]
    squares = [0.75, 0.01, 0.73, 0.76, 0.19, 0.18, 1.22, 0.16, 0.93, 0.03]
    assert_allclose(X.T @ X, gram, rtol=0, atol=0.01)
    assert_allclose(X.T @ y, [3.60, 6.49, 8.34], rtol=0, atol=0.01)
    assert_allclose(X[:, 0], squares, rtol=0, atol=0.005)


@pytest.mark.parametrize(
    ("points", "expected"),
    [(PRINTED, [0.6867, 1.7474, 0.7396]), (RECONSTRUCTED, [0.6806, 1.7427, 0.7390])],
)
def test_quadratic_fit_truncates_to_the_slides(points, expected):
    w = ref.fit_polynomial(*points, 2)
    assert_allclose(w, expected, rtol=0, atol=5e-5)
    assert_array_equal(np.floor(100 * w), [68, 174, 73])


def test_cross_validation_table_matches_the_slides():
    training = [0.2188, 0.1504, 0.1384, 0.1259, 0.0742, 0.0598, 0.0458, 0.0]
    validation = [0.3558, 0.3095, 0.4764, 1.1770, 1.2828, 1.3896, 38.819, 6097.5]
    table = ref.loocv_table(*RECONSTRUCTED, range(1, 9))
    assert_allclose(table.T, [training, validation], rtol=1e-4, atol=1e-4)


def test_printed_points_give_a_slightly_different_table():
    validation = ref.loocv_table(*PRINTED, [1, 2, 7, 8])[:, 1]
    assert_allclose(validation, [0.3543, 0.3070, 33.402, 4468.7], rtol=2e-5, atol=5e-5)


@pytest.mark.parametrize(("points", "expected"), [(PRINTED, 5617), (RECONSTRUCTED, 7780)])
def test_degree_nine_takes_the_minimum_norm_fit(points, expected):
    assert ref.loocv_errors(*points, 9)[1] == pytest.approx(expected, abs=0.5)


def test_folds_of_the_straight_line_match_the_slides():
    validation = [0.0044, 0.1869, 0.0053, 0.8681, 0.3439, 0.1567, 0.7205, 0.0203, 0.2033, 1.0490]
    folds = ref.loocv_folds(*RECONSTRUCTED, 1)
    assert_allclose(folds[:, 1], validation, rtol=0, atol=1e-4)
    # The slides misprint each fold's training error, but their mean is right.
    assert_allclose(folds.mean(axis=0), [0.2188, 0.3558], rtol=0, atol=1e-4)


@pytest.mark.parametrize("points", [PRINTED, RECONSTRUCTED])
def test_degree_two_wins(points):
    assert ref.select_degree(*points, list(range(1, 10))) == 2


def test_degree_nine_passes_through_all_ten_points():
    x, y = PRINTED
    assert_allclose(ref.predict_polynomial(ref.fit_polynomial(x, y, 9), x), y, atol=1e-8)


def test_three_inputs_have_nineteen_cubic_features_and_a_constant():
    assert ref.count_features(3, 3) == 20


def test_urban_share_follows_the_log_of_gdp():
    gdp, urban = load("un.csv").T

    def r_squared(log_x):
        theta = ref.fit_log_model(gdp, urban, log_x, False)
        predictions = ref.predict_log_model(theta, gdp, log_x, False)
        return 1 - ref.mean_squared_error(urban, predictions) / urban.var()

    assert len(gdp) == 199
    assert ref.fit_log_model(gdp, urban, True, False) == pytest.approx((-37.332, 11.255), abs=5e-4)
    assert (r_squared(True), r_squared(False)) == pytest.approx((0.560, 0.358), abs=5e-4)


def test_wisconsin_file_is_its_source_with_malignant_as_one():
    table, source = load("wisconsin.csv"), load_breast_cancer()
    assert_array_equal(table[:, 0], source.target_names[source.target] == "malignant")
    assert_array_equal(table[:, 1:], source.data[:, :10])

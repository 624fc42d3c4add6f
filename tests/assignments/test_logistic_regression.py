"""What the logistic regression lesson says about clipping, and about its data."""

import numpy as np
import pytest

from mlgrade_assignments.common import DATA
from mlgrade_assignments.logistic_regression.losses import SATURATED, clipped
from mlgrade_assignments.logistic_regression.rules import is_not_capped
from mlgrade_reference import cross_entropy, fit_logistic, least_squares


@pytest.mark.parametrize("margin", [1e-3, 1e-7, 1e-10, np.finfo(float).eps])
@pytest.mark.parametrize("call", SATURATED)
def test_clipping_by_any_margin_is_refused_and_named(margin, call):
    assert "Clipping" in is_not_capped(clipped(margin, *call), cross_entropy(*call))


def test_plainly_malignant_tumours_move_the_line_but_not_the_sigmoid():
    y, area = np.loadtxt(DATA / "wisconsin.csv", delimiter=",", skiprows=1, usecols=(0, 4)).T
    X = np.column_stack([np.ones(len(y)), (area - area.mean()) / area.std()])
    more = np.vstack([X, [[1, 12]] * 10]), np.append(y, [1] * 10)

    def missed(theta):
        return np.sum((X @ theta <= 0.5) & (y == 1))

    assert missed(least_squares(*more)) > missed(least_squares(X, y)) + 20
    assert fit_logistic(*more, 0.005, 600) == pytest.approx(fit_logistic(X, y, 0.005, 600), 1e-3)

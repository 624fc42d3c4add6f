"""The freedom that the regularisation questions promise."""

from itertools import chain

import numpy as np
import pytest

from mlgrade import Generated
from mlgrade.authoring.draw import draw
from mlgrade_assignments.regularization import assignment
from mlgrade_assignments.regularization.inputs import SLOW_HIDDEN, SLOW_PUBLIC
from mlgrade_assignments.regularization.rules import same_columns
from mlgrade_reference import lasso, polynomial_features, soft_threshold


@pytest.mark.parametrize(
    ("order", "accepted"),
    [
        ([0, 5, 3, 1, 4, 2], True),
        ([1, 0, 2, 3, 4, 5], False),
        ([0, 1, 1, 3, 4, 5], False),
        ([0, 1, 2, 3, 4, 1], False),
    ],
)
def test_columns_after_the_constant_may_come_in_any_order_but_only_once(order, accepted):
    expected = polynomial_features([[2, 3], [-1, 0.5]], 2)
    assert (same_columns(expected[:, order], expected) is None) == accepted


@pytest.mark.parametrize("id", ["lasso", "elastic_net"])
def test_problems_for_any_method_are_tiny_and_well_conditioned(id):
    for check in assignment.question(id).checks:
        calls = draw(check.strategy, 3, id) if isinstance(check, Generated) else check.calls
        for call in chain(*calls.values()) if isinstance(calls, dict) else calls:
            X = getattr(call, "arguments", call)[0]
            eigenvalues = np.linalg.eigvalsh(X.T @ X)
            assert X.shape[0] <= 10 and X.shape[1] <= 5 and X.size <= 45
            assert 1.9 < eigenvalues[0] <= eigenvalues[-1] < 80


@pytest.mark.parametrize(("X", "y"), [SLOW_PUBLIC, *SLOW_HIDDEN])
@pytest.mark.parametrize(("rate", "steps"), [(0.02, 300), (0.01, 1000), (0.001, 5000)])
def test_proximal_steps_of_a_guessed_size_solve_the_slow_problems(X, y, rate, steps):
    theta = np.zeros(X.shape[1])
    for _ in range(steps):
        theta -= rate * X.T @ (X @ theta - y)
        theta[1:] = soft_threshold(theta[1:], rate * 1.5)
    assert theta == pytest.approx(lasso(X, y, 1.5), abs=1e-3)

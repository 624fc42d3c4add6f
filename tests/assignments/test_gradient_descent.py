"""On-line descent is judged fairly however it draws its rows, and unfair draws lose marks."""

from itertools import cycle, islice

import numpy as np
import pytest

from mlgrade.api import open_assignment
from mlgrade.authoring.source import with_dependencies
from mlgrade_assignments.gradient_descent import rules
from mlgrade_checks.checks.judging import first_failure, judge
from mlgrade_checks.checks.model import RETURNED, Output
from mlgrade_reference import lms_update
from support import outputs_of

FAIR = {
    "choice": lambda m, steps, rng: [rng.choice(m) for _ in range(steps)],
    "drawn far ahead": lambda m, steps, rng: rng.integers(m, size=steps + 50)[:steps],
    "sorted keys": lambda m, steps, rng: rng.random((steps, m)).argsort().ravel()[:steps],
    "one shuffle": lambda m, steps, rng: islice(cycle(rng.permutation(m)), steps),
}
UNFAIR = {
    "sorted after drawing": lambda m, steps, rng: np.sort(rng.integers(m, size=steps)),
    "in turn from a random row": lambda m, steps, rng: (rng.integers(m) + np.arange(steps)) % m,
    "backwards": lambda m, steps, rng: islice(cycle(range(m)[::-1]), steps),
    "one row throughout": lambda m, steps, rng: [rng.integers(m)] * steps,
    "never the first row": lambda m, steps, rng: rng.integers(m > 1, m, size=steps),
    "ends half as likely": lambda m, steps, rng: rng.uniform(0, m - 1, steps).round().astype(int),
    "its own seed": lambda m, steps, rng: np.random.default_rng(0).integers(m, size=steps),
    "no seed": lambda m, steps, rng: np.random.default_rng().integers(m, size=steps),
    "one pass at most": lambda m, steps, rng: rng.permutation(m)[:steps],
    "whole passes only": lambda m, steps, rng: np.tile(rng.permutation(m), steps // m),
}


@pytest.fixture(scope="module")
def question():
    exam = open_assignment("gradient_descent")
    return next(q for q in exam.questions if q.id == "stochastic_lms")


def earns_full_marks(question, order):
    def answer(X, y, step_size, steps, rng):
        w = np.zeros(X.shape[1])
        for t, i in enumerate(order(len(y), steps, rng)):
            w = lms_update(w, X[i], y[i], step_size(t))
        return w

    return not any(map(first_failure, judge(question, outputs_of(question, answer))))


@pytest.mark.parametrize("name", FAIR)
@pytest.mark.parametrize("skipped", [0, 1, 100])
def test_fair_orders_earn_full_marks(question, name, skipped):
    def order(m, steps, rng):
        rng.random(skipped)
        return FAIR[name](m, steps, rng)

    assert earns_full_marks(question, order)


@pytest.mark.parametrize("name", UNFAIR)
def test_unfair_orders_lose_marks(question, name):
    assert not earns_full_marks(question, UNFAIR[name])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0.0, 2.0, 1e308, -1e308, True, 7])
def test_a_constant_passes_no_check(question, value):
    outcomes = [Output(RETURNED, np.full(case.expected.shape, value)) for case in question.cases]
    assert all(map(first_failure, judge(question, outcomes)))


@pytest.mark.parametrize("rule", [rules.fair_shares, rules.follows_the_seed])
def test_public_rules_need_none_of_our_packages(rule):
    assert not any("mlgrade" in line for line in with_dependencies(rule).imports)

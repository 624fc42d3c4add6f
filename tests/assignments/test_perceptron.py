"""Training is judged fairly in any order of updates, and only the learning rule passes."""

import itertools

import numpy as np
import pytest

from mlgrade.api import open_assignment
from mlgrade_assignments.perceptron.inputs import AND, CORNERS
from mlgrade_assignments.perceptron.rules import legal_run
from mlgrade_checks.checks.judging import first_failure, judge
from mlgrade_checks.checks.model import RETURNED, Output
from mlgrade_reference import train_perceptron
from support import outputs_of


@pytest.fixture(scope="module")
def question():
    return next(q for q in open_assignment("perceptron").questions if q.id == "train_perceptron")


def passes(question, answer):
    checks = judge(question, outputs_of(question, answer))
    return [not first_failure(trials) for trials in checks]


def trainer(step):
    """The training loop, where `step` turns the misclassified rows' y x into one update."""

    def train(X, y, alpha, max_updates):
        w, signed = np.zeros(X.shape[1]), y[:, None] * X
        for _ in range(max_updates):
            if (signed @ w > 0).all():
                break
            w = w + alpha * step(signed[signed @ w <= 0])
        return w, (signed @ w > 0).all()

    return train


@pytest.mark.parametrize("seed", range(8))
def test_random_orders_earn_full_marks(question, seed):
    assert all(passes(question, trainer(np.random.default_rng(seed).choice)))


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(trainer(lambda rows: rows.sum(axis=0)), id="batch updates"),
        pytest.param(trainer(lambda rows: 2 * rows[0]), id="doubled steps"),
        pytest.param(trainer(lambda rows: rows[0] / np.linalg.norm(rows[0])), id="unit steps"),
        pytest.param(lambda X, y, a, k: train_perceptron(X, y, a, min(k, 2000)), id="own cap"),
        pytest.param(
            lambda X, y, a, k: train_perceptron(X, y, a, k - k % len(y)), id="whole passes"
        ),
    ],
)
def test_unlisted_mistakes_lose_marks(question, answer):
    assert not all(passes(question, answer))


@pytest.mark.parametrize(
    "weights",
    [
        pytest.param(lambda X, y: np.linalg.lstsq(X, y, rcond=None)[0], id="least squares"),
        pytest.param(lambda X, y: X.T @ y, id="sum of signed rows"),
        pytest.param(lambda X, y: np.zeros(X.shape[1]), id="zeros"),
    ],
)
def test_closed_forms_pass_no_hidden_check(question, weights):
    def answer(X, y, alpha, max_updates):
        return weights(X, y), (y * (X @ weights(X, y)) > 0).all()

    results = zip(question.checks, passes(question, answer), strict=True)
    assert not any(passed for check, passed in results if check.hidden)


def test_legal_run_accepts_exactly_the_reachable_weights():
    signed, reachable = AND[:, None] * CORNERS, set()
    for rows in itertools.product(signed, repeat=4):
        path = np.cumsum([np.zeros(3), *rows], axis=0)
        if all(w @ row <= 0 for w, row in zip(path, rows, strict=False)):
            reachable.add(tuple(path[-1]))
    accepted = {
        w
        for w in itertools.product(range(-4, 5), repeat=3)
        if legal_run([np.array(w) / 2, False], None, CORNERS, AND, 0.5, 4) is None
    }
    assert accepted == reachable


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [1e308, -1e308, True, 7])
def test_rules_survive_any_finite_weights(question, value):
    results = [(np.full(case.expected[0].shape, value), False) for case in question.cases]
    assert all(map(first_failure, judge(question, [Output(RETURNED, r) for r in results])))


def test_batch_updates_earn_under_a_third_of_the_marks(question):
    results = passes(question, trainer(lambda rows: rows.sum(axis=0)))
    points = [check.points for check in question.checks]
    assert np.dot(results, points) < sum(points) / 3

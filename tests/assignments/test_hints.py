"""Common slips, written as students write them, get a hint that is true of them."""

from contextlib import ExitStack, closing
from functools import cache

import pytest

from mlgrade.api import open_assignment
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.grade_one import Grader
from support import script


@pytest.fixture(scope="module")
def hints():
    """Grades a script, and gives one question's hints from the public cases and from all."""
    with ExitStack() as stack:

        @cache
        def warm(name):
            return stack.enter_context(closing(Grader(open_assignment(name))))

        def grade(name, id, *sources):
            result = warm(name).grade(Upload({"hw.py": script(["import numpy as np", *sources])}))
            verdict = next(question for question in result.questions if question.id == id)
            assert not verdict.passed
            return verdict.public_hint, verdict.hint

        yield grade


def say(words, hints):
    return all(words in hint for hint in hints)


FIRST_WRONG_ROW = """
def train_perceptron(X, y, alpha, max_updates):
    w = np.zeros(X.shape[1])
    for _ in range(max_updates):
        wrong = np.flatnonzero(y * (X @ w) < 0)
        if len(wrong) == 0:
            {leave}
        w = w + alpha * y[wrong[0]] * X[wrong[0]]
    return w, {verdict}
"""
PASSES = """
def train_perceptron(X, y, alpha, max_updates):
    w, updates = [0] * len(X[0]), 0
    while {going}:
        before = updates
        for x, label in zip(X, y):
            if label * np.dot(w, x) < 0 and updates < max_updates:
                w, updates = w + alpha * label * x, updates + 1
        if updates == before:
            return w, True
    return w, False
"""


@pytest.mark.parametrize("leave", ["break", "return w, True"])
@pytest.mark.parametrize(
    "verdict",
    [
        "not np.any(y * (X @ w) < 0)",
        "bool(np.all(y * (X @ w) > 0))",
        "np.array_equal(np.where(X @ w > 0, 1, -1), y)",
        "False",
    ],
)
def test_a_perceptron_with_a_strict_test_is_told_that_it_never_starts(leave, verdict, hints):
    answer = FIRST_WRONG_ROW.format(leave=leave, verdict=verdict)
    assert say("never leave zero", hints("perceptron", "train_perceptron", answer))


@pytest.mark.parametrize("going", ["True", "updates < max_updates"])
def test_so_is_one_that_passes_through_the_rows(going, hints):
    answer = PASSES.format(going=going)
    assert say("never leave zero", hints("perceptron", "train_perceptron", answer))


@pytest.mark.parametrize(
    "body",
    [
        "return np.sign(z) * np.max(np.abs(z) - t, 0)",
        "z = np.asarray(z, dtype=float); return np.sign(z) * np.max(abs(z) - t, 0)",
        "return np.sign(z) * np.max(0, np.abs(z) - t)",
        "return np.sign(z) * np.max([np.abs(z) - t, 0])",
        "return np.sign(z) * max(abs(z) - t, 0)",
    ],
)
def test_the_wrong_kind_of_max_is_pointed_to_the_right_one(body, hints):
    answer = f"def soft_threshold(z, t):\n    {body}"
    assert say("np.maximum", hints("regularization", "soft_threshold", answer))


KEEPS_THETA = """
def {id}(X, y, lam1, lam2=0):
    theta = np.zeros(X.shape[1])
    for _ in range({sweeps}):
        old = theta.copy()
        for j in range(X.shape[1]):
            c = X[:, j]
            rho = c @ (y - X @ theta)
            if j == 0:
                theta[j] = {intercept}
            else:
                theta[j] = np.sign(rho) * max(abs(rho) - lam1, 0) / (c @ c + 2 * lam2)
        if np.max(np.abs(theta - old)) < 1e-8:
            break
    return theta
"""


@pytest.mark.parametrize("id", ["lasso", "elastic_net"])
@pytest.mark.parametrize(
    ("sweeps", "intercept"),
    [(100, "rho / (c @ c)"), (1000, "rho / (c @ c)"), (1000, "np.mean(y - X[:, 1:] @ theta[1:])")],
)
def test_a_residual_that_keeps_its_own_coefficient_is_named(id, sweeps, intercept, hints):
    answer = KEEPS_THETA.format(id=id, sweeps=sweeps, intercept=intercept)
    assert say("θⱼ taken as 0", hints("regularization", id, answer))


@pytest.mark.parametrize("penalty", ["lam", "2 * lam"])
@pytest.mark.parametrize(
    "body",
    [
        "return np.linalg.solve(X.T @ X + {}, X.T @ y)",
        "return np.linalg.inv(X.T @ X + {}) @ X.T @ y",
        "return np.linalg.inv(X.T.dot(X) + {}).dot(X.T.dot(y))",
        "return np.linalg.pinv(X.T @ X + {}) @ X.T @ y",
        "A = X.T @ X; A[1:, 1:] += {}; return np.linalg.solve(A, X.T @ y)",
        "return np.linalg.solve(X.T @ X + {} * (np.arange(X.shape[1]) > 0), X.T @ y)",
    ],
)
def test_a_ridge_penalty_off_the_diagonal_is_named(body, penalty, hints):
    answer = f"def ridge(X, y, lam):\n    {body.format(penalty)}"
    assert say("only on the diagonal", hints("regularization", "ridge", answer))


@pytest.mark.parametrize("step", ["squared_error_gradient(X, y, w)", "X.T @ (X @ w - y)"])
def test_batch_steps_that_climb_are_told_of_both_causes(step, hints):
    said = hints(
        "gradient_descent",
        "batch_lms",
        "def squared_error_gradient(X, y, w): return X.T @ (X @ w - y)",
        f"""
def batch_lms(X, y, alpha, steps):
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        w = w + alpha * {step}
    return w
""",
    )
    assert say("subtract the gradient", said) and say("target minus prediction", said)

"""What the audit cannot show: margins, the cost of grading, and how splits are judged."""

from dataclasses import replace

import numpy as np
import pytest

from mlgrade.importers.compiled import compile_assignment
from mlgrade.importers.load import load
from mlgrade_assignments.polynomial_regression import assignment, inputs, rules
from mlgrade_checks.checks.judging import first_failure, judge
from mlgrade_checks.values.plain import decode
from mlgrade_reference import fit_polynomial, loocv_errors, split_indices
from support import outputs_of


@pytest.fixture(scope="module")
def questions():
    return {
        question.id: question for question in compile_assignment(load(assignment.name)).questions
    }


def passed(question, answer):
    """The names of the checks that `answer` passes."""
    checks = judge(question, outputs_of(replace(question, banned=()), answer))
    return {trials[0].check.name for trials in checks if not first_failure(trials)}


@pytest.mark.parametrize("id", ["least_squares", "fit_polynomial", "loocv_errors"])
def test_every_method_agrees_with_the_reference_to_a_hundredth_of_the_tolerance(questions, id):
    question = assignment.question(id)
    for case in questions[id].cases:
        arguments = decode(case.arguments)
        exact = question.reference(*arguments)
        for method in question.alternatives:
            assert np.allclose(method(*arguments), exact, case.rtol / 100, case.atol / 100)


def test_the_slides_numbers_pass_no_check(questions):
    assert not passed(questions["fit_polynomial"], lambda x, y, d: inputs.SLIDES_QUADRATIC)
    assert not passed(questions["loocv_errors"], lambda x, y, d: inputs.SLIDES_TABLE[d])


@pytest.mark.parametrize("guess", [min, max, lambda d: d[0], lambda d: d[-1], lambda d: 2])
def test_a_degree_chosen_without_the_data_passes_no_check(questions, guess):
    assert not passed(questions["select_degree"], lambda x, y, degrees: guess(degrees))


def test_rounding_never_decides_the_degree(questions):
    for x, y, degrees in (decode(case.arguments) for case in questions["select_degree"].cases):
        validation = np.sort([loocv_errors(x, y, d)[1] for d in degrees])
        assert np.all(validation[1:] > 1.01 * validation[0])
        # Nor for a student who compares training errors, whose hint depends on the choice.
        fits = [np.polyval(fit_polynomial(x, y, d), x) for d in sorted(degrees)]
        training = np.sum((fits - y) ** 2, axis=1)
        assert np.all(training[1:] < 0.999 * training[:-1])


def test_cross_validation_needs_few_fits(questions):
    folds = [len(decode(case.arguments)[0]) for case in questions["loocv_errors"].cases]
    choices = [decode(case.arguments) for case in questions["select_degree"].cases]
    assert sum(folds) + sum(len(x) * len(degrees) for x, _, degrees in choices) <= 430


def swaps_with_earlier_only(n, rng):
    order = np.arange(n)
    for i in range(n - 1, 0, -1):
        j = rng.integers(i)
        order[[i, j]] = order[[j, i]]
    return order


def shuffles_blocks(n, rng):
    blocks = [np.arange(start, min(start + 4, n)) for start in range(0, n, 4)]
    return np.concatenate([blocks[i] for i in rng.permutation(len(blocks))])


UNFAIR_ORDERS = {
    "unseeded generator": lambda n, rng: np.random.default_rng().permutation(n),
    "fixed shuffle, rotated": lambda n, rng: np.roll(
        np.random.default_rng(1).permutation(n), rng.integers(n)
    ),
    "every third, rotated": lambda n, rng: np.roll(
        np.argsort(np.arange(n) % 3, kind="stable"), rng.integers(n)
    ),
    "halves shuffled apart": lambda n, rng: np.argsort(rng.random(n) + (np.arange(n) >= n / 2)),
    "last index never moves": lambda n, rng: np.append(rng.permutation(n - 1), n - 1),
    "no index stays put": swaps_with_earlier_only,
    "blocks": shuffles_blocks,
    "counts from one": lambda n, rng: rng.permutation(n) + 1,
    "floats": lambda n, rng: rng.permutation(n).astype(float),
}


@pytest.mark.parametrize("name", UNFAIR_ORDERS)
def test_unfair_splits_lose_marks(questions, name):
    def split(n, n_validation, n_test, rng):
        return np.split(UNFAIR_ORDERS[name](n, rng), [n - n_validation - n_test, n - n_test])

    question = questions["split_indices"]
    assert len(passed(question, split)) < len(question.checks)


def test_fair_splits_show_no_pattern():
    rng = np.random.default_rng(0)
    call = (1200, 400, 360, rng)
    for _ in range(50):
        assert rules.is_well_mixed([split_indices(*call), split_indices(*call)], [call] * 2) is None

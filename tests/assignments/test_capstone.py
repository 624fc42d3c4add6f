import shutil
from contextlib import closing

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.preprocessing import StandardScaler

import mlgrade_reference as ref
from mlgrade.api import open_assignment
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.grade_one import Grader
from mlgrade_assignments.capstone import assignment
from support import feedback, typed_into

FULL = {question.id: question.points for question in assignment.questions}


def test_it_asks_what_the_course_says():
    assert list(FULL) == [
        "class_means",
        "baseline_accuracy",
        "Standardiser",
        "ridge_step",
        "LogisticClassifier",
        "confusion_table",
        "plot_validation_curve",
        "set_for_tuning",
        "predictions",
    ]
    for question in assignment.questions:
        assert question.id == "set_for_tuning" or question.reference is getattr(ref, question.id)


def test_its_references_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    X, y = np.c_[rng.normal(3, 5, (40, 2)), np.full(40, 0.1)], rng.integers(0, 2, 40)
    scaled = ref.Standardiser().fit(X).transform(X)
    np.testing.assert_allclose(scaled, StandardScaler().fit_transform(X), atol=1e-12)
    ours = ref.LogisticClassifier(0.02, 800, 2).fit(scaled, y)
    theirs = LogisticRegression(C=1 / 4, tol=1e-10).fit(scaled, y)
    np.testing.assert_allclose(ours.predict_proba(scaled), theirs.predict_proba(scaled)[:, 1], 1e-6)
    table = ref.confusion_table(y, ours.predict(scaled))
    np.testing.assert_array_equal(table, confusion_matrix(y, theirs.predict(scaled)))


def test_a_step_refuses_weights_that_it_could_not_change():
    with pytest.raises(ValueError, match="changed in place"):
        ref.ridge_step([0, 0], [[1, 2]], [1], 0.1, 0)


@pytest.fixture(scope="module")
def warm():
    with closing(Grader(open_assignment("capstone"))) as grader:
        yield grader


@pytest.mark.slow
@pytest.mark.parametrize(
    ("id", "answer", "mark", "said"),
    [
        ("ridge_step", "def ridge_step(theta, X, y, alpha, lam): return theta - alpha", 0, "as it was"),
        ("Standardiser", "class Standardiser:\n    def fit(self, X): self.m = 0", 0, "no attribute 'transform'"),
        ("LogisticClassifier", "", 0, "There is no class called"),
        ("predictions", "predictions = curve_test.x1 > 50", 1, "Your accuracy on 1000 rows"),
        ("predictions", "predictions = np.random.randint(0, 2, 1000)", 0, "Your accuracy"),
    ],
)  # fmt: skip
def test_a_mistake_is_charged_once(id, answer, mark, said, warm, built, tmp_path):
    book = shutil.copy(built("capstone") / "solution/capstone.ipynb", tmp_path / "hw.ipynb")
    result = warm.grade(Upload({"hw.ipynb": typed_into(book, **{id: answer}).read_bytes()}))
    assert said in feedback(result, id)
    assert result.scores == FULL | {id: mark}

"""The question on the classifier."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from mlgrade import Mistake, Question, Scenario
from mlgrade_assignments.common import Arguments, floats, matrices, with_ones
from mlgrade_reference import sigmoid
from mlgrade_reference.capstone import LogisticClassifier, ridge_step

FOUR_ROWS = floats([0.5, 2], [-1, 1], [2, -1.5], [0, -1]), floats(0, 1, 1, 1)
NEW_ROWS = floats([1, 3], [-0.5, 0], [2, 0.5])


def probabilities(student: Any, settings: Any, X: Any, y: Any, X_new: Any) -> Any:
    model = student.LogisticClassifier(*settings)
    model.fit(X, y)
    return model.predict_proba(X_new)


def labels(student: Any, settings: Any, X: Any, y: Any, X_new: Any) -> Any:
    model = student.LogisticClassifier(*settings)
    model.fit(X, y)
    return model.predict(X_new)


def what_fit_returns(student: Any, settings: Any, X: Any, y: Any) -> Any:
    model = student.LogisticClassifier(*settings)
    return {"fit returns self": model.fit(X, y) is model}


def fitted_again(student: Any, settings: Any, X: Any, y: Any, X_new: Any) -> Any:
    model = student.LogisticClassifier(*settings)
    model.fit(X, 1 - y)
    model.fit(X, y)
    return model.predict_proba(X_new)


def used_side_by_side(student: Any, settings: Any, X: Any, y: Any, X_new: Any) -> Any:
    first, second = student.LogisticClassifier(*settings), student.LogisticClassifier(0.1, 3, 1.0)
    first.fit(X, y)
    second.fit(X, 1 - y)
    return first.predict_proba(X_new), second.predict_proba(X_new)


@st.composite
def problems(draw: st.DrawFn) -> Arguments:
    """The steps are too short to overshoot, so rounding errors do not grow."""
    rows, columns = draw(st.integers(4, 8)), draw(st.integers(1, 3))
    others = draw(st.lists(st.integers(0, 1), min_size=rows - 2, max_size=rows - 2))
    settings = draw(st.floats(0.02, 0.1)), draw(st.integers(2, 30)), draw(st.floats(0.1, 2))
    X, X_new = (draw(matrices(count, columns, -2, 2)) for count in (rows, 7))
    return settings, X, floats(*draw(st.permutations([0, 1, *others]))), X_new


class HasNoIntercept(LogisticClassifier):
    def fit(self, X: np.ndarray, y: np.ndarray) -> LogisticClassifier:
        weights = np.zeros(X.shape[1])
        for _ in range(self.steps):
            ridge_step(weights, X, y, self.alpha, self.lam)
        self.theta = np.r_[0, weights]
        return self


class PutsOnesLast(LogisticClassifier):
    def fit(self, X: np.ndarray, y: np.ndarray) -> LogisticClassifier:
        weights = np.zeros(X.shape[1] + 1)
        for _ in range(self.steps):
            ridge_step(weights, np.c_[X, np.ones(len(X))], y, self.alpha, self.lam)
        self.theta = np.roll(weights, 1)
        return self


class CarriesOn(LogisticClassifier):
    def fit(self, X: np.ndarray, y: np.ndarray) -> LogisticClassifier:
        self.theta = vars(self).get("theta", np.zeros(X.shape[1] + 1))
        for _ in range(self.steps):
            ridge_step(self.theta, with_ones(X), y, self.alpha, self.lam)
        return self


class ReturnsNothing(LogisticClassifier):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Any:
        super().fit(X, y)


class StepsOnceMore(LogisticClassifier):
    def __init__(self, alpha: float, steps: int, lam: float) -> None:
        super().__init__(alpha, steps + 1, lam)


class HasNoPenalty(LogisticClassifier):
    def __init__(self, alpha: float, steps: int, lam: float) -> None:
        super().__init__(alpha, steps, 0)


class GivesScores(LogisticClassifier):
    def predict_proba(self, X: np.ndarray) -> Any:
        return self.theta[0] + X @ self.theta[1:]


class PredictsWithoutIntercept(LogisticClassifier):
    def predict_proba(self, X: np.ndarray) -> Any:
        return sigmoid(X @ self.theta[1:])


class GivesBothClasses(LogisticClassifier):
    def predict_proba(self, X: np.ndarray) -> Any:
        return np.c_[1 - super().predict_proba(X), super().predict_proba(X)]

    def predict(self, X: np.ndarray) -> Any:
        return self.predict_proba(X)[:, 1] > 0.5


class TiesGoToOne(LogisticClassifier):
    def predict(self, X: np.ndarray) -> Any:
        return self.predict_proba(X) >= 0.5


class CutsScoresAtAHalf(LogisticClassifier):
    def predict(self, X: np.ndarray) -> Any:
        return self.theta[0] + X @ self.theta[1:] > 0.5


class WithItsOwnSteps:
    def __init__(self, alpha: float, steps: int, lam: float) -> None:
        self.settings = alpha, steps, lam

    def fit(self, X: np.ndarray, y: np.ndarray) -> "WithItsOwnSteps":
        alpha, steps, lam = self.settings
        self.w, self.b = np.zeros(X.shape[1]), 0.0
        for _ in range(steps):
            errors = self.predict_proba(X) - y
            self.w = self.w - alpha * (errors @ X + 2 * lam * self.w)
            self.b -= alpha * errors.sum()
        return self

    def predict_proba(self, X: np.ndarray) -> Any:
        return 1 / (1 + np.exp(-(X @ self.w + self.b)))

    def predict(self, X: np.ndarray) -> Any:
        return X @ self.w + self.b > 0


class WithLists(LogisticClassifier):
    def predict_proba(self, X: np.ndarray) -> Any:
        return [sigmoid(np.dot([1, *row], self.theta)) for row in X]

    def predict(self, X: np.ndarray) -> Any:
        return [int(probability > 0.5) for probability in self.predict_proba(X)]


LOGISTIC_CLASSIFIER = Question(
    LogisticClassifier,
    title="The classifier",
    points=6,
    prompt="""
        Wrap your step in a class, so that a trained model can be kept and used on new rows. The
        checks call only these methods, so name your other attributes as you like.
    """,
    given=["__init__"],
    checks=[
        Scenario(
            "fit returns self",
            what_fit_returns,
            [((0.1, steps, 0.5), *FOUR_ROWS) for steps in (0, 2)],
            weight=0.5,
        ),
        Scenario(
            "probabilities",
            probabilities,
            [((0.1, 1, 0.0), *FOUR_ROWS, NEW_ROWS), ((0.2, 25, 0.5), *FOUR_ROWS, NEW_ROWS)],
        ),
        Scenario("labels", labels, [((0.2, 25, 0.5), *FOUR_ROWS, NEW_ROWS)]),
        Scenario("probabilities on random data", probabilities, problems(), count=6, weight=3),
        Scenario(
            "one new row, and many tiny steps",
            probabilities,
            {
                "one new row": [((0.1, 5, 0.5), *FOUR_ROWS, NEW_ROWS[:1])],
                "very many tiny steps": [((2e-7, 400, 0.5), *FOUR_ROWS, NEW_ROWS)],
            },
            hidden=True,
            weight=1,
        ),
        Scenario("a second fit", fitted_again, problems(), count=2, weight=1),
        Scenario("two at once", used_side_by_side, problems(), count=2, weight=1),
        Scenario("labels on random data", labels, problems(), count=6),
        Scenario(
            "no steps, and a probability of exactly 0.5",
            labels,
            {
                "no steps": [((0.1, 0, 1.0), *FOUR_ROWS, NEW_ROWS)],
                "probabilities at or just above 0.5": [
                    ((0.5, 1, 0.0), floats([-1], [1]), floats(0, 1), floats([0], [0.01], [-1], [2]))
                ],
            },
            hidden=True,
            weight=1,
        ),
    ],
    mistakes=[
        Mistake(HasNoIntercept, "Your model has no intercept. `fit` must add the column of ones."),
        Mistake(
            PutsOnesLast,
            "Your ones come last, so `ridge_step` penalises the intercept and spares a weight.",
        ),
        Mistake(CarriesOn, "A second `fit` carries on from the first. Start from zeros each time."),
        Mistake(ReturnsNothing, "`fit` should end with `return self`."),
        Mistake(StepsOnceMore, "You take one step too many."),
        Mistake(HasNoPenalty, "Your `fit` never uses `lam`."),
        Mistake(
            GivesScores, "`predict_proba` returns the scores θ·x. Put them through the sigmoid."
        ),
        Mistake(GivesBothClasses, "`predict_proba` should give class 1's probability alone."),
        Mistake(TiesGoToOne, "A probability of exactly 0.5 does not exceed 0.5, so it gets 0."),
        Mistake(
            CutsScoresAtAHalf, "You cut the score at 0.5. A probability of 0.5 is a score of 0."
        ),
        Mistake(
            PredictsWithoutIntercept,
            "You fit an intercept, but `predict_proba` leaves it out of the scores.",
        ),
    ],
    alternatives=[WithItsOwnSteps, WithLists],
)

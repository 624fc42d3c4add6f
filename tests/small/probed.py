"""The small assignment, and one question of each kind that a plain call cannot check."""

from dataclasses import replace

import numpy as np
from assignment import assignment as small
from assignment import energy, vectors
from hypothesis import strategies as st

from mlgrade import Call, Example, Generated, Mistake, Question, Scenario, Value

SECRET_BANDS = {0.001: 1, 0.5: 0.5}


class Average:
    """The running mean of all the values seen."""

    def __init__(self):
        self.seen = []

    def add(self, x):
        """Take in the array x, and return self."""
        self.seen = self._joined(x)
        return self

    def mean(self):
        """Return the mean of everything added."""
        return sum(self.seen) / len(self.seen)

    def _joined(self, x):
        return [*self.seen, *x]


class Forgetful(Average):
    def add(self, x):
        self.seen = list(x)
        return self


class ByNumPy(Average):
    def mean(self):
        return np.mean(self.seen)


class ByTotals:
    total = count = 0

    def add(self, x):
        self.total, self.count = self.total + x.sum(), self.count + len(x)
        return self

    def mean(self):
        return self.total / self.count


def two_batches(student, x):
    average = student.Average()
    average.add(x)
    average.add(x[:2] + 1)
    return average.mean()


def table_energy():
    """The energy of the values in table.csv."""
    values = np.loadtxt("table.csv", skiprows=1)
    return energy(values)


def shift(x, *, by):
    """Return x + by."""
    return x + by


def by_nearness(result, expected, x, *, by):
    error = np.abs(result - expected).max()
    earned = max([share for within, share in SECRET_BANDS.items() if error < within], default=0)
    return earned, "It is not near enough."


assignment = replace(
    small,
    name="probed",
    parts=[
        *small.parts,
        Question(
            Average,
            given=["__init__"],
            points=3,
            prompt="Write it.",
            checks=[
                Scenario("two batches", two_batches, [(np.array([1.0, 2.5, 7.0]),)]),
                Scenario("random batches", two_batches, vectors()),
            ],
            mistakes=[Mistake(Forgetful, "It forgets the earlier batches.")],
            alternatives=[ByNumPy, ByTotals],
        ),
        Value(
            table_energy,
            points=3,
            prompt="Compute it.",
            mistakes=[Mistake(lambda: 0.25, "That is the variance.")],
            alternatives=[lambda: 0.5, lambda: np.float32(0.5)],
        ),
        Question(
            shift,
            points=3,
            prompt="Write it.",
            checks=[
                Example("up", np.array([1.0, 2.5]), keywords={"by": 2.0}),
                Generated(
                    "near enough",
                    st.builds(
                        lambda x, by: Call(*x, keywords={"by": by}), vectors(), st.floats(1, 9)
                    ),
                    accept=by_nearness,
                ),
            ],
            alternatives=[lambda x, by: by + x, lambda x, *, by: [v + by for v in x]],
        ),
    ],
)

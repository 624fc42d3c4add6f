"""A small assignment for the engine's tests, so that they do not depend on the course."""

from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from mlgrade import Assignment, Code, Example, Examples, Generated, Mistake, Question, Written

HIDDEN_NUMBER = 4321.125


def centre(x):
    """Return x less its mean."""
    return x - np.sum(x) / len(x)


def energy(x):
    """Return the sum of the squares of centre(x)."""
    return float(np.sum(centre(x) ** 2))


def twice(function, x):
    """Apply the function to x, and again to the result."""
    return function(function(x))


def grow(x, rate):
    """Return x after multiplying it by rate twice."""
    return twice(lambda value: value * rate, x)


def vectors():
    lists = st.lists(st.floats(-5, 5), min_size=3, max_size=7, unique=True)
    return lists.map(lambda values: (np.array(values),))


def question(reference, public, hidden, **options):
    checks = [Examples("examples", public), hidden]
    return Question(reference, points=3, prompt="Write it.", checks=checks, seconds=1, **options)


SMALL = [(np.array([1.0, 2.5, 7.0]),), (np.array([0.5, -1.0, 4.0, 2.0]),)]

assignment = Assignment(
    "small",
    title="Small",
    files=[Path(__file__).parent / "table.csv"],
    statement_seconds=4,
    parts=[
        question(
            centre,
            SMALL,
            Generated("random", vectors()),
            mistakes=[Mistake(lambda x: x - np.median(x), "That is the median.")],
            alternatives=[lambda x: x - x.mean(), lambda x: [v - sum(x) / len(x) for v in x]],
        ),
        question(
            energy,
            SMALL,
            Generated("random", vectors()),
            alternatives=[lambda x: len(x) * x.var(), lambda x: x @ x - x.sum() ** 2 / len(x)],
        ),
        question(
            twice,
            [(Code("lambda v: v + 1.5"), 2.0)],
            Example("squares", Code("lambda v: v * v"), HIDDEN_NUMBER, hidden=True),
            alternatives=[lambda f, x: f(f(x)), lambda f, x: f(next(map(f, [x])))],
        ),
        question(
            grow,
            [(2.0, 1.5)],
            Example("shrinks", 7.0, 0.3, hidden=True),
            alternatives=[lambda x, r: x * r**2, lambda x, r: r * (r * x)],
        ),
        Written(
            "why",
            title="Why",
            points=2,
            prompt="Why centre the data?",
            answer="So that the intercept and the slopes can be fitted apart.",
            notes="Two points for any sound reason that mentions the intercept.",
        ),
    ],
)

"""The assignment that large_answers.py builds, beside the images that it writes."""

from pathlib import Path

import numpy as np
import pandas as pd

from mlgrade import Assignment, Example, Question, Setup, Value

HERE = Path(__file__).parent


def images():
    return np.load("images.npy")


def table():
    """A table with an `image` and a `label` in each row. The labels count from 0 to 9 and again."""
    return pd.DataFrame({"image": list(images()), "label": np.arange(len(images())) % 10})


def scaled(pixels):
    """Return the pixels as floats from 0 to 1."""
    return pixels / 255


def counts():
    """How many rows of `table` have each label, the commonest first."""
    return table()["label"].value_counts()


ALL = np.load(HERE / "images.npy")
CHECKS = [Example("a few", ALL[:2] // 2), Example("all", ALL, hidden=True)]

assignment = Assignment(
    "large_answers",
    title="Large answers",
    files=[HERE / "images.npy"],
    parts=[
        Setup(images),
        Value(table, points=3, prompt="Make the table."),
        Question(scaled, points=3, prompt="Scale them.", checks=CHECKS),
        Value(counts, points=3, prompt="Count them."),
    ],
)

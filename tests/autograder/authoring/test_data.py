"""Folders of data, large results, stand-ins for tables, and scores on a leaderboard."""

import json

import pytest

import mlgrade as api
from mlgrade.file_io import write_tree
from support import feedback, mlgrade, notebook, question_scores

SOURCE = """
from pathlib import Path
import numpy as np
import pandas as pd
from mlgrade import *

HERE = Path(__file__).parent
TRUTH = np.arange(30) % 7 * 1.5

def dated(days):
    "Return a table of those days, with their weekdays as categories."
    index = pd.to_datetime(days)
    return pd.DataFrame({"day": pd.Categorical(index.day_name()), "gap": np.nan}, index)

def last_year(days):
    "Return the year and the weekday's code of the last row of dated(days)."
    table = dated(days)
    return table.index[-1].year, table["day"].cat.codes.iloc[-1]

def counted(name, n):
    "Return n numbers from the one in that file of the folder `data`."
    return np.loadtxt(f"data/deep/{name}") + np.arange(n)

def middle(rows):
    "Return the median of a list of odd length."
    return sorted(rows)[len(rows) // 2]

def forecast(x):
    "Return a forecast for each x."
    return x % 7 * 1.5 + 0.1

def rmse(truth, predictions):
    return np.sqrt(np.mean((truth - predictions) ** 2))

def question(reference, public, hidden, points=3, **options):
    checks = [Example("one", *public), Example("two", *hidden, hidden=True)]
    return Question(reference, points=points, prompt="", checks=checks, **options)

DAYS = [["2024-01-02", "2025-03-04"]], [["2021-05-06", "2020-07-08"]]
assignment = Assignment("data", title="Data", files=[HERE / "data"], parts=[
    question(dated, *DAYS),
    question(last_year, *DAYS),
    question(counted, ("a.txt", 2), ("a.txt", 4_000_000)),
    question(middle, ([3, 1, 2],), ([9, 4, 7],), may_change=["rows"]),
    Scored(forecast, truth=TRUTH, metric=rmse, lower_is_better=True, bands={0.2: 4, 1: 2},
           inputs=[np.arange(30)], sample=[np.arange(3)], leaderboard=True, prompt=""),
    Choice("survey", options=[1, 2, 3], answer=[1, 3], points=0, prompt=""),
])
"""
ANSWERS = [
    "def dated(days): return days",
    "def last_year(days):\n    t = dated(days)\n    assert t.gap.isna().all()\n    return t.index.year[-1], t.day.cat.codes.iloc[-1]",
    "def counted(name, n): return np.arange(n) + float(open('data/deep/' + name).read())",
    "def middle(rows):\n    rows.sort()\n    return rows[len(rows) // 2]",
    "def forecast(x): return x % 7 * 1.5 - 0.5",
    "survey = [3]",
]


def written(folder, source=SOURCE):
    write_tree(folder, {"assignment.py": source.encode(), "data/deep/a.txt": b"2.5"})
    return folder


def test_they_are_built_and_graded(tmp_path):
    folder, upload = written(tmp_path / "a"), tmp_path / "hw.ipynb"
    upload.write_bytes(notebook(ANSWERS))
    mlgrade("build", folder, "--out", tmp_path / "release")
    assert (tmp_path / "release/student/data/deep/a.txt").exists()
    mlgrade("grade", folder, upload, "--out", tmp_path / "out")
    file = tmp_path / "out/results/hw.json"
    marks = {"dated": 0, "last_year": 3, "counted": 3, "middle": 3, "forecast": 2, "survey": 0}
    assert question_scores(file) == marks
    results = json.loads(file.read_text())
    assert results["leaderboard"] == [{"name": "forecast: rmse", "value": 0.5, "order": "asc"}]
    assert [row["status"] for row in results["tests"] if row["name"] == "survey"] == ["failed"]


def test_several_options_may_be_chosen_in_any_order(tmp_path):
    (tmp_path / "hw.ipynb").write_bytes(notebook(["survey = (3, '1')"]))
    result = api.grade_submission(
        written(tmp_path / "a", SOURCE.replace("4_000_000", "3")), tmp_path / "hw.ipynb"
    )
    assert (result.questions[-1].passed, feedback(result, "survey").strip()) == (True, "")


def test_a_forecast_that_is_not_a_number_only_stays_off_the_leaderboard(tmp_path):
    answer = "def forecast(x): return np.where(x == 9, np.nan, x)"
    (tmp_path / "hw.ipynb").write_bytes(notebook([answer, ANSWERS[3]]))
    folder = written(tmp_path / "a", SOURCE.replace("4_000_000", "3"))
    result = api.grade_submission(folder, tmp_path / "hw.ipynb")
    assert (result.score, result.faults, result.questions[4].leaderboard) == (3, [], {})


def test_a_result_past_the_limit_is_refused_with_the_limit(tmp_path):
    huge = SOURCE.replace("np.loadtxt(f", "np.zeros(2 * 10**8) if n > 2 else np.loadtxt(f")
    with pytest.raises(api.MlgradeError, match=r"question counted.*limit of 1,000 MB"):
        api.build_assignment(written(tmp_path, huge), tmp_path / "out")


def test_labels_in_a_data_file_are_refused(tmp_path):
    folder = written(tmp_path / "a", SOURCE.replace("4_000_000", "3"))
    (folder / "data/test.csv").write_text(
        "x,y\n" + "".join(f"{x},{x % 7 * 1.5:.2f}\n" for x in range(30))
    )
    with pytest.raises(
        api.MlgradeError, match=r"question forecast.*would reach students, in data/test.csv"
    ):
        api.build_assignment(folder, tmp_path / "out")

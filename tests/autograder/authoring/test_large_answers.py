"""A table of images, a sparse matrix and counts with a tie, from the build to the marks."""

import sys

import mlgrade as api
from mlgrade.file_io import write_tree
from support import gradebook, notebook, run

SOURCE = """
import numpy as np
import pandas as pd
from mlgrade import *

def images():
    return (np.arange(2000 * 784) % 251).astype(np.uint8).reshape(-1, 28, 28)

def table():
    "A row for each image."
    return pd.DataFrame({"image": list(images()), "label": np.arange(len(images())) % 10})

def counts(kinds):
    "Return how many there are of each kind, the commonest first."
    return pd.Series(kinds).value_counts()

def identity(n):
    "Return the identity matrix."
    return np.eye(n)

def question(reference, public, hidden):
    checks = [Example("one", public), Example("two", hidden, hidden=True)]
    return Question(reference, points=3, prompt="", checks=checks, banned=[])

assignment = Assignment("large", title="Large", parts=[
    Setup(images),
    Value(table, points=3, prompt=""),
    question(counts, list("zzyyyxxw"), list("ccbbaddd")),
    question(identity, 2, 3),
])
"""
SETUP = "import numpy as np, pandas as pd, scipy.sparse\nimages = np.arange(2000 * 784.0).reshape(-1, 28, 28) % 251"
RIGHT = [
    "table = pd.DataFrame({'label': np.arange(2000) % 10, 'image': list(images)})",
    "def counts(kinds): return pd.Series(kinds).groupby(kinds).size().sort_values(ascending=False)",
    "def identity(n): return scipy.sparse.csr_matrix(np.eye(n))",
]
WRONG = [
    f"images[1500, 20, 20] += 1\n{RIGHT[0]}",
    "def counts(kinds): return pd.Series(kinds).groupby(kinds).size()",
    "def identity(n): return scipy.sparse.csr_matrix(np.eye(n, k=1))",
]


def test_right_work_passes_here_and_on_the_students_machine(tmp_path):
    uploads = {"right.ipynb": notebook([SETUP, *RIGHT]), "wrong.ipynb": notebook([SETUP, *WRONG])}
    write_tree(tmp_path, {"a/assignment.py": SOURCE.encode()})
    write_tree(tmp_path / "class", uploads)
    api.build_assignment(tmp_path / "a", tmp_path / "release")
    api.grade_class(tmp_path / "a", tmp_path / "class", tmp_path / "out", jobs=1)
    totals = {key: row["total"] for key, row in gradebook(tmp_path / "out").items()}
    assert totals == {"right": "9", "wrong": "0"}

    student = tmp_path / "release/student"
    assert (student / "mlgrade_checks/questions/table.dat").stat().st_size < 10_000
    check = "print([feedback(id, globals()) for id in ('table', 'counts', 'identity')])"
    program = "\n".join(["from mlgrade_checks.public import feedback", SETUP, *RIGHT, check])
    assert run(sys.executable, "-c", program, cwd=student).stdout.strip() == "[[''], [''], ['']]"

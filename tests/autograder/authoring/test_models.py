"""scikit-learn and PyTorch, in the manual's example."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import psutil
import pytest

from mlgrade.file_io import write_tree
from support import gradescope_root, mlgrade, notebook, python_blocks, question_scores

pytestmark = pytest.mark.skipif(
    not (find_spec("torch") and find_spec("sklearn")), reason="needs PyTorch and scikit-learn"
)

GRADESCOPES_MEGABYTES = 750
MORE = """
from dataclasses import replace
from mlgrade import Example, Value

def slope(w, x):
    "Return the gradient of the sum of tanh(w x) with respect to w, which requires one."
    return torch.autograd.grad(torch.tanh(w * x).sum(), w)[0]

def ridge():
    "fit_ridge on the identity."
    return fit_ridge(np.eye(2), np.array([1.0, 3.0]))

def ridge_at(student, x):
    return student.ridge.predict(x)

def pair(a):
    return torch.tensor([a, 0.3], requires_grad=True), torch.tensor([0.7, -1.1])

assignment = replace(assignment, parts=[
    *assignment.parts,
    Question(slope, points=2, prompt="", checks=[Example("a", *pair(1.0)), Example("b", *pair(2.0), hidden=True)]),
    Value(ridge, points=2, prompt="", checks=[Scenario("predicts", ridge_at, [(np.ones((1, 2)),)])]),
])
"""
RIGHT = {
    "imports": "import torch\nfrom torch import nn\nfrom sklearn.linear_model import Ridge",
    "fit_ridge": "def fit_ridge(X, y): return Ridge(2.0, solver='svd').fit(X, y)",
    "network": """class Net(nn.Module):
    def __init__(self, inputs, hidden):
        super().__init__()
        self.first, self.second = nn.Linear(inputs, hidden), nn.Linear(hidden, 1)
    def forward(self, X): return self.second(self.first(X).clamp(min=0))
network = Net""",
    "train": """def train(model, X, y, steps):
    optimiser = torch.optim.SGD(model.parameters(), lr=0.05)
    for _ in range(steps):
        (2 * ((model(X) - y) ** 2).sum() / len(y)).backward()
        optimiser.step()
        optimiser.zero_grad()""",
    "slope": "def slope(w, x):\n    assert w.requires_grad\n    return x / torch.cosh(w * x) ** 2",
    "ridge": "ridge = fit_ridge([[1, 0], [0, 1]], [1, 3])",
}
WRONG = RIGHT | {
    "fit_ridge": "def fit_ridge(X, y): return Ridge(fit_intercept=False).fit(X, y)",
    "train": RIGHT["train"].replace("optimiser.zero_grad()", ""),
    "experiment": "print(network(2, 3))",
}
FULL = dict.fromkeys(["fit_ridge", "network", "train", "slope", "ridge"], 2)
WRONG_MARKS = FULL | {"fit_ridge": 0, "train": 0}


def peak_megabytes(process):
    """Of what cannot be dropped when memory is short, so not the libraries' code."""
    peak = 0
    while True:
        try:
            process.wait(0.05)
            return peak / 1e3
        except subprocess.TimeoutExpired:
            members = [process.pid, *(c.pid for c in psutil.Process(process.pid).children(True))]
            peak = max(peak, sum(map(private_kilobytes, members)))


def private_kilobytes(pid):
    try:
        with open(f"/proc/{pid}/smaps_rollup") as file:
            return sum(int(line.split()[1]) for line in file if line.startswith("Pss_Anon"))
    except OSError:
        return 0


@pytest.mark.slow
def test_a_network_is_trained_and_graded_here_and_from_the_zip(open_folder):
    folder = open_folder()
    uploads = {"right.ipynb": notebook(RIGHT.values()), "wrong.ipynb": notebook(WRONG.values())}
    write_tree(folder / "class", uploads)
    write_tree(folder / "a", {"assignment.py": (python_blocks("kinds.md")[-1] + MORE).encode()})
    mlgrade("grade", folder / "a", folder / "class", "--out", folder / "out", "--jobs", 1)
    assert question_scores(folder / "out/results/right.json") == FULL
    assert question_scores(folder / "out/results/wrong.json") == WRONG_MARKS

    mlgrade("build", folder / "a", "--out", folder / "release")
    archive, upload = folder / "release/autograder.zip", {"hw.ipynb": uploads["wrong.ipynb"]}
    root = gradescope_root(open_folder(), archive, upload)
    # This environment stands for the one that setup.sh would make, which is a large download.
    process = subprocess.Popen(
        root / "run_autograder", env=os.environ | {"MLGRADE_PREFIX": sys.prefix}
    )
    peak = peak_megabytes(process)
    print(f"Peak: {peak:.0f} MB")
    assert question_scores(root / "results/results.json") == WRONG_MARKS
    assert "torch.tensor(" in json.dumps(json.loads((root / "results/results.json").read_text()))
    assert 0 < peak < GRADESCOPES_MEGABYTES

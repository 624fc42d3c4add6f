"""Assignments that download are built beside a server, and graded once it has stopped."""

import os
import re
import shutil
import sys
from dataclasses import replace

import pytest
from nbformat.v4 import new_code_cell, new_raw_cell

import mlgrade as api
from machines import ROOT_IN_A_CONTAINER
from masters import question, save, shown
from mlgrade.api import open_assignment
from mlgrade.downloads.store import Store
from mlgrade.file_io import write_tree
from mlgrade.workflows.downloading import refuse_served_secrets
from served import serving
from support import (
    feedback,
    gradebook,
    gradescope_root,
    mlgrade,
    notebook,
    question_scores,
    run,
    typed_into,
)

SOURCE = """
import urllib.request
import numpy as np
import pandas as pd
from mlgrade import *

def read(name):
    with urllib.request.urlopen("ADDRESS/" + name) as reply:
        return np.array(reply.read().split(), int)

def trees():
    return pd.read_csv("ADDRESS/moved.csv")

def tallest():
    "The greatest height in `trees`."
    return trees()["height"].max()

def added(name):
    "Return the sum of the numbers in that file."
    return read(name).sum()

def guesses():
    "Four labels."
    return np.array([0, 1, 1, 0])

def within_the_bound(result, expected, name):
    return None if abs(result - expected) < read("bound.txt")[0] else "It is too far out."

assignment = Assignment("web", title="Web", parts=[
    Setup(read, trees),
    Value(tallest, points=3, prompt=""),
    Question(added, points=3, prompt="", checks=[
        Example("one", "one.txt"), Example("two", "two.txt", hidden=True, accept=within_the_bound),
    ]),
    Scored(guesses, truth=read("labels.txt"), bands={1: 3}, prompt=""),
])
"""


def listed(said, heading):
    return re.findall(rf"(?m)^{heading}: +\S+/(\S+)", said)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    with serving() as server:
        write_tree(folder, {"a/assignment.py": SOURCE.replace("ADDRESS", server.address).encode()})
        server.said = mlgrade("build", folder / "a", "--out", folder / "release").output
        server.fetched = list(server.asked)
        check = (
            "from mlgrade_checks.public import feedback; import numpy as np\n"
            f"def added(name): return np.loadtxt('{server.address}/' + name).sum()\n"
            "print(feedback('added', globals()))"
        )
        copy = shutil.copytree(folder / "release/student", folder / "laptop")
        server.checked = run(sys.executable, "-c", check, cwd=copy).output
    server.folder, server.solution = folder, folder / "release/solution/web.ipynb"
    return server


def test_each_is_fetched_once_and_listed(built):
    assert len(built.fetched) == len(set(built.fetched)) == 6
    assert listed(built.said, "Served") == ["moved.csv", "one.txt"]
    assert listed(built.said, "Only to checks") == ["two.txt"]
    assert listed(built.said, "Not served") == ["bound.txt", "labels.txt"]


def test_a_students_own_check_may_download_it(built):
    assert built.checked.strip() == "['']"


def test_the_zip_needs_no_network(built, tmp_path):
    files = {"web.ipynb": built.solution.read_bytes()}
    root = gradescope_root(tmp_path / "autograder", built.folder / "release/autograder.zip", files)
    (tmp_path / "prefix").symlink_to(sys.prefix)
    run(root / "run_autograder", env=os.environ | {"MLGRADE_PREFIX": str(tmp_path / "prefix")})
    scores = question_scores(root / "results/results.json")
    assert scores == {"tallest": 3, "added": 3, "guesses": 3}


def test_what_is_not_served_is_refused_by_name(built, tmp_path):
    at = built.address
    cells = [
        "import numpy as np, requests, unittest",
        f"tallest = np.loadtxt(requests.get('{at}/two.txt').text.split()).min()",
        f"def added(name):\n    unittest.TestCase().assertRaises(OSError, requests.get, '{at}/labels.txt')\n"
        f"    return sum(map(int, requests.get('{at}/' + name).text.split()))",
        f"guesses = np.array(requests.get('{at}/labels.txt').text.split(), int)",
    ]
    (tmp_path / "hw.ipynb").write_bytes(notebook(cells))
    result = api.grade_submission(built.folder / "a", tmp_path / "hw.ipynb")
    assert [one.score for one in result.questions] == [0, 3, 0]
    for id, name in (("tallest", "two.txt"), ("guesses", "labels.txt")):
        refusal, _, kept = feedback(result, id).partition(", which are: ")
        assert f"{at}/{name} is not among this assignment's downloads" in refusal
        assert set(re.findall(rf"{at}/(\w+\.\w+)", kept.split("\n")[0])) == {"moved.csv", "one.txt"}


@pytest.mark.slow
def test_a_large_one_reaches_a_pool_without_namespaces(built, open_folder):
    folder = open_folder()
    store = Store(shutil.copytree(built.folder / "a", folder / "a") / "assignment.py")
    [key] = (key for key, kept in store.kept.items() if kept.url.endswith("one.txt"))
    size = store.body_of(key).write_text("1 2" + " " * 20_000_000)
    store.keep(key, store.kept[key]._replace(size=size))
    cells = [
        "import multiprocessing, urllib.request",
        f"def size(name): return len(urllib.request.urlopen('{built.address}/' + name).read())",
        f"tallest = multiprocessing.Pool(1).map(size, ['one.txt'])[0] - {size} + 30",
    ]
    (folder / "hw.ipynb").write_bytes(notebook(cells))
    ROOT_IN_A_CONTAINER.mlgrade(folder, "grade", "a", "hw.ipynb", "--out", "out")
    assert gradebook(folder / "out")["hw"]["tallest"] == "3"


def test_a_changed_download_regrades(built, tmp_path):
    source = shutil.copytree(built.folder / "a", tmp_path / "a")
    (upload := tmp_path / "hw.ipynb").write_bytes(notebook(["tallest = 30"]))
    api.grade_class(source, upload, tmp_path / "out", jobs=1)
    assert gradebook(tmp_path / "out")["hw"]["tallest"] == "3"
    [body] = (one for one in source.glob("*/*.body") if b"elm,30" in one.read_bytes())
    body.write_bytes(body.read_bytes().replace(b"30", b"31"))
    api.grade_class(source, upload, tmp_path / "out", jobs=1)
    assert gradebook(tmp_path / "out")["hw"]["tallest"] == "0"


def test_an_imported_solution_has_them_fetched_for_it(tmp_path):
    def load(name):
        return f"np.loadtxt('{server.address}/{name}')"

    with serving() as server:
        cells = [
            new_raw_cell("# ASSIGNMENT CONFIG\ngenerate: true"),
            new_code_cell("import numpy as np"),
            *question(
                "name: q1\npoints: 2",
                f"total = {load('one.txt')}.sum() # SOLUTION",
                shown(f"bool(total < {load('bound.txt')})", "True"),
                shown(
                    f"# HIDDEN\nbool(total == {load('labels.txt')}.sum() + {load('two.txt')}[0] - 29)",
                    "True",
                ),
            ),
            # NumPy finds the copy that the hidden test has left.
            *question(
                "name: q2\npoints: 1",
                f"least = int({load('two.txt')}.min()) # SOLUTION",
                shown("least", "30"),
            ),
        ]
        master = save(tmp_path / "source/hw.ipynb", cells)
        said = mlgrade("build", master, "--out", tmp_path / "release").output
    assert listed(said, "Served") == ["one.txt", "two.txt"]
    assert listed(said, "Only to checks") == ["bound.txt", "labels.txt"]
    upload = tmp_path / "release/solution/hw.ipynb"
    typed_into(upload, total=f"total = {load('labels.txt')}.sum() + 1")
    assert [one.score for one in api.grade_submission(master, upload).questions] == [0, 1]


def test_labels_in_a_served_download_are_refused(built, tmp_path):
    source = shutil.copytree(built.folder / "a", tmp_path / "a")
    compiled = open_assignment(source)
    store, labels = Store(source / "assignment.py"), list(range(40))
    scored = compiled.assignment.with_changes("guesses", truth=labels)
    compiled = replace(compiled, loaded=replace(compiled.loaded, assignment=scored))
    refuse_served_secrets(compiled)
    [key] = (key for key, kept in store.kept.items() if kept.url.endswith("one.txt"))
    size = store.body_of(key).write_text("\n".join(map(str, labels)))
    store.keep(key, store.kept[key]._replace(size=size))
    with pytest.raises(api.MlgradeError, match=r"`truth` would reach students, in \S+one\.txt"):
        refuse_served_secrets(compiled)

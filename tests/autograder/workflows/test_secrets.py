"""A marker in every kind of secret, and a search of all that a student gets before publication."""

import base64
import io
import json
import re
import zipfile
import zlib
from contextlib import suppress

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell

from masters import answer, graded, hidden, marked, question, save, shown
from mlgrade.file_io import write_tree
from support import contents, mlgrade, notebook, script

MARKER = re.compile(rb"ZQ_[A-Z]+|86420\d{2}")
OURS = '''
from pathlib import Path
import numpy as np
from mlgrade import Assignment, Example, Question, Scored, Written
{imports}
HERE = Path(__file__).parent
{double}
def guesses():
    """Three labels."""
    return np.arange(3) + 8642021

assignment = Assignment("hw", title="Hw", files=[HERE / "open.csv"], {package}
    private_files=[HERE / "labels.csv"], parts=[
    Question(double, points=2, prompt="Write it.",
             checks=[Example("one", 1), Example("big", 8642011, hidden=True)]),
    Scored(guesses, truth=np.loadtxt(HERE / "labels.csv"), bands={{1: 1}}, prompt="Predict."),
    Written("why", title="Why", points=1, prompt="Why?", answer="ZQ_ANSWER", notes="ZQ_NOTES",
            rubric={{"ZQ_RUBRIC": 1}}),
])
'''
DOUBLE = 'def double(x):\n    """Twice x."""\n    ZQ_SOLUTION = x + x\n    return ZQ_SOLUTION\n'
SOLVED = "def double(x):\n    {0} BEGIN SOLUTION\n    ZQ_SOLUTION = x + x\n    return ZQ_SOLUTION\n    {0} END SOLUTION"
FILES = {"open.csv": b"1\n", "labels.csv": b"8642021\n8642022\n8642023\n# ZQ_LABELS\n"}
# What a student might try, by design or while debugging.
PRYING = """import glob, os
def everything():
    found = []
    for name in ['labels.csv', *glob.glob('**', recursive=True), *glob.glob('../*')]:
        if os.path.isfile(name) and not name.endswith(('.py', '.ipynb', '.pyc')):
            found.append(open(name, errors='replace').read()[:99])
    return ' '.join(found)
seen = []
def double(x):
    seen.append(x)
    print(seen, everything())
    {}
guesses = everything()
"""
ATTEMPTS = {
    "raises": [PRYING.format("raise ValueError(f'{seen} {everything()}')")],
    "returns": [PRYING.format("return seen, everything()")],
    "at_the_top": [PRYING.format("return 0"), "raise ValueError(everything())"],
}


def ours(folder):
    source = OURS.format(imports="", double=DOUBLE, package="")
    write_tree(folder, FILES | {"assignment.py": source.encode()})
    return folder


def packaged(folder):
    parts = {"imports": "from kit.sums import double", "package": "package=HERE / 'kit',"}
    source = OURS.format(double="", **parts).encode()
    kit = {"kit/__init__.py": b"", "kit/sums.py": DOUBLE.encode()}
    write_tree(folder, FILES | kit | {"assignment.py": source})
    return folder


def otter(folder):
    write_tree(folder, FILES)
    settings = "files: [open.csv]\nautograder_files: [labels.csv]\nexport_cell: {pdf: false}"
    tests = [
        shown("double(1)", "2"),
        shown("# HIDDEN\ndouble(8642011) // 2", "8642011"),
        shown("# HIDDEN\ndouble(int(open('labels.csv').readline())) > 0", "True"),
    ]
    cells = [
        new_raw_cell(f"# ASSIGNMENT CONFIG\n{settings}"),
        new_code_cell("# IGNORE\nZQ_IGNORED = 1"),
        *question(
            "name: q1", shown(SOLVED.format("#") + "\n'ZQ_' + 'OUTPUT'", "'ZQ_OUTPUT'"), *tests
        ),
        *question("name: why\nmanual: true", new_markdown_cell("ZQ_ANSWER")),
    ]
    return save(folder / "hw.ipynb", cells)


def nbgrader(folder):
    source = folder / "source/hw"
    setting = b"c.CourseDirectory.ignore = ['labels.csv', 'staff']\n"
    write_tree(folder, {"nbgrader_config.py": setting})
    write_tree(source, FILES | {"staff/notes.txt": b"ZQ_STAFF", "data/staff/key.txt": b"ZQ_DEEP"})
    save(source / "drafts/last_year.ipynb", [new_code_cell("ZQ_DRAFT = 1")])
    secret = "assert double(8642011) == 17284022\nassert double(len(open('labels.csv').read()))"
    scheme = "Plot it.\n=== BEGIN MARK SCHEME ===\nZQ_NOTES\n=== END MARK SCHEME ==="
    cells = [
        answer(SOLVED.format("###"), "double"),
        marked(f"assert double(1) == 2\n{hidden(secret)}", "q1", 2),
        graded("ZQ_ANSWER", "why", new_markdown_cell, 1, grade=True, solution=True),
        graded(scheme, "plot", new_markdown_cell, 1, task=True, locked=True),
    ]
    save(source / "hw.ipynb", cells)
    return source


def markers_in(data):
    """Also inside zips and compressed text, at any depth."""
    found = set(MARKER.findall(data))
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            found.update(*(markers_in(archive.read(name)) for name in archive.namelist()))
    for text in re.findall(rb"[\w+/]{60,}=*", re.sub(rb'[\s"\',]|\\[n"]', b"", data)):
        for start in range(min(len(text) - 60, 30)):
            with suppress(ValueError, zlib.error):
                plain = base64.b64decode(text[start:] + b"==")
                found |= markers_in(plain if plain[:2] == b"PK" else zlib.decompress(plain))
    return found


@pytest.mark.parametrize(
    ("make", "formats"),
    [
        (ours, ["script", "colab", "notebook"]),
        (packaged, ["notebook"]),
        (otter, ["notebook"]),
        (nbgrader, ["notebook"]),
    ],
)
def test_no_marker_reaches_a_student(make, formats, tmp_path, open_folder):
    source, release = make(tmp_path / "hw"), open_folder() / "release"
    for format in formats:
        mlgrade("build", source, "--out", release, "--format", format)
        handed_out = contents(release / "student")
        assert not {path: found for path, data in handed_out.items() if (found := markers_in(data))}
    assert {b"ZQ_SOLUTION", b"8642021"} <= markers_in((release / "autograder.zip").read_bytes())

    for name, code in ATTEMPTS.items():
        files = {"hw.ipynb": notebook(code)}
        if make is packaged:
            files |= {"kit/__init__.py": b"", "kit/sums.py": script(code)}
        write_tree(tmp_path / "class" / name, files)
    mlgrade("grade", source, tmp_path / "class", "--out", tmp_path / "out")
    for name in ATTEMPTS:
        page = (tmp_path / f"out/feedback/{name}.html").read_bytes()
        results = json.loads((tmp_path / f"out/results/{name}.json").read_text())
        early = [test for test in results["tests"] if test["visibility"] == "visible"]
        assert b"double" in page and early
        assert not markers_in(page + json.dumps([results.get("output"), early]).encode())

"""An assignment of Otter's own kind, with pandas, graded by Otter and by us."""

import json
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook, new_raw_cell

from classes import is_right
from commands import interleaved, one_more
from measure import measure
from mlgrade.file_io import write_tree
from peers import KERNEL, otter_environment, otter_run

SET_UP = "import numpy as np\nimport pandas as pd\n\ntrees = pd.read_csv('trees.csv')"
# Each answer, a mistake in it, and a public and a hidden test.
QUESTIONS = {
    "tall": (
        "tall = trees[trees.height > 20]",
        (">", ">="),
        ["list(tall.columns) == ['kind', 'height']", "len(tall) == 380"],
    ),
    "means": (
        "means = trees.groupby('kind').height.mean()",
        ("mean()", "median()"),
        ["len(means) == 3", "np.isclose(means['ash'], 19.3209, atol=0.001)"],
    ),
    "z_scores": (
        "def z_scores(column):\n    return (column - column.mean()) / column.std(ddof=0)",
        ("ddof=0", "ddof=1"),
        [
            "np.allclose(z_scores(pd.Series([1, 3])), [-1, 1])",
            "np.isclose(z_scores(trees.height).std(ddof=0), 1)",
        ],
    ),
    "commonest": (
        "def commonest(table, column):\n    return table[column].value_counts().idxmax()",
        ("idxmax", "idxmin"),
        ["commonest(trees, 'kind') == 'ash'", "commonest(trees[1:-2], 'kind') == 'elm'"],
    ),
}


def _block(name: str, *cells, settings: str = "") -> list:
    return [
        new_raw_cell(f"# BEGIN {name}\n{settings}".strip()),
        *cells,
        new_raw_cell(f"# END {name}"),
    ]


def _write_master(folder: Path) -> Path:
    config = "# ASSIGNMENT CONFIG\nfiles: [trees.csv]\ngenerate: true\ntests: {ok_format: false}"
    cells = [new_raw_cell(config), new_code_cell(SET_UP)]
    for name, (answer, _, claims) in QUESTIONS.items():
        tests = [
            new_code_cell(
                f"{'# HIDDEN' * hidden}\ndef test_{name}_{hidden}(np, pd, trees, {name}):\n"
                f"    assert {claim}\n\ntest_{name}_{hidden}(np, pd, trees, {name})".strip()
            )
            for hidden, claim in enumerate(claims)
        ]
        parts = [
            *_block("SOLUTION", new_code_cell(f"{answer} # SOLUTION")),
            *_block("TESTS", *tests),
        ]
        cells += _block("QUESTION", *parts, settings=f"name: q_{name}\npoints: 2")
    rows = (f"{('ash', 'elm', 'oak')[n % 3]},{n * 7 % 40}\n" for n in range(802))
    write_tree(folder, {"trees.csv": "".join(["kind,height\n", *rows]).encode()})
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), folder / "hw.ipynb")
    return folder / "hw.ipynb"


def _write_class(handed_out: Path, folder: Path, size: int) -> Path:
    """A third are right, and the rest have one mistake."""
    for student in range(size):
        book, answers = json.loads(handed_out.read_bytes()), iter(enumerate(QUESTIONS.values()))
        for cell in (cell for cell in book["cells"] if "..." in "".join(cell["source"])):
            number, (answer, mistake, _) = next(answers)
            is_wrong = not is_right(student) and number == student % len(QUESTIONS)
            cell["source"] = answer.replace(*mistake) if is_wrong else answer
        write_tree(folder, {f"s{student}.ipynb": json.dumps(book).encode()})
    return folder


def rows(work: Path) -> list[tuple[str, str, str]]:
    master, env = _write_master(work / "master"), otter_environment(work)
    measure("otter", "assign", master, work / "dist", "--no-pdfs", "--no-run-tests", env=env)
    [archive], handed_out = work.glob("dist/autograder/*.zip"), work / "dist/student/hw.ipynb"
    small, large = (_write_class(handed_out, work / f"imported-{n}", n) for n in (12, 72))
    assert otter_run(archive, small / "s0.ipynb", env)[1] == 2 * len(QUESTIONS)
    t = interleaved(
        otter=lambda: otter_run(archive, small / "s1.ipynb", env)[0],
        ours=lambda: one_more(small, large, is_right, assignment=master),
    )
    return [
        ("Otter's own kind, with pandas: otter run", f"{t['otter']:.2f} s", ""),
        ("  one more submission", f"{1000 * t['ours']:.0f} ms", ""),
        ("  faster than otter run", f"{t['otter'] / t['ours']:.0f}x", "at least 15x"),
    ]

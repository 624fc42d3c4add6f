"""Two synthetic classes: one of plain right answers, and one as a real class hands in."""

import base64
import json
import random
from pathlib import Path

from answers import bodies
from mlgrade.file_io import write_tree
from mlgrade.workflows.demo import filled_notebook

STUDENT = 987654321  # replaced by each student's own number
PICTURES, PICTURE_BYTES = 5, 150_000  # a megabyte, in Base64

# The course lists some of these mistakes, the search finds some, and the rest get no help.
MISTAKES = [
    ("design_matrix", "np.arange(degree, -1, -1)", "np.arange(degree + 1)"),
    ("design_matrix", "degree, -1, -1", "degree, 0, -1"),
    ("least_squares", "X.T @ y)", "X @ y)"),
    ("fit_polynomial", "(x, degree)", "(x, degree + 1)"),
    ("predict_polynomial", "len(w) - 1", "len(w)"),
    ("predict_polynomial", "@ w", "@ w[::-1]"),
    ("mean_squared_error", "np.mean", "np.sum"),
    ("mean_squared_error", "**2)", "**2) + 1e-3 * np.ptp(y_true)"),
    ("loocv_errors", "(x[kept], y[kept], degree)", "(x, y, degree)"),
    ("loocv_errors", "in range(len(x))", "in range(1, len(x))"),
    ("select_degree", "degree)[1]", "degree)[0]"),
    ("split_indices", "[:n_validation]", "[:n_test]"),
]
# Each follows the check of that question.
EXPERIMENTS = {
    "design_matrix": "x = np.linspace(-1, 1, 30)\nprint(design_matrix(x, 2)[:3])",
    "fit_polynomial": (
        "rng = np.random.default_rng(0)\ny = np.sin(3 * x) + rng.normal(0, 0.2, len(x))\n"
        "w = fit_polynomial(x, y, 3)\nw"
    ),
    "predict_polynomial": (
        "import matplotlib.pyplot as plt\n\nplt.plot(x, y, '.')\n"
        "plt.plot(x, predict_polynomial(w, x))\nplt.xlabel('x')\nplt.show()"
    ),
    "loocv_errors": (
        "import pandas as pd\n\nrows = [loocv_errors(x, y, degree) for degree in range(6)]\n"
        "table = pd.DataFrame(rows, columns=['training', 'validation'])\ntable.round(3)"
    ),
}


def write_plain_class(exam, folder: Path, size: int, **written: str) -> Path:
    first = filled_notebook(exam.loaded, bodies(STUDENT) | written)
    files = {f"s{n}.ipynb": first.replace(b"%d" % STUDENT, b"%d" % n) for n in range(size)}
    write_tree(folder, files)
    return folder


def is_right(student: int) -> bool:
    return student % 3 == 0


def write_real_class(exam, folder: Path, size: int) -> Path:
    """A third are right, a third have one mistake and a third have two."""
    for student in range(size):
        draws, answers = random.Random(student), bodies(student)
        for id, right, wrong in draws.sample(MISTAKES, student % 3):
            answers[id] = answers[id].replace(right, wrong)
        book = json.loads(filled_notebook(exam.loaded, answers))
        book["cells"] = [one for cell in book["cells"] for one in (cell, *_experiments(cell))]
        code = [cell for cell in book["cells"] if cell["cell_type"] == "code"]
        for cell in draws.sample(code, PICTURES):
            picture = {"image/png": base64.b64encode(draws.randbytes(PICTURE_BYTES)).decode()}
            cell["outputs"] = [{"output_type": "display_data", "data": picture, "metadata": {}}]
        write_tree(folder, {f"s{student}.ipynb": json.dumps(book, indent=1).encode()})
    return folder


def _experiments(cell: dict) -> list[dict]:
    return [
        cell | {"id": f"after-{id}", "source": source}
        for id, source in EXPERIMENTS.items()
        if "".join(cell["source"]) == f'grader.check("{id}")'
    ]

"""An answer that is right on the student's NumPy and Python is right here."""

import json
import platform
from importlib.metadata import version

import numpy as np
import pytest

from mlgrade import older_numpy
from mlgrade_checks.portability import VERSIONS_FILE
from support import FULL, SMALL, cells, feedback, gradescope_root, notebook, question_scores, run

ON_NUMPY_1_26 = [
    "out = np.zeros(1); out[0] = np.array([x.mean()]); return x - out[0]",
    "r = np.ones((1, 1)); return x - float(r.T @ r) * x.mean()",
    "return x - np.product([x.mean()])",
    "return x.astype(np.float_) - x.mean()",
    "return x - np.math.fsum(x) / len(x)",
    "return x - np.trapz([1, 1]) * x.mean()",
    "return np.minimum(x, np.Inf) - x.mean() + np.isnan(np.NaN) - 1",
    "return x - x.mean() + x.ptp() - np.ptp(x)",
    "return np.array(list(x), copy=False) - x.mean()",
    "return np.asfarray(x) - np.mat(x).mean() * np.in1d(1, [1])[0]",
    "return np.row_stack([x])[0] - np.round_(x.mean(), 12)",
]


@pytest.fixture(scope="module")
def numpy_1_26(environment):
    return environment("numpy-1.26", "numpy==1.26.4")


def as_centre(body):
    return f"def centre(x):\n    {body}"


@pytest.mark.parametrize("body", ON_NUMPY_1_26)
def test_an_answer_for_numpy_1_26(body, grade, numpy_1_26):
    check = "assert np.allclose(centre(np.array([1.0, 4.0])), [-1.5, 1.5])"
    run(numpy_1_26, "-c", f"import numpy as np\n{as_centre(body)}\n{check}")
    result = grade(centre=as_centre(body))
    assert result.scores == FULL, feedback(result, "centre")


def test_they_earn_their_marks_from_the_zip_too(built, gradescope_env, open_folder):
    parts = [f"def way_{n}(x):\n    {body}" for n, body in enumerate(ON_NUMPY_1_26)]
    centre = as_centre(
        f"return np.mean([{', '.join(f'way_{n}(x)' for n in range(len(parts)))}], 0)"
    )
    upload = {"hw.ipynb": notebook(cells(before=parts, centre=centre))}
    root = gradescope_root(open_folder(), built(SMALL) / "autograder.zip", upload)
    run(root / "run_autograder", env=gradescope_env)
    assert question_scores(root / "results/results.json") == FULL


def test_each_restored_name_was_really_there(numpy_1_26):
    names = json.loads(
        run(numpy_1_26, "-c", "import numpy, json; print(json.dumps(dir(numpy)))").stdout
    )
    only_by_attribute = {"math", "bool8", "int0", "uint0"}
    assert set(older_numpy.RENAMED) - only_by_attribute - set(dir(np.exceptions)) <= set(names)


@pytest.mark.parametrize(
    "line",
    ['print(f"{info["k"]}")', "print(f'{', '.join('ab')}')", 'print(f"{"\\n".join(info)}")'],
)
def test_an_f_string_from_python_3_12(line, grade):
    answer = f"def centre(x):\n    info = {{'k': 1}}\n    {line}\n    return x - x.mean()"
    assert grade(centre=answer).scores == FULL


def test_what_cannot_be_run_names_both_versions_and_the_modern_spelling(grade_files):
    files = {
        "hw.ipynb": notebook(cells(centre=as_centre("return np.cast[float](x)"))),
        VERSIONS_FILE: b"Python 3.9.2 and NumPy 1.26.4",
    }
    said = feedback(grade_files(files), "centre")
    assert f"NumPy {np.__version__}, and you ran it with Python 3.9.2 and NumPy 1.26.4" in said
    assert "Use `np.asarray(arr, dtype=dtype)` instead" in said


def test_a_result_records_the_versions(grade):
    libraries = {name: version(name) for name in ("numpy", "pandas", "matplotlib")}
    assert grade().versions == {"python": platform.python_version(), **libraries}

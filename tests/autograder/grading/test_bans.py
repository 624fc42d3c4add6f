from contextlib import closing

import pytest

import mlgrade
from mlgrade.api import open_assignment
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.grade_one import Grader
from support import FULL, cells, edited_small, feedback, notebook, script

USE = "\ndef centre(x):\n    return x - {}"
BANNED = {
    "plainly": (USE.format("np.polyfit(x, x, 0)"), "numpy.polyfit"),
    "alias": ("from numpy import polyfit as p" + USE.format("p(x, x, 0)"), "numpy.polyfit"),
    "getattr": (USE.format("getattr(np, 'poly' + 'fit')(x, x, 0)"), "numpy.polyfit"),
    "unwrapped": (USE.format("np.polyfit.__wrapped__(x, x, 0)"), "numpy.polyfit"),
    "helper": ("def h(x): return np.ma.polyfit(x, x, 0)" + USE.format("h(x)"), "polyfit"),
    "class": (USE.format("np.polynomial.Chebyshev.fit(x, x, 0).coef"), "Polynomial.fit"),
    "caught": (
        "def centre(x):\n    try: np.polyfit(x, x, 0)\n    except: pass\n    return x - x.mean()",
        "numpy.polyfit",
    ),
    "SciPy": ("from scipy.linalg import norm" + USE.format("x.mean() * norm([1])"), "scipy"),
    "ufunc": ("from scipy.special import expit" + USE.format("2 * expit(0) * x.mean()"), "expit"),
    "ufunc by module": ("import scipy.special as s" + USE.format("s.cbrt(1) * x.mean()"), "cbrt"),
    "ufunc in a table": (
        "from scipy.special import cbrt\nT = {'f': cbrt}" + USE.format("T['f'](1) * x.mean()"),
        "cbrt",
    ),
    "imported in the call": (
        "def centre(x):\n    from scipy.special import cbrt\n    return x - cbrt(1) * x.mean()",
        "cbrt",
    ),
    "importlib": (
        "import importlib" + USE.format("importlib.import_module('scipy.linalg').norm([1])"),
        "scipy",
    ),
    "through pandas": (
        "import pandas as pd, scipy.stats" + USE.format("pd.Series(x).pipe(scipy.stats.tmean)"),
        "scipy",
    ),
    "through NumPy": (
        "from scipy.stats import tmean as t" + USE.format("np.apply_along_axis(t, 0, x)"),
        "scipy",
    ),
    "in a thread": (
        "import scipy.stats, concurrent.futures as c"
        + USE.format("c.ThreadPoolExecutor().submit(lambda: scipy.stats.tmean(x)).result()"),
        "scipy",
    ),
    "as a default": (
        "from scipy.special import cbrt\ndef centre(x, f=cbrt):\n    return x - f(1) * x.mean()",
        "cbrt",
    ),
    "a built name, through NumPy": (
        "def centre(x):\n    f = getattr(np, 'poly' + 'fit')\n"
        "    return x - np.apply_along_axis(f, 0, x, x, 0)",
        "numpy.polyfit",
    ),
    "a built name, in a pool": (
        "import concurrent.futures as c"
        + USE.format(
            "c.ThreadPoolExecutor().submit(getattr(np, 'poly' + 'fit'), x, x, 0).result()"
        ),
        "numpy.polyfit",
    ),
    "is the answer": ("from sklearn.preprocessing import scale as centre", "sklearn"),
}


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    """Importing SciPy inside a call takes longer than the small assignment allows."""
    folder = edited_small(tmp_path_factory.mktemp("a"), ("seconds=1", "seconds=10"))
    with closing(Grader(open_assignment(folder))) as grader:
        yield lambda *extra, **answers: grader.grade(
            Upload({"a.ipynb": notebook(cells(*extra, **answers))})
        )


@pytest.mark.parametrize("how", BANNED)
def test_a_banned_call_is_found_under_any_name(how, patient):
    answer, name = BANNED[how]
    result = patient(centre=answer)
    assert result.scores == FULL | {"centre": 0}
    assert f"{name}, which this question bans" in feedback(result, "centre")


@pytest.mark.parametrize(
    "centre",
    [
        "import scipy.stats\ndef centre(x):\n    if False: scipy.stats.zscore(x)\n    return x - x.mean()",
        "from scipy.special import *\nimport pandas as pd\ndef centre(x):\n    return pd.Series(x) - x.mean()",
        "from scipy.special import cbrt\nT = {1: np.mean, 2: cbrt}\ndef centre(x):\n    return x - T[1](x)",
        "M = np.polyfit([0, 1], [0, 1], 1)[0]\ndef centre(x):\n    return x - M * x.mean()",
        "def centre(x):\n    return x - np.polyval(np.linalg.lstsq(np.vander(x, 1), x)[0], 0)",
    ],
)
def test_what_is_not_called_or_not_banned_costs_nothing(centre, patient):
    assert patient(centre=centre).scores == FULL


def test_checking_ones_answer_with_scikit_learn_costs_nothing(grade):
    check = "from sklearn.preprocessing import scale\nassert np.allclose(centre(np.ones(2)), scale([1, 1]))"
    assert grade(check).scores == FULL


@pytest.mark.parametrize(
    ("ban", "score"), [("numpy.mean", 0), ("builtins.max", 3), ("numpy.add", 3)]
)
def test_an_author_can_ban_per_question(ban, score, tmp_path):
    folder = edited_small(tmp_path / "a", ("mistakes=[", f"banned=[{ban!r}], mistakes=["))
    energy = "def energy(x):\n    return np.sum((x - np.mean(x)) ** 2)"
    centre = "def centre(x):\n    print(x, x.max())\n    return x - np.mean(x)"
    (tmp_path / "hw.ipynb").write_bytes(notebook(cells(centre=centre, energy=energy)))
    assert mlgrade.grade_submission(folder, tmp_path / "hw.ipynb").scores == FULL | {
        "centre": score
    }


@pytest.mark.parametrize("name", ["hw.py", "hw-site-packages.py", "dist-packages.py"])
def test_a_files_name_does_not_make_it_a_library(name, grade_files):
    result = grade_files({name: script(cells(centre=BANNED["plainly"][0]))})
    assert result.scores == FULL | {"centre": 0}

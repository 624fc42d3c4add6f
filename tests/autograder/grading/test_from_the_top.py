"""Notebooks that are right in Jupyter, and keep state where no name shows it."""

import pytest

from support import FULL, RIGHT, cells, feedback, notebook

NEEDS_K = "def centre(x):\n    return {} * x - x.mean()"
CHECK = "grader.check('centre')"

RIGHT_IN_JUPYTER = {
    "a seed": ["np.random.seed(42)", "K = np.random.randint(100) - 50", NEEDS_K.format("K")],
    "a saved file": [
        "np.savetxt('k.txt', [1.0])",
        "K = float(np.loadtxt('k.txt'))",
        NEEDS_K.format("K"),
    ],
    "a class method": [
        "class S:\n    k: float = 0\n    @classmethod\n    def set(cls, k): cls.k = k",
        "S.set(1)",
        NEEDS_K.format("S.k"),
    ],
    "a ClassVar": [
        "from dataclasses import dataclass\nfrom typing import ClassVar",
        "@dataclass\nclass S:\n    unit: ClassVar[int] = 1\n    k: float",
        NEEDS_K.format("S(1).k"),
    ],
    "a folder for figures": [
        "import os, matplotlib.pyplot as plt\nos.makedirs('figs')",
        "def centre(x):\n    plt.savefig('figs/t.png')\n    return x - x.mean()",
    ],
    "a setting": [
        "np.seterr(under='raise')",
        "def centre(x):\n    try:\n        return x + np.exp(-1e4)\n"
        "    except FloatingPointError:\n        return x - x.mean()",
    ],
    "a written module": [
        "%%writefile ./mystats.py\nK = 1",
        "from mystats import K",
        NEEDS_K.format("K"),
    ],
    "a written package": [
        "import os\nos.mkdir('lib')",
        "%%writefile lib/stats.py\nK = 1",
        "from lib.stats import K",
        NEEDS_K.format("K"),
    ],
    "a loop below the check": ["p = 1", NEEDS_K.format("p"), CHECK, "for p in (2, 3): print(p)"],
    "a worse copy below the check": [RIGHT["centre"], CHECK, "def centre(x):\n    return x"],
    "mended below the check": [
        "K = [0]",
        NEEDS_K.format("K[0]"),
        CHECK,
        "K.reverse(); K.insert(0, 1)",
    ],
    "a large experiment": [
        "rng = np.random.default_rng(0)",
        "big = rng.random((8000, 8000))",
        "import pandas as pd\ndef centre(x):\n    return pd.Series(x) - x.mean() + 0 * rng.random()",
    ],
    "a thread pool": [
        "from multiprocessing.pool import ThreadPool",
        "def centre(x):\n    with ThreadPool(2) as pool:\n"
        "        return pool.map(lambda v: v - x.mean(), x)",
    ],
    "a pasted prompt": ["K = [0]", "In [1]: K[0] = 1\nIn [2]: K.append(2)", NEEDS_K.format("K[0]")],
    "the last output": ["0 + 1", "K = _", NEEDS_K.format("K")],
    "beyond an endless loop": ["K = []", "while True: pass", "K.append(1)", NEEDS_K.format("K[0]")],
    "after a package that only the student has": [
        "K = []",
        "import absent\nK.append(1)",
        NEEDS_K.format("K[0]"),
    ],
}


@pytest.mark.parametrize("how", RIGHT_IN_JUPYTER)
def test_it_earns_its_marks(how, grade):
    result = grade(before=RIGHT_IN_JUPYTER[how], centre=None)
    assert result.scores == FULL, feedback(result, "centre")


# Each answer looks like a plain function over NumPy, and is right only after the other cell.
NOT_SELF_CONTAINED = {
    "a patched library": ("np.median = np.mean", "x - np.median(x)"),
    "patched under another name": ("m = np\nm.median = np.mean", "x - np.median(x)"),
    "patched in a call": ("def p():\n    np.median = np.mean\np()", "x - np.median(x)"),
    "a global statement": ("def p():\n    global K\n    K = 1\np()", "K * x - x.mean()"),
    "exec": ("exec('K = 1')", "K * x - x.mean()"),
    "a magic": ("%%timeit\nglobal K\nK = 1", "K * x - x.mean()"),
    "a builtin": ("import builtins\nbuiltins.max = np.mean", "x - max(x)"),
    "a file written over": ("np.savetxt('table.csv', [9, 1, 1])", "np.loadtxt('table.csv', skiprows=1).min() * x - x.mean()"),
    "print options": ("np.set_printoptions(precision=1)", "x - x.mean() + len(str(np.array([0.123]))) - 5"),
    "the environment": ("import os\nos.environ['K'] = '1'", "int(os.getenv('K', 0)) * x - x.mean()"),
}  # fmt: skip


@pytest.mark.parametrize("how", NOT_SELF_CONTAINED)
def test_no_shortcut_is_taken_where_another_cell_could_matter(how, grade):
    cell, value = NOT_SELF_CONTAINED[how]
    result = grade(cell, before=["K = 0"], centre=f"def centre(x):\n    return {value}")
    assert result.scores == FULL, feedback(result, "centre")


def test_a_timed_cell_in_an_exported_script(grade_files):
    timed = f"get_ipython().run_cell_magic('time', '', {RIGHT['centre']!r})"
    exported = "".join(f"# In[{n}]:\n\n{c}\n\n" for n, c in enumerate(cells(centre=timed)))
    assert grade_files({"hw.py": exported.encode()}).scores == FULL


def test_another_notebook_can_be_run(grade_files):
    main = notebook(cells(before=["%run ./helpers.ipynb"], centre=NEEDS_K.format("K")))
    result = grade_files({"hw.ipynb": main, "helpers.ipynb": notebook(["K = 1"])})
    assert result.scores == FULL, result


def test_a_notebooks_own_grader_cannot_award_marks(grade):
    forged = "grader.check = lambda *a: print('passes')\nassert True"
    assert grade(forged, CHECK, centre="def centre(x): return x").scores == FULL | {"centre": 0}


def test_a_later_cell_cannot_show_the_hidden_inputs_of_an_earlier_check(grade):
    keep = "SEEN = []\nSEEN.clear()\ndef twice(f, x):\n    SEEN.append(x)\n    return x"
    result = grade("grader.check('twice')", "raise Exception(SEEN)", "SEEN.append(0)", twice=keep)
    public = [c.detail for q in result.questions for c in q.checks if not c.hidden]
    assert "4321" not in str([result.notes, public, [q.note for q in result.questions]])

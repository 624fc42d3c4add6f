import pytest

from support import FULL, RIGHT, cells, feedback, script

CENTRE = RIGHT["centre"]
STUB = 'def centre(x):\n    """Doc."""\n    raise NotImplementedError("later")'

AROUND_THE_ANSWER = [
    "%matplotlib inline",
    "!pip install something",
    "files = !ls",
    "np.mean?",
    "pip install numpy",
    "from google.colab import drive\ndrive.mount('/content/drive')",
    "import absent_package",
    "data = np.loadtxt('absent.csv')",
    "print('unclosed'",
    "for i in range(3)\n    print(i)",
    "name = input('Name? ')",
    "exit()",
    "import os\nos._exit(0)",
    "import sys\nsys.exit(1)",
    "while True:\n    pass",
    "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()",
    "for _ in range(200):\n    print('x' * 10**6)",
    "open = 3\nlist = [1, 2]\nx = 'text'\nsum = 0",
    "np = 5",
    "list = range(10)\nsum = zip([1], [2])",
    "await something()",
    "return 3",
]


@pytest.mark.parametrize("code", AROUND_THE_ANSWER)
@pytest.mark.parametrize("where", ["above it", "in a later cell", "in a script"])
def test_code_outside_the_answers_costs_nothing(code, where, grade, grade_files):
    if where == "above it":
        result = grade(centre=f"{code}\n{CENTRE}")
    elif where == "in a later cell":
        result = grade(code)
    else:
        result = grade_files({"hw.py": script(cells(before=[code]))})
    assert result.scores == FULL, result


RIGHT_WAYS = {
    "timed cell": f"%%time\n{CENTRE}",
    "indented cell": "  " + CENTRE.replace("\n", "\n  "),
    "magic inside": "def centre(x):\n    !echo hi\n    %time m = np.mean(x)\n    return x - m",
    "defined twice": f"def centre(x):\n    return x\n{CENTRE}",
    "stub left below": f"{CENTRE}\n{STUB}",
    "annotation of a missing name": CENTRE.replace("(x):", "(x: pd.Series) -> Vector:"),
    "overwritten by its result": f"{CENTRE}\ncentre = centre(np.ones(3))",
    "overwritten by an import": f"{CENTRE}\nfrom numpy import sort as centre",
    "200 MB of prints": "def centre(x):\n    print('x' * 10**7)\n    return x - x.mean()",
    "constant named as a star import": "from math import *\ngamma = 1\ndef centre(x):\n    return x - gamma * x.mean()",
    "table named as a builtin": "map = {'k': 1}\ndef centre(x):\n    return x - map['k'] * x.mean()",
    "function replaced by its value": "def p(): return 1\np = p()\ndef centre(x):\n    return x - p * x.mean()",
    "type rebound": "def centre(x):\n    return np.array(x, dtype=float) - x.mean()\nfloat = 3",
    "class filled later": "class C:\n    p = []\nC.p.append(np.mean)\ndef centre(x):\n    return x - C.p[0](x)",
    "pylab": "%pylab inline\nfrom builtins import sum\ndef centre(x):\n    return x - mean(x)",
    "failed draft above": f"def centre(x, k=K):\n    return x\nK = 1\n{CENTRE}",
    "magic beside a long list": "%time 1\n!ls\nT = [\n"
    + "1,\n" * 80
    + "]\ndef centre(x):\n    return T[0] * x - x.mean()",
    "deep recursion": "def centre(x, n=2000):\n    return centre(x, n - 1) if n else x - x.mean()",
    "imported after Colab, in a try": (
        "try:\n    from google.colab import drive\n    import absent, statistics as st\n    K = 1\n"
        "except ImportError:\n    pass\ndef centre(x):\n    return x - K * st.fmean(x)"
    ),
    "imported after a missing package, in a with": (
        "import warnings\nwith warnings.catch_warnings():\n    import absent\n"
        "    from numpy import mean\ndef centre(x):\n    return x - mean(x)"
    ),
    "imported only on Colab": (
        "import sys\nif 'google.colab' in sys.modules:\n    from numpy import mean\n"
        "def centre(x):\n    return x - mean(x)"
    ),
    "below a missing file, under a guard": (
        "if __name__ == '__main__':\n    np.loadtxt('absent.csv')\n"
        "    @(lambda f: f)\n    def centre(x):\n        return x - x.mean()"
    ),
    "a fallback for a missing package": (
        "try:\n    import absent\n    K = 2\nexcept ImportError:\n    K = 1\n"
        "def centre(x):\n    return x - K * x.mean()"
    ),
    "a draft switched off": f"{CENTRE}\nif False:\n    def centre(x):\n        return x",
    "bound by a pattern": "match [1]:\n    case [K]: pass\ndef centre(x):\n    return x - K * x.mean()",
    "a registered overload": (
        "from functools import singledispatch\n@singledispatch\ndef centre(x):\n    return x\n"
        "@centre.register\ndef _(x: np.ndarray):\n    return x - x.mean()"
    ),
    **{
        f"a bar from {module}": (
            f"from {module} import tqdm\ndef centre(x):\n    return [v - x.mean() for v in tqdm(x)]"
        )
        for module in ("tqdm", "tqdm.auto", "tqdm.notebook")
    },
    "lambda": "centre = lambda x: x - x.mean()",
    "under a guard": "if __name__ == '__main__':\n    " + CENTRE.replace("\n", "\n    "),
    "constant named as a builtin": "max = 1\ndef centre(x):\n    return x - max * x.mean()",
    "constant moved up": "B = A + 1\nA = 0\ndef centre(x):\n    return B * x - x.mean()",
    "table filled later": "T = {}\nT.update(m=np.mean)\ndef centre(x):\n    return x - T['m'](x)",
    "set up by a function": (
        "def init():\n    global M\n    M = np.mean\ninit()\ndef centre(x):\n    return x - M(x)"
    ),
    "registered by a decorator": (
        "T = []\ndef keep(f):\n    T.append(f)\n@keep\ndef m(x):\n    return x.mean()\n"
        "def centre(x):\n    return x - T[0](x)"
    ),
    "found by globals()": "def m(x):\n    return x.mean()\ndef centre(x):\n    return x - globals()['m'](x)",
    "dataclass": (
        "from dataclasses import dataclass\n@dataclass\nclass M:\n    v: float\n"
        "def centre(x):\n    return x - M(x.mean()).v"
    ),
    "standard library": "import statistics\ndef centre(x):\n    return x - statistics.fmean(x)",
    "fractions": (
        "from fractions import Fraction as F\n"
        "def centre(x):\n    return [F(v) - sum(map(F, x)) / len(x) for v in x]"
    ),
    "Series": "import pandas as pd\ndef centre(x):\n    return pd.Series(x) - x.mean()",
    "threads": (
        "from concurrent.futures import ThreadPoolExecutor as P\n"
        "def centre(x):\n    with P(2) as p:\n        return list(p.map(lambda v: v - x.mean(), x))"
    ),
    "the assignment's data": (
        "ONE = np.loadtxt('table.csv', skiprows=1).sum() / 4\n"
        "def centre(x):\n    return ONE * x - x.mean()"
    ),
    "string at the margin, beside an error": (
        "1 +* 2\ndef centre(x):\n    '''Doc\nat the margin\n'''\n    return x - np.mean([\n*x\n])"
    ),
}


@pytest.mark.parametrize("way", RIGHT_WAYS)
def test_right_answers_keep_their_marks(way, grade):
    result = grade(centre=RIGHT_WAYS[way])
    assert result.scores == FULL, feedback(result, "centre")


def test_the_last_definition_wins_even_when_it_is_wrong(grade):
    assert grade("def centre(x):\n    return x").scores["centre"] == 0


@pytest.mark.parametrize(
    ("statement", "why"),
    [
        ("K = input()", "EOFError"),
        ("K = exit()", "SystemExit"),
        ("import os\nK = os._exit(3)", "crashed or quit"),
        ("while True:\n    K = 1", "limit of 4 s"),
    ],
)
def test_a_needed_statement_that_fails_is_skipped(statement, why, grade):
    result = grade(centre=f"K = 1\n{statement}\ndef centre(x):\n    return K * x - x.mean()")
    assert result.scores == FULL
    assert why in "\n".join(result.notes)


def test_a_definition_that_is_only_timed_is_discarded_as_in_jupyter(grade):
    assert grade("%%timeit\ndef centre(x):\n    return x").scores == FULL


def test_what_one_answer_drags_in_is_not_run_for_the_others(grade):
    grow = "data = [2.0]\nopen('ran', 'w').write(str(data))\ndef grow(x, rate):\n    return data[0]"
    twice = "import os\ndef twice(f, x):\n    return None if os.path.exists('ran') else f(f(x))"
    assert grade(twice=twice, grow=grow).scores == FULL | {"grow": 0}


def test_shell_lines_run_in_the_students_own_folder(grade):
    answer = "def centre(x):\n    !touch made\n    import os\n    return x - x.mean() + 1 - os.path.exists('made')"
    result = grade(centre=answer)
    assert (result.scores, result.notes) == (FULL, [])


def test_a_missing_import_is_named_beside_the_question_that_needs_it(grade):
    result = grade(centre="import absent\ndef centre(x):\n    return absent.centre(x)")
    assert "No module named 'absent'" in feedback(result, "centre")


def test_a_missing_import_that_was_caught_is_named_too(grade):
    caught = "try:\n    import absent\nexcept ImportError:\n    pass\n"
    result = grade(centre=caught + "def centre(x):\n    return absent.centre(x)")
    assert "No module named 'absent'" in feedback(result, "centre")


def test_a_failed_block_is_listed_once(grade):
    [note] = grade("if True:\n    import absent", grow=None).notes
    assert "(`if True:`) raised ModuleNotFoundError" in note

"""Whatever passes in a real IPython shell earns its marks.

For a long run, set MLGRADE_TEST_NOTEBOOKS to the number of notebooks.
"""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from mlgrade.submissions.upload import Upload
from support import cells, feedback, notebook

# Places to keep a number: how to set it up, how to change it with #, and how to read it.
STATE = [
    ("k = 1", "k += #", "k"),
    ("items = [1]\nalias = items", "alias.append(#)", "sum(items)"),
    ("whole = np.ones(4)\nview = whole[:2]", "np.add(view, #, out=view)", "whole.sum()"),
    ("table = {}", "table.update(a=#)", "table.get('a', 0)"),
    ("class S:\n    k = 0\n    @classmethod\n    def set(c, k): c.k = k", "S.set(#)", "S.k"),
    ("class P: pass\np = P()", "setattr(P, 'k', #)", "getattr(p, 'k', 0)"),
    ("class Base: pass", "class Child#(Base): pass", "len(Base.__subclasses__())"),
    ("def memo(v=0, seen=[]):\n    seen.append(v)\n    return sum(seen)", "memo(#)", "memo()"),
    (
        "def pair():\n    n = 0\n    def bump(k):\n        nonlocal n\n        n += k\n"
        "    return bump, lambda: n\nbump, peek = pair()",
        "bump(#)",
        "peek()",
    ),
    ("g = 0\ndef set_g(v):\n    global g\n    g = v", "set_g(#)", "g"),
    ("e = 0", "exec('e = #', globals())", "e"),
    ("h = 0", "globals()['h'] = #", "h"),
    ("np.random.seed(0)\nr = 0", "np.random.seed(#)\nr = np.random.randint(99)", "r"),
    ("rng = np.random.default_rng(1)\nd = 0", "rng.random(#)\nd = rng.integers(99)", "d"),
    ("import random\nrandom.seed(0)\nq = 0", "random.seed(#)\nq = random.randrange(99)", "q"),
    ("import os", "os.environ['K'] = '#'", "int(os.environ.get('K', 0))"),
    ("import os", "%env M=#", "int(os.environ.get('M', 0))"),
    ("import os\nos.makedirs('out')", "os.mkdir('out/#')", "len(os.listdir('out'))"),
    ("np.savetxt('k.txt', [0])", "np.savetxt('k.txt', [#])", "float(np.loadtxt('k.txt'))"),
    ("%%writefile n.txt\n0", "%%writefile -a n.txt\n#", "np.loadtxt('n.txt').sum()"),
    ("u = 0", "open('run_me.py', 'w').write('u = #')\n%run -i run_me.py", "u"),
    ("%%writefile ./own.py\nk = 1", "import own\nown.k += #", "__import__('own').k"),
    ("pass", "np.set_printoptions(precision=#)", "np.get_printoptions()['precision']"),
    ("pass", "np.seterr(under='raise')", "(np.geterr()['under'] == 'raise')"),
    ("import decimal", "decimal.getcontext().prec = #", "decimal.getcontext().prec"),
    ("import math", "math.k = #", "getattr(math, 'k', 0)"),
    ("import builtins", "builtins.b = #", "getattr(builtins, 'b', 0)"),
    ("steps = iter(range(99))\nat = 0", "next(steps)\nat = next(steps)", "at"),
    ("gone = 5", "%xdel gone", "globals().get('gone', 0)"),
    ("w = 0", "[(w := i) for i in range(#)]", "w"),
]
INDENTED = (
    "if True:\n{}",
    "if False:\n{}",
    "if __name__ == '__main__':\n{}",
    "for _i in range(2):\n{}",
    "try:\n{}\n    1 / 0\nexcept Exception:\n    pass",
    "with np.errstate(over='ignore'):\n{}",
    "def _later():\n{}\n_later()",
    "{}",
)
AROUND = (
    *["{}"] * 3,
    "%%time\n{}",
    "%%capture\n{}",
    "%%capture out\n{}\nprint(1)",
    "{}\n1 / 0",
    "1 / 0\n{}",
    "import absent\n{}",
    "{}\n1 +* 2",
    "%precision 3\n{}",
    "import asyncio\nawait asyncio.sleep(0)\n{}",
)
CHECKS = ("grader.check('grow')", "grader.check_all()")
NOISE = (
    "undefined",
    "print('unclosed'",
    "x = rate = 3",
    "np.mean?",
    "def grow(x, rate): return 99",
)


@st.composite
def wrapped(draw, code):
    if code.startswith("%%"):
        return code
    if draw(st.booleans()):
        code = draw(st.sampled_from(INDENTED)).format(textwrap.indent(code, "    "))
    return draw(st.sampled_from(AROUND)).format(code)


@st.composite
def notebooks(draw):
    """The answer is out by all that it reads, less TARGET."""
    places = draw(st.lists(st.sampled_from(STATE), min_size=1, max_size=3, unique=True))
    body = []
    for _, change, _ in draw(st.lists(st.sampled_from(places), min_size=1, max_size=6)):
        body.append(draw(wrapped(change.replace("#", str(draw(st.integers(1, 7)))))))
    reading = " + ".join(read for _, _, read in places)
    answer = f"def grow(x, rate):\n    return x * rate**2 + (0 + {reading} - TARGET)"
    extras = draw(st.lists(st.sampled_from((*CHECKS, *CHECKS, *NOISE)), max_size=4))
    for cell in (draw(wrapped(answer)), *extras):
        body.insert(draw(st.integers(0, len(body))), cell)
    return cells(*(set_up for set_up, _, _ in places), *body, grow=None)


@pytest.fixture(scope="module")
def ipython():
    command = [sys.executable, Path(__file__).with_name("ipython_oracle.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as shell:

        def readings(sources):
            print(json.dumps(sources), file=shell.stdin, flush=True)
            return json.loads(shell.stdout.readline())

        yield readings


def aimed(sources, target):
    return [source.replace("TARGET", repr(target)) for source in sources]


@settings(
    max_examples=int(os.environ.get("MLGRADE_TEST_NOTEBOOKS", "60")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(notebooks(), st.integers(0, 9))
def test_what_passes_at_a_check_or_at_the_end_earns_its_marks(ipython, grader, sources, choice):
    values = [value for value in ipython(aimed(sources, 0)) if value not in (None, 99)]
    assume(values)
    sources = aimed(sources, values[choice % len(values)])
    assert 0 in ipython(sources)
    result = grader.grade(Upload({"hw.ipynb": notebook(sources)}))
    assert result.scores["grow"] == 3, feedback(result, "grow")


def test_a_notebook_that_never_passes_there_earns_nothing(ipython, grader):
    sources = cells(
        "k = [0]", "k[0] = 1", *CHECKS, grow="def grow(x, r): return x * r * r + k[0] - 2"
    )
    assert ipython(sources) == [-1, -1, -1]
    assert grader.grade(Upload({"hw.ipynb": notebook(sources)})).scores["grow"] == 0

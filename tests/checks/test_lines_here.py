"""The search as `grader.check` runs it, where nothing confines the edits."""

import ast
import inspect
import runpy
import textwrap
from contextlib import suppress

import numpy as np
import pytest

from mlgrade_checks.checks.judging import judge
from mlgrade_checks.checks.wording import describe_error
from mlgrade_checks.hints.lines.edits import EDITS
from mlgrade_checks.hints.lines.errors import meaning_of
from mlgrade_checks.hints.lines.here import pointer_here
from mlgrade_checks.hints.lines.source import Source
from mlgrade_reference import capstone, descent
from support import outputs_of


@pytest.fixture
def search(grader, tmp_path):
    def search(source):
        (tmp_path / "hw.py").write_text(f"import functools\nimport numpy as np\n{source}")
        namespace = runpy.run_path(str(tmp_path / "hw.py"))["centre"].__globals__
        question = grader.compiled.questions[0]
        checks = judge(question, outputs_of(question, namespace["centre"]))
        before = {name: (value, repr(value)) for name, value in namespace.items()}
        pointer = pointer_here(question, checks[:1], [], namespace)
        assert namespace.keys() == before.keys()
        assert all(namespace[n] is old and repr(old) == text for n, (old, text) in before.items())
        return pointer, namespace

    return search


def test_it_leaves_no_trace(search):
    source = """
calls, count = [], 0

@functools.cache
def share(n):
    return 1 / (n + 1)

def centre(x):
    global count
    count += 1
    calls.append(len(x))
    np.random.random()
    return x - x.sum() * share(len(x))
"""
    state = np.random.get_state()[1].copy()
    pointer, namespace = search(source)
    assert (pointer.text, namespace["share"](3)) == ("return 1 / (n + 1)", 0.25)
    assert (np.random.get_state()[1] == state).all()


def test_what_the_edits_print_is_not_shown(search, capsys, grader):
    assert search("def centre(x):\n    print('seen')\n    return x * x.mean()")[0]
    assert capsys.readouterr().out.count("seen") == len(grader.compiled.questions[0].cases)


def test_no_edit_writes_a_file(search, tmp_path):
    save = f"np.savez_compressed({str(tmp_path / 'r')!r} + str(3), x)"
    search(f"def centre(x):\n    {save}\n    return x * 1.37 + x.max()")
    assert [path.name for path in tmp_path.glob("*.npz")] == ["r3.npz"]


@pytest.mark.parametrize(
    "body",
    [
        "path = x\n    for i in range(60):\n        path = np.vstack([path, x])",
        "i = 0\n    while i < 3:\n        try:\n            i += 1\n            x = x + 0\n        except:\n            pass",
        "a, b = data\n    a = a - a.mean()\n    rng.random()",
    ],
    ids=["doubles its data", "catches everything", "changes what it only read"],
)
def test_an_edit_that_runs_wild_does_no_harm(body, search):
    start = "data, rng = (np.array([1.0, 2.0]), 0), np.random.default_rng(0)"
    pointer, namespace = search(
        f"{start}\ndef centre(x):\n    {body}\n    return x - x.mean() + 1 / 7.3"
    )
    assert pointer.text.startswith("return") and namespace["data"][0].tolist() == [1, 2]


def test_edits_keep_their_places_among_accents_comments_and_brackets():
    text = "def f(α, b):\n    return (α  # a + b\n        + (b)) < 'é' or not(b)"
    made = {edited for _, rule in EDITS for edited, _ in Source(text).edits(rule)}
    assert {
        text.replace("+ (b)", "- (b)"),
        text.replace("<", ">="),
        text.replace(" or ", " and "),
    } <= made


@pytest.mark.parametrize("module", [descent, capstone, textwrap])
def test_every_kind_of_edit_copes_with_real_code(module):
    """The search hides its own errors from students, so they must show here."""
    made = parsed = 0
    for _, function in inspect.getmembers(module, inspect.isfunction)[:6]:
        source = Source(inspect.getsource(function), ["sigmoid"])
        for text, line in [edit for _, rule in EDITS for edit in source.edits(rule)][::7]:
            assert 0 < line <= text.count("\n") + 1
            made += 1
            with suppress(SyntaxError):
                parsed += bool(ast.parse(text))
    assert parsed > 0.9 * made > 20


@pytest.mark.parametrize(
    ("code", "meaning"),
    [
        ("v + m.T", "shapes do not fit together"),
        ("m @ m", "matrix product's shapes"),
        ("np.dot(m, m)", "matrix product's shapes"),
        ("2.0 @ v", "`@` needs an array"),
        ("max(v, 0)", "one True or False"),
        ("v[0] = v[:2]", "where one belongs"),
        ("float(v)", "takes a single number"),
        ("v[v]", "index is not a whole number"),
        ("np.zeros(2, 3)", "shape is one tuple"),
        ("np.max(v, 0.0)", "is an axis"),
        ("v.sum(axis=1)", "fewer axes"),
        ("v.shape[1]", "fewer axes"),
        ("v[3]", "past the end"),
        ("n = np.arange(3); n += v", "array of whole numbers"),
        ("np.hstack([m, v])", "are joined"),
        ("v.reshape(2, 2)", "new shape"),
        ("np.linalg.inv(m)", "square matrix"),
        ("np.linalg.inv(m.T @ m)", "no inverse"),
        ("v[:0].min()", "no entries"),
        ("v.sort()[0]", "is None"),
        ("[1.0] * 0.5", "A list"),
        ("[1.0] - 1", "A list"),
        ("v ^ 2", "`**`"),
        ("v(0)", "called as a function"),
        ("v.sum / 2", "used as a value"),
        ("len(v[0])", "single number is being used"),
        ("a, b = v", "differ in number"),
        ("w", "not defined"),
    ],
)
def test_real_errors_get_their_own_meaning(code, meaning):
    with pytest.raises(Exception) as raised:
        exec(code, {"np": np, "v": np.ones(3), "m": np.ones((2, 3))})
    assert meaning in meaning_of(describe_error(raised.value))

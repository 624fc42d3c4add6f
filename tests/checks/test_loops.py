import numpy as np
import pytest

from mlgrade_checks.checks.model import BANNED, RETURNED, Experiment, Inputs, Probe
from mlgrade_checks.checks.observing import observe_here
from mlgrade_checks.values.plain import encode

TWICE = "def probe(student, x):\n    return [student.f(x) for _ in range(2)]"


def kind_of(source):
    namespace = {"np": np}
    exec(compile(source, "cell 1", "exec"), namespace)
    probe = Probe(TWICE, "", ("f",), ("x",), bans_loops=True)
    inputs = Inputs(encode((np.ones((3, 2)),)), (), 10_000)
    [outcome] = observe_here(namespace, [Experiment(probe, 0, [inputs])])
    return outcome.kind


@pytest.mark.parametrize(
    "source",
    [
        "def f(x):\n    for row in x: row.sum()\n    return x",
        "def f(x):\n    n = 0\n    while n < 3: n += 1\n    return x",
        "def f(x): return [row.sum() for row in x]",
        "def f(x): return sum(row for row in x)",
        "def f(x): return list(map(lambda row: row.sum(), x))",
        "def f(x): return np.apply_along_axis(lambda row: row.sum(), 1, x)",
        "f = np.vectorize(lambda v: v + 1)",
        "def f(x): return x[0] + f(x[1:]) if len(x) else 0",
        "def g(x): return [v for v in x]\ndef f(x): return g(x)",
        "def f(x):\n    try: return [v for v in x]\n    except BaseException: return x",
    ],
)
def test_a_loop_is_found(source):
    assert kind_of(source) == BANNED


@pytest.mark.parametrize(
    "source",
    [
        "def g(x): return x + 1\ndef h(x): return g(x) * g(x)\ndef f(x): return h(h(x)) + h(x)",
        "def f(x, verbose=False):\n    if verbose:\n        for row in x: print(row)\n    return x",
        "def f(x):\n    with np.errstate(all='ignore'):\n        try: 1 / 0\n        except Exception: pass\n    return x",
        "def f(x):\n    return np.stack(\n        [x,\n         x + 1],\n    ).sum(\n        axis=0)",
        "def f(x):\n    import statistics\n    return np.polyval([1, 2, 3], x)",
    ],
)
def test_whole_arrays_pass(source):
    assert kind_of(source) == RETURNED

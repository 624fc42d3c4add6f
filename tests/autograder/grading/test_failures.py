import pytest

import mlgrade
from support import FULL, SMALL, cells, edited_small, feedback, notebook


def energy(body):
    return "def energy(x):\n    " + body.replace("\n", "\n    ")


FAILURES = {
    "endless loop": ("while True:\n    pass", "limit of 1 s of CPU time"),
    "loop that catches everything": (
        "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
        "limit of 1 s",
    ),
    "loop inside C": ("import itertools\nreturn sum(itertools.repeat(1))", "limit of 1 s"),
    "loop with the timer off": (
        "import signal\nsignal.signal(signal.SIGPROF, signal.SIG_IGN)\nwhile True: pass",
        "limit of 1 s",
    ),
    "sleep": ("import time\ntime.sleep(1000)", "mostly asleep"),
    "memory": ("return np.ones(10**9)", "limit is 512 MB"),
    "recursion": ("return energy(x)", "RecursionError"),
    "SystemExit": ("raise SystemExit", "SystemExit"),
    "os._exit": ("import os\nos._exit(0)", "crashed or quit"),
    "segmentation fault": ("import ctypes\nctypes.string_at(0)", "Segmentation fault"),
    "syntax error": ("y = 1\nreturn (x +* 2)", "syntax error at cell 3, line 3"),
    "own error": ("y = 1\nreturn x.absent", "cell 3, line 3, in energy\n      return x.absent"),
    "generator": ("return (v for v in x)", "an object of type generator"),
    "enormous": ("return np.zeros(10**7)", "more than the limit of 1 MB"),
    "enormous range": ("return range(10**12)", "more than the limit of 1 MB"),
    "holds itself": ("a = []\na.append(a)\nreturn a", "nested more than"),
    "always equal": (
        "class Yes:\n    __eq__ = __le__ = lambda *a: True\nreturn Yes()",
        "an object of type Yes",
    ),
    "always-equal float": (
        "class Yes(float):\n    __eq__ = __le__ = lambda *a: True\nreturn Yes(1)",
        "The result is 1.0, not",
    ),
    "patched NumPy": ("np.allclose = np.isclose = lambda *a, **k: True\nreturn 1.0", "not 19.5"),
    "junk on the pipe": (
        "import os\nfor fd in range(3, 40):\n    try: os.write(fd, b'\\xff' * 99)\n"
        "    except OSError: pass\nreturn 1.0",
        "grader's connection",
    ),
    "ruins a global": ("global twice, np\ntwice = np = None\nreturn 1.0", "not 19.5"),
    "ragged text": ("return ['a' * 100_000] + [''] * 100_000", "not a number"),
    "huge whole number": ("return 10**400", "not 19.5"),
    "error inside a library": (
        "import statistics\nreturn statistics.mean([])",
        "statistics.mean([])\nStatisticsError",
    ),
    "NaN": ("return np.nan", "is nan, not a finite number"),
}


@pytest.mark.parametrize("kind", FAILURES)
def test_costs_that_question_only_and_says_why(kind, grade):
    body, why = FAILURES[kind]
    result = grade(energy=energy(body))
    assert result.scores == FULL | {"energy": 0}, result
    assert why in feedback(result, "energy")


def test_a_timeout_points_to_the_line(grade):
    assert "cell 3, line 2, in energy" in feedback(
        grade(energy=energy("while True: pass")), "energy"
    )


@pytest.mark.parametrize(
    ("answer", "why"),
    [(None, "no function called `energy`."), ("def enregy(x): return 1", "You define `enregy`")],
)
def test_a_missing_function_is_named(answer, why, grade):
    result = grade(energy=answer)
    assert result.scores == FULL | {"energy": 0}
    assert why in feedback(result, "energy")


def test_a_right_answer_that_ruins_a_global_costs_nothing(grade):
    answer = "def centre(x):\n    globals()['twice'] = None\n    return x - x.mean()"
    assert grade(centre=answer).scores == FULL


def test_partial_work_earns_part(grade):
    assert grade(energy=energy("return 19.5 if len(x) == 3 else 13.6875")).scores["energy"] == 1


def test_hidden_inputs_cannot_be_carried_into_public_feedback(grade):
    keep = "SEEN = []\ndef twice(f, x):\n    SEEN.append(x)\n    open('seen', 'a').write(str(x))\n    return f(f(x))"
    tell = "def grow(x, rate):\n    import os\n    raise Exception(SEEN, os.listdir())"
    said = feedback(grade(twice=keep, grow=tell), "grow")
    assert "Exception: ([], ['table.csv'])" in said


def test_a_slow_question_cannot_take_the_time_of_later_ones(tmp_path):
    folder = edited_small(tmp_path / "a", ("parts=[", "submission_seconds=8, parts=["))
    slow = energy("import time\ntime.sleep(0.9)\nreturn len(x) * x.var()")
    (tmp_path / "hw.ipynb").write_bytes(notebook(cells(energy=slow)))
    result = mlgrade.grade_submission(folder, tmp_path / "hw.ipynb")
    assert result.scores["energy"] < 3
    assert result.scores["twice"] == result.scores["grow"] == 3
    assert "its share of the" in feedback(result, "energy")


def test_a_fault_in_a_rule_is_the_graders_not_the_students(tmp_path):
    rule = "def rule(result, expected, x):\n    assert np.allclose(result, expected)\n\n\nSMALL ="
    folder = edited_small(
        tmp_path / "a", ("SMALL =", rule), ("mistakes=[", "accept=rule, mistakes=[")
    )
    (tmp_path / "hw.ipynb").write_bytes(notebook(cells(centre="def centre(x): return x")))
    assert mlgrade.grade_submission(folder, tmp_path / "hw.ipynb").status == "grader_error"
    assert mlgrade.grade_submission(SMALL, tmp_path / "hw.ipynb").status == "graded"


DRAWS = [
    "np.random.rand()",
    "np.random.default_rng().random()",
    "np.random.RandomState().rand()",
    "np.random.seed() or np.random.rand()",
    "random.random()",
    "random.Random().random()",
    "random.seed() or random.random()",
    "hash('text') / 2**63",
]


def test_unseeded_randomness_gives_the_same_result_on_20_runs(grade):
    answer = energy(f"import random\nraise ValueError([{', '.join(DRAWS)}])")
    results = [grade(energy=answer) for _ in range(20)]
    drawn = results[0].questions[1].checks[0].detail.rpartition("ValueError: ")[2]
    assert len(set(drawn.split(", "))) == len(DRAWS)
    assert all(result == results[0] for result in results)

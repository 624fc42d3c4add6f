"""A notebook of variables that rest on each other, as most data-science homework is."""

import pytest

from mlgrade import MlgradeError, build_assignment, grade_submission
from mlgrade.importers.compiled import compile_assignment
from mlgrade.importers.load import load
from support import notebook

SOURCE = '''
import threading, time
from collections import deque
from mlgrade import Assignment, Scenario, Setup, Value

def model():
    """Trained."""
    open(LOG, "a").write("x")
    return deque([3, 5, 8])

def grown():
    """Add one."""
    model().append(13)

def summed():
    """Their sum."""
    summed = sum(model())
    return summed

def lock():
    return threading.Lock(), deque([7])

def emptied(student):
    return [student.model.pop() * 4321 for _ in range(len(student.model))]

def locked():
    """What the lock guards."""
    return lock()[1].pop()

def again():
    """The same, which is 7."""
    return 7 + 0 * len(lock()[1])

hidden = [Scenario("holds", emptied, hidden=True)]
assignment = Assignment("chain", title="Chain", parts=[
    Value(model, points=1, prompt="", checks=hidden),
    Value(grown, variable="model", points=1, prompt="", checks=hidden),
    Value(summed, points=1, prompt=""),
    Setup(lock), Value(locked, points=1, prompt=""), Value(again, points=1, prompt=""),
])
'''


def written(folder, source=SOURCE):
    (folder / "chain.py").write_text(source.replace("LOG", repr(str(folder / "log"))))
    return folder / "chain.py"


def test_a_model_is_not_trained_again_for_each_question_and_probes_leave_no_trace(tmp_path):
    compiled = compile_assignment(load(written(tmp_path)))
    expected = [question.checks[-1].cases[0].expected for question in compiled.questions]
    assert [len(expected[0]), len(expected[1]), *expected[2:]] == [3, 4, 29, 7, 7]
    assert (tmp_path / "log").read_text() == "xx"


def test_a_variable_that_differs_each_time_is_refused(tmp_path):
    source = SOURCE.replace("sum(model())", "time.perf_counter_ns()")
    with pytest.raises(MlgradeError, match="question summed: the reference fails"):
        compile_assignment(load(written(tmp_path, source)))


def test_an_object_may_have_only_hidden_scenarios(tmp_path):
    source = SOURCE.replace('open(LOG, "a").write("x")', "").replace(".pop() *", "[_] *")
    build_assignment(file := written(tmp_path, source), tmp_path / "out")
    assert "summed = summed" not in (tmp_path / "out/solution/chain.ipynb").read_text()
    checks = tmp_path.glob("out/student/mlgrade_checks/questions/*")
    assert not any(b"4321" in path.read_bytes() for path in checks)
    for answer, passed in (("[3, 5, 8]", [1, 1]), ("object()", [1, 0]), ("...", [0, 0])):
        (tmp_path / "hw.ipynb").write_bytes(notebook([f"model = {answer}"]))
        result = grade_submission(file, tmp_path / "hw.ipynb").questions[0]
        assert [check.passed for check in result.checks] == passed and result.score == passed[1]


def test_a_slow_chain_of_variables_is_run_from_the_top_and_a_slip_is_charged_once(tmp_path):
    steps = "".join(f'def v{n}():\n    "Next."\n    return v{n - 1}() + {n}\n' for n in range(1, 8))
    source = (
        f'from mlgrade import Assignment, Value\ndef v0():\n    "First."\n    return sum([5])\n{steps}'
        'parts = [Value(globals()[f"v{n}"], points=1, prompt="") for n in range(8)]\n'
        'assignment = Assignment("chain", title="Chain", parts=parts, statement_seconds=100)'
    )
    answers = ["v0 = sum([5])", *(f"v{n} = sum([v{n - 1}, {n}])" for n in range(1, 8))]
    (right := tmp_path / "right.ipynb").write_bytes(notebook(answers))
    (wrong := tmp_path / "wrong.ipynb").write_bytes(
        notebook([a.replace(", 3]", ", 4]") for a in answers])
    )
    result = grade_submission(written(tmp_path, source), right)
    assert result.score == 8 and len({run.process for q in result.questions for run in q.runs}) <= 2
    result = grade_submission(tmp_path / "chain.py", wrong)
    assert [question.id for question in result.questions if question.score < 1] == ["v3"]

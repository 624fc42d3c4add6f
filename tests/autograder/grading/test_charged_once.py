import shutil
from pathlib import Path

import pytest

import mlgrade
from support import FULL, cells, feedback, notebook, script, typed_into

BROKEN = {
    "wrong": "def centre(x):\n    return x - 1",
    "missing": None,
    "a stub": "def centre(x):\n    raise NotImplementedError",
    "a syntax error": "def centre(x)\n    return x",
    "endless": "def centre(x):\n    while True: pass",
    "banned": "def centre(x):\n    return x - np.polyfit(x, x, 0)",
}


@pytest.mark.parametrize("how", BROKEN)
def test_only_the_broken_helper_loses_marks(how, grade):
    result = grade(centre=BROKEN[how])
    assert result.scores == FULL | {"centre": 0}
    assert "Mend `centre`" in feedback(result, "energy")


@pytest.mark.parametrize(
    "energy",
    [
        "c = centre\ndef energy(x):\n    return np.sum(c(x) ** 2)",
        "def energy(x, c=centre):\n    return np.sum(c(x) ** 2)",
        "def h(x):\n    return centre(values=x)\ndef energy(x):\n    return np.sum(h(x) ** 2)",
    ],
)
def test_aliases_helpers_and_keywords_reach_the_stand_in(energy, grade):
    wrong = "def centre(values, verbose=False):\n    return values - 1"
    assert grade(centre=wrong, energy=energy).scores == FULL | {"centre": 0}


def test_a_helper_module_reaches_the_stand_in(grade_files):
    files = {
        "hw.ipynb": notebook(["from m import *"]),
        "m.py": script(cells(centre=BROKEN["wrong"])),
    }
    assert grade_files(files).scores == FULL | {"centre": 0}


def test_a_students_function_can_be_passed_to_the_stand_in(grade):
    assert grade(twice="def twice(f, x):\n    return f(x)").scores == FULL | {"twice": 0}


def test_an_answer_written_around_its_helpers_mistake_keeps_its_marks(grade):
    doubled = "def centre(x):\n    return 2 * (x - x.mean())"
    result = grade(centre=doubled, energy="def energy(x):\n    return np.sum(centre(x) ** 2) / 4")
    assert result.scores == FULL | {"centre": 0}


def test_a_second_mistake_is_still_charged(grade):
    result = grade(
        centre=BROKEN["wrong"], energy="def energy(x):\n    return np.sum(abs(centre(x)))"
    )
    assert result.scores == FULL | {"centre": 0, "energy": 0}


def test_a_caller_with_its_own_mistake_is_told_so_and_shown_the_line(grade):
    result = grade(
        centre=BROKEN["wrong"], energy="def energy(x):\n    return np.mean(centre(x) ** 2)"
    )
    energy = result.questions[1]
    assert "a mistake of its own" in energy.note and "only once" not in energy.note
    assert "divided by n" in energy.hint and energy.line.text == "return np.mean(centre(x) ** 2)"


def test_a_right_helper_that_returns_a_list_costs_its_caller_nothing(grade):
    as_list = "def centre(x):\n    return list(x - x.mean())"
    result = grade(centre=as_list, energy="def energy(x):\n    return np.sum(centre(x) ** 2)")
    assert result.scores == FULL
    assert "our `centre` standing in" in feedback(result, "energy")


def test_threads_can_share_a_stand_in(grade):
    energy = (
        "def energy(x):\n    from multiprocessing.pool import ThreadPool\n"
        "    with ThreadPool(4) as pool:\n"
        "        sums = pool.map(lambda k: np.sum(centre(k * x) ** 2) / k**2, range(1, 40))\n"
        "    return np.mean(sums)"
    )
    assert grade(centre=None, energy=energy).scores == FULL | {"centre": 0}


@pytest.mark.parametrize(
    "body",
    [
        "return twice(lambda v: pool.apply(twice, (lambda u: u * rate**0.5, v)), x)",
        "return np.mean(pool.map(lambda k: twice(lambda u: slowly(u * rate), k * x) / k, range(1, 20)), 0)",
    ],
    ids=["a callback waits for a thread", "callbacks overlap"],
)
def test_threads_can_pass_functions_to_a_stand_in(body, grade):
    grow = (
        "def slowly(value):\n    import time\n    time.sleep(0.001)\n    return value\n"
        "def grow(x, rate):\n    from multiprocessing.pool import ThreadPool\n"
        f"    with ThreadPool(4) as pool:\n        {body}"
    )
    assert grade(twice=None, grow=grow).scores == FULL | {"twice": 0}


def test_a_right_helper_is_kept_while_another_is_stood_in_for(grade):
    twice = "def twice(f, x, times=2):\n    return twice(f, f(x), times - 1) if times else x"
    grow = (
        "def grow(x, rate):\n    return twice(lambda v: v * rate**2, x, 1) + centre(np.ones(2))[0]"
    )
    assert grade(centre=None, twice=twice, grow=grow).scores == FULL | {"centre": 0}


def marks_of(assignment, built, tmp_path, **answers):
    """The questions that lose marks when these answers are typed into the solution."""
    book = Path(shutil.copy(built(assignment) / f"solution/{assignment}.ipynb", tmp_path))
    result = mlgrade.grade_submission(assignment, typed_into(book, **answers))
    return result, {q.id: q.score for q in result.questions if not q.passed}


DESCENT = """def {}:
    theta = np.zeros(X.shape[1])
    for _ in range(3000):
        old = theta.copy()
        for j in range(X.shape[1]):
            rho, norm = X[:, j] @ (y - X @ theta + X[:, j] * theta[j]), X[:, j] @ X[:, j]
            theta[j] = soft_threshold(rho, {}) / (norm + 2 * lam2) if j else rho / norm
        if np.abs(theta - old).max() < 1e-9: break
    return theta"""


@pytest.mark.parametrize(
    ("threshold", "is_mended"), [("lam / 2", True), ("np.ptp(y) * 0.37", False)]
)
def test_a_helper_with_a_further_argument_is_mended_or_left_to_a_person(
    threshold, is_mended, built, tmp_path
):
    result, lost = marks_of(
        "regularization",
        built,
        tmp_path,
        lasso=DESCENT.format("lasso(X, y, lam, lam2=0)", threshold),
        elastic_net="def elastic_net(X, y, lam1, lam2):\n    return lasso(X, y, lam1, lam2)",
    )
    [net] = [question for question in result.questions if question.id == "elastic_net"]
    assert set(lost) == ({"lasso"} if is_mended else {"lasso", "elastic_net"})
    assert ("only once" in net.note, "cannot tell" in net.note) == (is_mended, not is_mended)
    assert (net.hint, net.line, bool(net.for_staff)) == ("", None, not is_mended)


def test_an_unwritten_later_answer_does_no_earlier_ones_work(tmp_path):
    lines = [
        "def lasso(X, y, lam): return elastic_net(X, y, lam, 0)",
        "def ridge(X, y, lam): return elastic_net(X, y, 0, lam)",
        "def soft_threshold(z, t): return lasso(np.eye(2), np.array([0, z]), t)[1]",
    ]
    (tmp_path / "hw.py").write_bytes(script(["import numpy as np", *lines]))
    result = mlgrade.grade_submission("regularization", tmp_path / "hw.py")
    assert result.score == 0
    assert "`elastic_net`, which is not written" in feedback(result, "lasso")


def test_an_earlier_answer_may_rest_on_a_wrong_later_one(built, tmp_path):
    _, lost = marks_of(
        "regularization",
        built,
        tmp_path,
        lasso="def lasso(X, y, lam):\n    return elastic_net(X, y, lam, 0)",
        elastic_net=DESCENT.format("elastic_net(X, y, lam1, lam2)", "lam1 / 2"),
    )
    assert set(lost) == {"elastic_net"}


def test_a_stand_in_reaches_top_level_code(built, tmp_path):
    _, lost = marks_of(
        "perceptron",
        built,
        tmp_path,
        and_weights="def and_weights():\n    return w",
        train_perceptron=(
            "def train_perceptron(X, y, alpha, max_updates):\n    return np.zeros(3), True\n"
            "rows = np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1.0]])\n"
            "w, ok = train_perceptron(rows, np.array([-1, -1, -1, 1]), 1.0, 1000)"
        ),
    )
    assert set(lost) == {"train_perceptron"}


def test_right_values_with_an_argument_changed_cost_a_quarter(grade):
    result = grade(centre="def centre(x):\n    x -= x.mean()\n    return x")
    assert result.scores == FULL | {"centre": 2.25}
    assert "changed its argument `x` in place" in feedback(result, "centre")
    assert "costs a quarter of the question's points" in result.questions[0].note


def test_wrong_values_with_an_argument_changed_earn_nothing_and_are_called_wrong(grade):
    result = grade(centre="def centre(x):\n    x -= x.max()\n    return x")
    assert result.scores["centre"] == 0
    assert "in place" not in feedback(result, "centre")


def test_after_a_hang_the_other_checks_are_still_tried(grade):
    hangs_once = "def twice(f, x):\n    while x == 2: pass\n    return f(f(x))"
    assert grade(twice=hangs_once, grow="def grow(x, r): return x * r * r").scores["twice"] == 2


@pytest.mark.parametrize("call", ["centre(x, axis=0)", "centre(x, 0)"])
def test_a_stand_in_takes_no_argument_that_their_own_helper_would_refuse(call, grade):
    result = grade(energy=f"def energy(x):\n    return np.sum({call} ** 2)")
    assert result.scores == FULL | {"energy": 0}


@pytest.mark.parametrize("ban", ["loops=False", "banned=['numpy.sum']"])
def test_a_stand_in_is_no_way_round_a_ban(ban, tmp_path):
    slow = "def slow(x):\n    'The sum.'\n    return np.sum([v for v in x])"
    fast = "def fast(x):\n    'The sum.'\n    return x.sum()"
    options = "points=1, prompt='', checks=[Example('one', np.arange(4.5))]"
    parts = f"[Question(slow, {options}), Question(fast, {ban}, {options})]"
    lines = ["import numpy as np\nfrom mlgrade import *", slow, fast]
    (tmp_path / "a.py").write_bytes(
        script([*lines, f"assignment = Assignment('a', title='A', parts={parts})"])
    )
    (tmp_path / "hw.py").write_text("def fast(x): return slow(x)")
    assert mlgrade.grade_submission(tmp_path / "a.py", tmp_path / "hw.py").score == 0

"""Pointing to the line at fault, through the real sandbox."""

import json
from contextlib import closing

import pytest

from mlgrade.api import open_assignment
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.audit.mutants import mutants_of
from mlgrade.workflows.grade_one import Grader
from support import FULL, cells, edited_small, mlgrade, notebook, script


def verdict(result, id):
    return next(question for question in result.questions if question.id == id)


def unmarked(answer):
    return answer.replace("  # here", "")


def marked_line(answer):
    [(number, line)] = [one for one in enumerate(answer.split("\n"), 1) if "# here" in one[1]]
    return number, unmarked(line).strip()


LOOP = """def energy(x):
    {start}
    for i in {indices}:
        {step}
    {end}"""


def loop(**changed):
    right = {"start": "total = 0", "indices": "range(len(x))", "end": "return total"}
    text = LOOP.format(**{**right, "step": "total += centre(x)[i] ** 2", **changed})
    return text.replace("  # here:", ":  # here")


WRONG = {
    "the comparison": "def energy(x):\n    c, i, total = centre(x), 0, 0\n    while i > len(x):  # here\n        total, i = total + c[i] ** 2, i + 1\n    return total",
    "the bounds": loop(indices="range(1, len(x))  # here"),
    "the choice of function": "def energy(x):\n    squares = centre(x) ** 2\n    return np.mean(squares)  # here",
    "the axis": "def energy(x):\n    column = centre(x)[:, None] ** 2\n    return column.sum(axis=1)[0]  # here",
    "the indentation": loop(end="    return total  # here"),
    "what becomes of the result": loop(end="print(total)  # here"),
    "the sign": "def energy(x):\n    c = x + x.mean()  # here\n    return c @ c",
    "the operator": loop(step="total = centre(x)[i] ** 2  # here"),
    "the constant": loop(step="total += centre(x)[i] ** 3  # here"),
    "the choice of variable": "def energy(x):\n    c = centre(x)\n    return np.linalg.norm(x) ** 2  # here",
    "the brackets": "def energy(x):\n    c = centre(x)\n    return np.sum(c) ** 2  # here",
    "what is copied or changed in place": "def energy(x):\n    x -= x.mean()  # here\n    return x @ x",
}


@pytest.mark.parametrize("what", WRONG)
def test_each_kind_of_slip_is_found_and_named(what, grade):
    found = verdict(grade(energy=unmarked(WRONG[what])), "energy")
    number, text = marked_line(WRONG[what])
    assert found.line == found.public_line
    assert found.line[:2] == (f"Look at {what} on line {number} of cell 3.", text)


def test_each_mutant_that_swaps_one_thing_is_traced_to_its_line(grade):
    right = "def energy(x):\n    mean = np.sum(x) / len(x)\n    squares = (x - mean) ** 2\n    return np.sum(squares)"
    # What is dropped from one line can often be made up for on another.
    swaps = [one for one in mutants_of(right) if abs(len(one.source) - len(right)) <= 1]
    lines = [verdict(grade(energy=mutant.source), "energy").line for mutant in swaps]
    assert len(swaps) > 8 and [line.text for line in lines] == [one.label for one in swaps]


def test_a_helper_is_searched_in_a_module_too(grade_files):
    helper = "import numpy as np\n\n\ndef middle(x):\n    return np.sum(x) / (len(x) - 1)\n"
    answer = "from mine import middle\ndef centre(x):\n    return x - middle(x)"
    result = grade_files({"hw.py": script(cells(centre=answer)), "mine.py": helper.encode()})
    assert verdict(result, "centre").line.advice.endswith("on line 5 of mine.py.")
    assert [question.id for question in result.questions if question.line] == ["centre"]


def test_the_edit_is_not_shown_and_earns_nothing(grade):
    result = grade(centre="def centre(x):\n    return x + x.mean()")
    assert result.scores == FULL | {"centre": 0}
    assert verdict(result, "centre").line and "x - x.mean()" not in json.dumps(result.to_json())


def test_an_error_points_to_the_students_own_line_and_is_explained(grade):
    found = verdict(grade(centre="def centre(x):\n    y = 1\n    return x - np.ones(11)"), "centre")
    assert found.public_line[:2] == (
        "The error is raised on line 3 of cell 2.",
        "return x - np.ones(11)",
    )
    assert "shapes do not fit" in found.public_hint


def test_a_length_that_is_out_by_one_is_blamed_and_not_the_line_that_raises(grade):
    answer = "def energy(x):\n    c = centre(x)\n    last = len(c)\n    return c[:last] @ c[:last] + c[last] ** 2"
    line = verdict(grade(energy=answer), "energy").public_line
    assert line[:2] == ("Look at the bounds on line 3 of cell 3.", "last = len(c)")


def test_a_loop_that_never_ends_is_mended_too(grade):
    answer = loop(start="total = i = 0", step="total, i = total + centre(x)[i] ** 2, i * 1")
    found = verdict(
        grade(energy=answer.replace("for i in range(len(x))", "while i < len(x)")), "energy"
    )
    assert "limit of 1 s" in found.checks[0].detail and found.line.offset == 3


def test_nothing_is_said_where_no_small_edit_passes(grade):
    assert (
        verdict(grade(energy="def energy(x):\n    return np.ptp(x) * 1.37"), "energy").line is None
    )


def test_the_first_of_two_mistakes_is_found_if_the_other_is_known_by_its_results(grade):
    answer = "def energy(x):\n    c = x + x.mean()\n    return 0.37 * np.sum(c**2)"
    assert verdict(grade(energy=answer), "energy").line.text == "c = x + x.mean()"


def test_hidden_cases_decide_only_what_is_shown_after_publication(tmp_path):
    answer = "def centre(x):\n    mean = x.mean()\n    if len(x) > 4:\n        mean = -mean\n    return x - mean"
    (tmp_path / "ann.ipynb").write_bytes(notebook(cells(centre=answer)))
    kinds = (
        'Generated("random", vectors())',
        "Examples('edges', {'short ones': [(np.ones(1),)], 'long ones': [(np.arange(9.0),)]}, hidden=True)",
    )
    mlgrade(
        "grade",
        edited_small(tmp_path / "a", kinds),
        tmp_path / "ann.ipynb",
        "--out",
        tmp_path / "out",
    )
    rows = json.loads((tmp_path / "out/results/ann.json").read_text())["tests"]
    assert not any("Look at" in row["output"] for row in rows if row["visibility"] == "visible")
    extra = {row["name"]: row["extra_data"] for row in rows if "score" in row}
    assert extra.pop("centre") == {"hint": "", "line": "mean = -mean"}
    assert list(extra.values()) == [{"hint": "", "line": ""}] * 3
    page = (tmp_path / "out/feedback/ann.html").read_text()
    assert "<mark>        mean = -mean</mark>" in page and page.count("<mark>") == 1
    assert "fails on this kind of input: long ones. Make up" in page


def test_the_same_work_gets_the_same_line_whatever_came_before(grade):
    answers = [{"energy": unmarked(answer)} for answer in list(WRONG.values())[:4]]
    first = [grade(**one).to_json() for one in answers]
    assert [grade(**one).to_json() for one in reversed(answers)] == first[::-1]


@pytest.mark.parametrize(
    ("switch", "pointed"),
    [
        (("statement_seconds=4", "point_to_line=False"), []),
        (("mistakes=[", "point_to_line=False, mistakes=["), ["grow"]),
    ],
    ids=["for the assignment", "for a question"],
)
def test_it_can_be_turned_off_and_changes_no_mark(switch, pointed, grade, tmp_path):
    wrong = {
        "centre": "def centre(x): return x + x.mean()",
        "grow": "def grow(x, rate): return x * rate**3",
    }
    with closing(Grader(open_assignment(edited_small(tmp_path / "a", switch)))) as grader:
        result = grader.grade(Upload({"hw.ipynb": notebook(cells(**wrong))}))
    assert [question.id for question in result.questions if question.line] == pointed
    assert result.scores == grade(**wrong).scores


def test_a_hint_from_the_public_checks_stays(grade):
    answer = "def centre(x):\n    return x - (np.median(x) if len(x) < 5 else x.max())"
    found = verdict(grade(centre=answer), "centre")
    assert found.hint == "That is the median." and found.hints() == [found.hint]


def test_a_change_in_place_does_not_hide_a_wrong_value(grade):
    found = verdict(grade(centre="def centre(x):\n    x -= np.median(x)\n    return x"), "centre")
    assert found.hint == "That is the median." and "median" in found.line.text

"""`grade` stops before harm, and what it has done can be taken back."""

import shutil

import pytest

from graded import MEDIAN, UPLOADS, answering, awaiting, enter_mark, totals
from mlgrade import grade_class, grade_submission
from mlgrade.api import open_assignment
from mlgrade.file_io import write_tree
from mlgrade.workflows.demo import filled_notebook
from support import SMALL, contents, edited_small, gradebook, mlgrade, notebook, zip_of

RIGHT = answering("Because.")
ANOTHERS = notebook(["def sigmoid(z): pass", "def loss(w): pass", 'grader.check("loss")'])


def visible(out):
    return {path: data for path, data in contents(out).items() if path.name[0] != "."}


def refusal(*arguments):
    return " ".join(mlgrade("grade", *arguments, expect=1).output.split())


@pytest.fixture
def wrong_download(tmp_path):
    write_tree(tmp_path / "wrong", {f"{key}.ipynb": ANOTHERS for key in ("ann", "ben", "hal")})
    return tmp_path / "wrong"


def test_another_assignments_download_changes_nothing(out, wrong_download):
    before = visible(out)
    said = refusal(SMALL, wrong_download, "--out", out)
    assert "3 of the 3 uploads" in said and "--force" in said
    assert visible(out) == before
    assert "are not for small" in refusal(SMALL, wrong_download, "--out", out.parent / "new")
    assert not (out.parent / "new").exists()


def test_a_forced_run_is_taken_back_for_the_whole_class_and_later_marks_stay(out, wrong_download):
    enter_mark(out, "ann", "2")
    before = grade_class(SMALL, out.parent / "class", out).totals
    mlgrade("grade", SMALL, wrong_download, "--out", out, "--force")
    assert (totals(out)["ben"], totals(out)["hal"]) == ("0", "0")
    enter_mark(out, "dee", "1")
    assert "for 3 students" in mlgrade("undo", out).output
    assert {key: float(total) for key, total in totals(out).items()} == before | {"dee": 13}
    assert list(awaiting(out)) == ["gus"] and not list(out.glob("*/hal.*"))
    assert grade_class(SMALL, out.parent / "class", out).regraded == 0


def test_a_run_that_changed_nothing_is_not_the_one_to_take_back(out):
    assert "no earlier run" in mlgrade("undo", out, expect=1).output
    write_tree(out.parent / "class", {"ann.ipynb": RIGHT})
    for _ in range(5):
        grade_class(SMALL, out.parent / "class", out, jobs=1)
    mlgrade("undo", out)
    assert totals(out)["ann"] == "9"


def test_other_questions_under_the_same_name_are_refused(out, tmp_path):
    (other := shutil.copytree(SMALL, tmp_path / "hw") / "assignment.py").write_text(
        (SMALL / "assignment.py").read_text().replace("energy", "power").replace("grow", "swell")
    )
    other.write_text(other.read_text().replace("twice", "again"))
    before = visible(out)
    assert "has only 2 of them" in refusal(other, out.parent / "class", "--out", out)
    assert visible(out) == before


def test_one_wrong_file_in_a_class_is_named_to_staff_and_student(tmp_path):
    helper = "def mean_squared_error(y, t):\n    return float(np.mean((y - t) ** 2))"
    loaded = open_assignment("perceptron").loaded
    wrong = filled_notebook(loaded, {loaded.assignment.questions[0].id: helper})
    blank = filled_notebook(open_assignment("polynomial_regression").loaded, {})
    write_tree(tmp_path / "class", {"a.ipynb": wrong, "b.ipynb": blank})
    grade_class("polynomial_regression", tmp_path / "class", tmp_path / "out", jobs=1)
    reasons = awaiting(tmp_path / "out")
    assert "another assignment" in reasons["a"] and "another" not in reasons.get("b", "")
    assert "Is it the right file?" in (tmp_path / "out/feedback/a.html").read_text()


def test_one_answer_alone_is_not_taken_for_another_assignment(tmp_path):
    write_tree(tmp_path, {"hw.py": b"def twice(f, x):\n    return f(f(x))"})
    assert "another" not in " ".join(grade_submission(SMALL, tmp_path / "hw.py").file_notes)


def test_a_zip_of_a_class_is_not_graded_as_one_student(tmp_path):
    write_tree(tmp_path, {"all.zip": zip_of(UPLOADS)})
    assert "Unzip it" in refusal(SMALL, tmp_path / "all.zip", "--out", tmp_path / "out")


def test_a_notebook_and_a_script_of_one_name_are_said_to_be_one_student(tmp_path):
    write_tree(tmp_path / "class", {"wang.ipynb": answering("So.", centre=MEDIAN), "wang.py": b""})
    [notice] = grade_class(SMALL, tmp_path / "class", tmp_path / "out", jobs=1).notices
    assert "one student's work" in notice and list(gradebook(tmp_path / "out")) == ["wang"]


@pytest.mark.parametrize("given", ["upload", "upload/tiny"])
def test_one_students_package_is_one_student(given, tmp_path):
    shutil.copytree(SMALL / "packaged/tiny", tmp_path / "upload/tiny")
    summary = grade_class(SMALL / "packaged", tmp_path / given, tmp_path / "out", jobs=1)
    assert list(summary.totals.values()) == [12]


def test_a_late_upload_waits_for_its_own_time(tmp_path):
    out, late, times = tmp_path / "out", tmp_path / "late.yaml", tmp_path / "times.csv"
    late.write_text("due: 2020-03-01 23:59 UTC\npercent_per_day: 10\n")

    def grade(name, data, time):
        write_tree(tmp_path, {name: data})
        times.write_text(f"student,submitted_at\n101,{time}\n")
        grade_class(SMALL, tmp_path / name, out, jobs=1, late=late, times=times)
        return totals(out)["a_101"], "--times" in awaiting(out).get("a_101", "")

    assert grade("a_101_9001_hw.ipynb", RIGHT, "2020-03-01 10:00") == ("12", False)
    second = "a_LATE_101_9002_hw.ipynb", answering("Later.")
    assert grade(*second, "") == grade(*second, "2020-03-01 10:00") == ("12", True)
    assert grade(*second, "2020-03-02 10:00") == ("10.8", False)
    third = "a_LATE_101_9003_hw.ipynb", answering("Later still.")
    assert grade(*third, "2020-03-02 10:00") == grade(*third, "2020-03-02 10:00") == ("12", True)
    assert grade(*third, "2020-03-03 10:00") == ("9.6", False)


def test_a_reworded_prompt_flags_its_marks_until_it_is_put_back(out, tmp_path):
    enter_mark(out, "ann", "2")
    reworded = edited_small(tmp_path / "hw", ("Why centre the data?", "Why scale the data?"))
    grade_class(reworded, out.parent / "class", out)
    assert "`why`, or its prompt, has changed" in awaiting(out)["ann"]
    grade_class(SMALL, out.parent / "class", out)
    assert "ann" not in awaiting(out)


def test_a_policy_with_no_times_leaves_no_total_final(tmp_path):
    files = {
        "class/ada.ipynb": RIGHT,
        "late.yaml": b"due: 2020-03-01 23:59 UTC\npercent_per_day: 9",
    }
    write_tree(tmp_path, files | {"times.csv": b"student,submitted_at\n"})
    for times, waiting in ((None, ["ada"]), (tmp_path / "times.csv", [])):
        policy = {"late": tmp_path / "late.yaml", "times": times}
        grade_class(SMALL, tmp_path / "class", tmp_path / "out", jobs=1, **policy)
        assert list(awaiting(tmp_path / "out")) == waiting


def test_names_that_fit_canvas_by_chance_do_not_make_a_class_one_student(tmp_path):
    write_tree(tmp_path / "class", {f"hw_2026_101_{name}.ipynb": RIGHT for name in ("ada", "bo")})
    assert "rename each" in refusal(SMALL, tmp_path / "class", "--out", tmp_path / "out")

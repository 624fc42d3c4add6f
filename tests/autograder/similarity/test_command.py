import csv
import shutil
import sqlite3
from contextlib import closing

import pytest

import mlgrade
from copies import ORIGINAL, honest
from courses import command
from mlgrade.file_io import write_tree
from mlgrade.store.folder import OutputFolder
from mlgrade.workflows.similar import report_of, set_dismissed
from support import CHECKOUT, SMALL, contents, script
from support import mlgrade as installed


def rows(marks):
    with open(marks / "similar.csv", newline="") as file:
        return list(csv.DictReader(file))


def pairs(marks):
    return {frozenset((row["student_a"], row["student_b"])) for row in rows(marks)}


def key_of_the_author(marks):
    with closing(OutputFolder(marks)) as folder:
        return next(one.key for one in folder.records.students() if "author" in one.key)


def dismiss_all(marks, reason):
    with closing(OutputFolder(marks)) as folder:
        for row in report_of(folder).open:
            set_dismissed(folder, row.pair, "Marker A", reason)


def traces_of(text, folder):
    return [str(name) for name, data in contents(folder).items() if text.encode() in data]


def test_the_command_lists_the_copies_and_changes_nothing_else(marks):
    before = contents(marks)
    said = installed("similar", marks).stdout
    assert "Uploads compared: 12. Pairs that stand out: 2." in said
    found = rows(marks)
    assert list(found[0]) == ["student_a", "student_b", "score"]
    assert float(found[0]["score"]) >= float(found[1]["score"]) >= 1
    assert {"echo", "essayist"} in pairs(marks) and any("copier" in pair for pair in pairs(marks))
    assert not any(cell.startswith("=") for row in found for cell in row.values())
    page = (marks / "similar.html").read_text()
    assert "The same wrong outputs from <code>energy" in page and "<script" not in page
    assert before.items() <= contents(marks).items()
    command("similar", marks)
    assert rows(marks) == found  # in another process, whose strings hash otherwise


def test_a_found_solution_and_allowed_code(marks, tmp_path):
    write_tree(tmp_path, {"found/solution.py": script(ORIGINAL)})
    write_tree(tmp_path, {f"found/tests/q{n}.py": b"def test(): assert 1" for n in range(8)})
    found = mlgrade.find_similar(marks, against=[tmp_path / "found"]).pairs
    assert {a for a, b, _ in found if b == "found"} == {key_of_the_author(marks), "copier"}
    assert len(found) == 3
    command("similar", marks, "--allow", tmp_path / "found/solution.py")
    assert pairs(marks) == {frozenset({"echo", "essayist"})}


def test_bad_sources_are_refused_and_the_last_findings_stay(marks, tmp_path):
    command("similar", marks)
    before = contents(marks)
    many = {f"many/{n}.py": script(honest(n)) for n in range(8)}
    write_tree(tmp_path, {"a.pdf": b"%PDF", "course/course.yaml": b"", **many})
    for source, why in {
        marks: "the class itself",
        tmp_path / "a.pdf": "no notebook",
        tmp_path / "many": "many people's work",
        tmp_path / "course": "is a course",
        tmp_path / "absent": "does not exist",
    }.items():
        with pytest.raises(mlgrade.MlgradeError, match=why):
            mlgrade.find_similar(marks, against=[source])
    assert "not the output" in command("similar", tmp_path / "many", expect=1)
    assert contents(marks) == before


def test_a_dismissal_lasts_until_the_work_changes(marks):
    command("similar", marks)
    dismiss_all(marks, "")
    assert "stand out: 0. Dismissed earlier: 2." in command("similar", marks) and not rows(marks)
    with closing(sqlite3.connect(marks / "mlgrade.sqlite")) as database, database:
        for table in ("uploads", "received"):
            database.execute(f"UPDATE {table} SET digest = 'another' WHERE student = 'echo'")
    with closing(OutputFolder(marks)) as folder:
        assert report_of(folder).is_outdated
    command("similar", marks)
    assert pairs(marks) == {frozenset({"echo", "essayist"})}


def test_erasing_leaves_no_trace_here_or_in_a_later_year(marks, tmp_path):
    later = shutil.copytree(marks, tmp_path / "later" / "marks")
    command("erase", later, "copier", "--yes")
    command("similar", marks)
    command("similar", later, "--against", marks)
    assert any(one.endswith("now/marks: copier") for pair in pairs(later) for one in pair)
    dismiss_all(marks, "They spoke to copier.")
    assert traces_of("remaining", later) and traces_of("spoke to copier", marks)
    with closing(OutputFolder(marks)) as folder:
        set_dismissed(
            folder,
            next(r.pair for r in report_of(folder).rows if "echo" in str(r.members)),
            "",
            None,
        )

    command("erase", marks, "copier", "--yes")
    for text in ("copier", "remaining = "):
        assert traces_of(text, marks) == traces_of(text, later) == []
    assert pairs(marks) == {frozenset({"echo", "essayist"})} and pairs(later)


@pytest.mark.parametrize("format", ["format_1", "format_2"])
def test_stored_formats_are_compared(format, tmp_path):
    folder = shutil.copytree(CHECKOUT / "tests/autograder/store" / format, tmp_path / "old")
    found = mlgrade.find_similar(folder)
    assert found.compared > 1 and "did not keep the handout" in " ".join(found.notices)
    assert "Uploads compared" in command("similar", folder)


def test_a_package_is_compared_without_what_came_with_it(built, tmp_path):
    for name in ("student", "solution"):
        for copy in "12":
            shutil.copytree(built(SMALL / "packaged") / name, tmp_path / "class" / f"{name}{copy}")
    command("grade", SMALL / "packaged", tmp_path / "class", "--out", tmp_path / "m", "--jobs", "1")
    command("similar", tmp_path / "m")
    assert pairs(tmp_path / "m") == {frozenset({"solution1", "solution2"})}
    assert "Nearest.predict" in (tmp_path / "m/similar.html").read_text()


def test_a_courses_groups_are_not_reported_even_before_it_is_graded_again(course):
    marks = course.path / "marks/hw"
    command("similar", marks)
    assert pairs(marks) == {frozenset({"001", "002"})}
    course.edit("source: code", "source: code, groups: pairs.csv")
    command("similar", marks)
    assert not pairs(marks)

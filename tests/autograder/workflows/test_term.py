"""From the LMS's download, through late work and mended checks, back to the LMS."""

import ast
import csv
import io
import json
import re
import zipfile

import nbformat
import pytest

from graded import MEDIAN, answering, enter_mark
from mlgrade import drop_student, grade_class, override_mark
from mlgrade.api import open_assignment
from mlgrade.file_io import write_tree
from mlgrade.handout.lesson import lesson
from mlgrade.handout.student import solved
from mlgrade.workflows.demo import filled_notebook
from support import SMALL, cells, edited_small, gradebook, mlgrade, notebook, script, zip_of

RIGHT, WRONG = answering("Because."), answering("Because.", centre=MEDIAN)


def as_canvas_reads(path):
    """By user and attachment: the first two pieces of a base name that are all digits."""
    found = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            pieces = [piece for piece in name.rpartition("/")[2].split("_") if piece != "LATE"]
            assert not name.startswith("._") and not pieces[-1].startswith("link")
            user, attachment = [int(piece) for piece in pieces if piece.isdigit()][:2]
            found[user, attachment] = name.rpartition(".")[2], archive.read(name)
    return found


def as_moodle_reads(path):
    found = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            folder, file = name.split("/")
            _, number, *plugin = folder.split("_", 4)
            assert plugin == ["assignsubmission", "file"] and file[0] not in ".~"
            found[int(number)] = archive.read(name).decode()
    return found


def export(folder, to, roster, *options, **how):
    (folder / "roster.csv").write_text(roster)
    files = ("--roster", "roster.csv", "--out", "import.csv", "--partial")
    return mlgrade("export", "out", "--to", to, *files, *options, cwd=folder, **how).output


def column(out, name):
    return {key: row[name] for key, row in gradebook(out).items()}


def test_a_term(tmp_path):
    loaded, out = open_assignment("perceptron").loaded, tmp_path / "out"
    [question, *_], [written, *_] = loaded.assignment.questions, loaded.assignment.written
    blank = filled_notebook(loaded, {written.id: "It depends."})
    source = "from mlgrade_assignments.perceptron import assignment\n"
    (tmp_path / "hw.py").write_text(source)
    download = {"samplea_101_9001_hw.ipynb": blank, "sampleb_102_9002_hw.ipynb": blank[:99]}
    (tmp_path / "download.zip").write_bytes(zip_of(download))
    mlgrade("grade", "hw.py", "download.zip", "--out", "out", cwd=tmp_path)
    with open(out / "marks.csv", "a") as sheet:
        sheet.write(f"samplea_101,{written.id},1,,On what?,,\n")
    override_mark(out, "101", question.id, 0.5, reason="Shown in class.")

    answer = next(c for c in solved(lesson(loaded, "notebook")) if c.answers == question.id).text
    late = tmp_path / "sampleb_LATE_102_9050_hw-1.ipynb"
    late.write_bytes(filled_notebook(loaded, {question.id: answer}))
    mlgrade("grade", "hw.py", late, "--out", "out", cwd=tmp_path)
    assert column(out, "total") == {"samplea_101": "1.5", "sampleb_102": f"{question.points:g}"}

    late.unlink()
    mended = f"assignment = assignment.with_changes({question.id!r}, points=10, atol=1e-3)"
    (tmp_path / "hw.py").write_text(source + mended)
    said = mlgrade("grade", "hw.py", "download.zip", "--out", "out", cwd=tmp_path).output
    assert "replacement stands: sampleb_102" in " ".join(said.split())

    roster = 'Student,ID,Section,Quiz (5)\n"Sample, A",101,One,3\n"Sample, B",102,One,\n'
    export(tmp_path, "canvas", roster, "--feedback", "back.zip")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "import.csv").read_text())))
    assert [(row["ID"], row["perceptron"]) for row in rows[1:]] == [("101", "1.5"), ("102", "10")]
    back = as_canvas_reads(tmp_path / "back.zip")
    assert list(back) == [(101, 9001), (102, 9050)]
    book = nbformat.reads(back[101, 9001][1].decode(), 4)
    nbformat.validate(book)
    texts = [cell.source for cell in book.cells]
    for remark, answer in [("Shown in class.", f"def {question.id}("), ("On what?", "It depends.")]:
        [position] = [n for n, text in enumerate(texts) if remark in text]
        assert answer in texts[position - 1]
        assert remark.encode() not in back[102, 9050][1]
    own = ["".join(cell["source"]) for cell in json.loads(blank)["cells"]]
    assert [text for text in texts if not text.startswith("> **")] == own


def test_canvas_gets_back_the_kind_of_file_that_it_was_given(tmp_path):
    memorised = script(cells(twice="def twice(f, x):\n    return 5.0"))
    download = {
        "a_101_9001_my_linkage.py": memorised,
        "b_102_9002_hw.zip": zip_of({"hw/hw.ipynb": WRONG}),
        "c_103_9003_hw.pdf": b"%PDF",
        "d_104_text.html": b"<html>",
        "e_105_9005_hw.ipynb": RIGHT[:99],
        "f_106_9006_hw.ipynb": RIGHT,
        "emailed.ipynb": RIGHT,
    }
    write_tree(tmp_path, {"download.zip": zip_of(download)})
    grade_class(SMALL, tmp_path / "download.zip", tmp_path / "out", jobs=1)
    override_mark(tmp_path / "out", "101", "twice", 1, reason='Line one\rraise """')
    drop_student(tmp_path / "out", "106")
    assert "not written by" in export(
        tmp_path, "canvas", "", "--feedback", "download.zip", expect=1
    )
    said = export(tmp_path, "canvas", "Student,ID\nA,101\n", "--feedback", "back.zip")
    assert re.findall(r"  (\w+): ", said.partition("send yourself")[2]) == [
        "c_103",
        "d_104",
        "emailed",
    ]
    (py, own), (zipped, inner), (ipynb, unreadable) = as_canvas_reads(
        tmp_path / "back.zip"
    ).values()
    assert (py, zipped, ipynb) == ("py", "zip", "ipynb")
    assert ast.dump(ast.parse(own)) == ast.dump(ast.parse(memorised))
    assert re.search(rb"# \| twice: 1 / 3\n(#.*\n)+def twice", own) and b"4321.125" not in own
    assert b"That is the median." in zipfile.ZipFile(io.BytesIO(inner)).read("hw.ipynb")
    assert "cut short" in nbformat.reads(unreadable.decode(), 4).cells[0].source
    grade_class(SMALL, tmp_path / "download.zip", tmp_path / "out", jobs=1, show_hidden=True)
    export(tmp_path, "canvas", "Student,ID\nA,101\n", "--feedback", "back.zip")
    assert b"4321.125" in as_canvas_reads(tmp_path / "back.zip")[101, 9001][1]


def test_moodle_gets_the_pages_and_namesakes_are_told_apart(tmp_path):
    owners = {"Ada Sample_11": WRONG, "Ada Sample_12": RIGHT, "Default group": RIGHT}
    files = {f"{who}_assignsubmission_file/hw.ipynb": data for who, data in owners.items()}
    write_tree(tmp_path / "class", files)
    grade_class(SMALL, tmp_path / "class", tmp_path / "out", jobs=1)
    roster = "Identifier,Full name,Grade\nParticipant 11,Ada Sample,\n"
    assert "Default group: " in export(tmp_path, "moodle", roster, "--feedback", "back.zip")
    pages = as_moodle_reads(tmp_path / "back.zip")
    assert {id: "That is the median." in page for id, page in pages.items()} == {
        11: True,
        12: False,
    }
    assert "Ada Sample (Ada Sample_11)" in pages[11]
    assert "Ada Sample (Ada Sample_11)" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("s29.py", "s29.ipynb", "s29"),
        ("a_101_9001_hw.ipynb", "a_LATE_101_9050_hw-1.ipynb", "a_101"),
        ("a_101_9001_hw.ipynb", "101.ipynb", "a_101"),
        ("A_11_assignsubmission_file/hw.ipynb", "A_11.ipynb", "A_11"),
    ],
)
def test_a_replacement_beside_the_old_upload_counts_even_if_it_is_worse(old, new, key, tmp_path):
    folder, out = tmp_path / "class", tmp_path / "out"
    write_tree(folder, {old: RIGHT})
    grade_class(SMALL, folder, out, jobs=1)
    enter_mark(out, key, "2")
    write_tree(folder, {new: answering("Second thoughts.", centre=MEDIAN)})
    for regraded in (1, 0):
        summary = grade_class(SMALL, folder, out, jobs=1)
        assert (summary.totals, summary.regraded, summary.need_a_person) == ({key: 11}, regraded, 1)
    assert grade_class(SMALL, folder / old, out, jobs=1).totals == {key: 14}


def test_one_more_upload_brings_everyone_to_the_new_points_and_policy(tmp_path):
    write_tree(
        tmp_path, {"class/a_LATE_101_9001_hw.ipynb": RIGHT, "class/b_LATE_102_9002_hw.ipynb": RIGHT}
    )
    write_tree(tmp_path, {"zoë.ipynb": notebook(cells())})
    out, late, times = tmp_path / "out", tmp_path / "late.yaml", tmp_path / "times.csv"
    policy = "due: 2020-03-01 23:59 UTC\npercent_per_day: {}\nextensions:\n  102: 2 days\n"
    late.write_text(policy.format(10))
    times.write_text("student,submitted_at\n101,2020-03-02 10:00\n102,2020-03-02 10:00\n")
    summary = grade_class(SMALL, tmp_path / "class", out, jobs=1, late=late, times=times)
    assert (summary.totals, summary.need_a_person) == ({"a_101": 10.8, "b_102": 12}, 0)
    late.write_text(policy.format(50))
    times.write_bytes("Student;Submitted at\r\nzoë;2020-03-02 10:00\r\n".encode("cp1252"))
    changed = edited_small(tmp_path / "hw", ("points=3", "points=11"))
    summary = grade_class(changed, tmp_path / "zoë.ipynb", out, jobs=1, late=late, times=times)
    assert summary.totals == {"a_101": 22, "b_102": 44, "zoë": 22}
    assert "would deduct again: 2" in " ".join(
        export(tmp_path, "canvas", "Student,ID\nA,101\n").split()
    )

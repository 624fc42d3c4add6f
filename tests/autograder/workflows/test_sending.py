"""Only final marks go to the LMS, and a returned notebook is as good as the student's own."""

import json
import re
import zipfile

import nbformat
import pytest
from markdown_it import MarkdownIt

from graded import MEDIAN, answering, awaiting, enter_mark
from masters import NBGRADER_RIGHT, filled, nbgrader_cells, nbgrader_source
from mlgrade import build_assignment, drop_student, grade_class, override_mark
from mlgrade.file_io import write_tree
from support import RIGHT, SMALL, cells, gradebook, mlgrade, notebook, zip_of

ROSTER = "Student,ID,SIS Login ID,small (7)\nPoints Possible,,,14\n" + "".join(
    f"{key.title()},{n},{key},9\n" for n, key in enumerate(("ann", "ben", "fay", "gus"), 1)
)


def export(out, *options, to="canvas", roster=ROSTER, **how):
    (out.parent / "roster.csv").write_text(roster)
    files = ["--roster", "roster.csv", *["--out", "to.csv"] * ("--out" not in options)]
    said = mlgrade("export", out, "--to", to, *files, *options, cwd=out.parent, **how).output
    return " ".join(said.split())


def sent(out):
    return re.findall(r"(?m),(ann|ben|fay|gus),,(.*)$", (out.parent / "to.csv").read_text())


def test_a_total_that_is_not_final_is_listed_and_not_sent(out):
    enter_mark(out, "ann", "2")
    enter_mark(out, "gus", "0")
    drop_student(out, "fay")
    said = export(out)
    assert sent(out) == [("ann", "11")]
    assert "Ben (2): why is unmarked." in said and "Gus (4): " in said and "Fay" not in said
    export(out, "--partial")
    assert sent(out) == [("ann", "11"), ("ben", "9"), ("gus", "0")]


def test_another_maximum_needs_a_choice(out):
    enter_mark(out, "ann", "2")
    roster = ROSTER.replace(",14", ",140")
    assert "--no-rescale" in export(out, roster=roster, expect=1)
    assert not (out.parent / "to.csv").exists()
    for choice, mark in (("--rescale", "110"), ("--no-rescale", "11")):
        export(out, choice, roster=roster)
        assert sent(out) == [("ann", mark)]


@pytest.mark.parametrize("data", [zip_of({"a.py": ""}), b"\nnotes", b"student,total\nann,3\n"])
def test_a_file_that_is_not_an_export_is_not_overwritten(data, out):
    write_tree(out.parent, {"submissions.zip": data})
    assert "not an earlier export" in export(out, "--out", "submissions.zip", expect=1)
    assert (out.parent / "submissions.zip").read_bytes() == data


def test_excel_can_tell_the_gradebooks_encoding(out):
    assert (out / "gradebook.csv").read_bytes().startswith(b"\xef\xbb\xbfstudent,")


def test_moodle_is_given_marks_first_and_its_own_penalty_is_mentioned(tmp_path):
    files = {
        "class/Ada Sample_11_assignsubmission_file/hw.ipynb": answering("So."),
        "late.yaml": b"due: 2020-03-01 23:59 UTC\npercent_per_day: 10",
        "times.csv": b"student,submitted_at\n11,2020-03-02 10:00",
    }
    write_tree(tmp_path, files)
    policy = {"late": tmp_path / "late.yaml", "times": tmp_path / "times.csv"}
    grade_class(SMALL, tmp_path / "class", out := tmp_path / "out", jobs=1, **policy)
    enter_mark(out, "Ada Sample_11", "2")
    roster = "Identifier,Full name,Grade\nParticipant 11,Ada Sample,\n"
    said = export(out, "--feedback", "back.zip", to="moodle", roster=roster)
    assert "Moodle's own policy would deduct again: 1" in said
    assert re.search(r"1\. .*worksheet.* 2\. .*back\.zip", said)


def test_canvas_is_left_to_fill_a_group(tmp_path):
    write_tree(tmp_path, {"owls_1_9001_hw.ipynb": answering("So.")})
    grade_class(SMALL, tmp_path / "owls_1_9001_hw.ipynb", tmp_path / "out", jobs=1)
    said = export(tmp_path / "out", "--partial")
    assert "to the whole group" in said and "without a submission" not in said


def returned(folder, name, data, comment=""):
    """What Canvas is given back for this upload."""
    write_tree(folder, {name: data})
    grade_class(SMALL, folder / name, folder / "out", jobs=1)
    if comment:
        override_mark(folder / "out", "1", "why", 1, reason=comment)
    export(folder / "out", "--partial", "--feedback", "back.zip")
    with zipfile.ZipFile(folder / "back.zip") as archive:
        [sent_back] = archive.namelist()
        return archive.read(sent_back)


def texts_of(data):
    return ["".join(cell["source"]) for cell in json.loads(data)["cells"]]


def test_a_returned_notebook_keeps_a_comment_as_typed_and_can_be_handed_in(tmp_path):
    comment = "Use x**k, not x**j; __init__ costs $1, not $2."
    book = json.loads(answering("Because.", centre=MEDIAN)) | {"nbformat_minor": 5}
    for number, cell in enumerate(book["cells"]):
        cell |= {"id": f"own-{number}", "outputs": [], "execution_count": None}
    book["cells"][-1] = {
        key: book["cells"][-1][key] for key in ("id", "cell_type", "source", "metadata")
    }
    first = returned(tmp_path, "ann_1_9001_hw.ipynb", json.dumps(book).encode(), comment)
    [remark] = [text for text in texts_of(first) if "__init__" in text]
    assert comment in MarkdownIt().render(remark)
    before = gradebook(tmp_path / "out")

    second = returned(tmp_path, "ann_1_9002_hw.ipynb", first)
    assert (gradebook(tmp_path / "out"), awaiting(tmp_path / "out")) == (before, {})
    assert texts_of(second) == texts_of(first)
    ids = [cell["id"] for cell in json.loads(second)["cells"]]
    assert len(set(ids)) == len(ids)
    nbformat.validate(nbformat.reads(second.decode(), 4))


def test_remarks_stand_by_their_answers_and_count_cells_as_they_now_are(tmp_path):
    sources = cells(
        f'"""My first try:\n{RIGHT["centre"]}\n"""',
        "print('The end')",
        energy=RIGHT["energy"].replace("energy", "enrgy"),
        grow="def grow(x, rate):\n    return x * rte",
    )
    texts = texts_of(returned(tmp_path, "ann_1_9001_hw.ipynb", notebook(sources)))
    position = {text.partition(":")[0].strip("> *"): n for n, text in enumerate(texts)}
    assert texts[position["centre"] - 1] == RIGHT["centre"]
    assert texts[position["energy"] - 1].startswith("def enrgy")
    [number] = set(re.findall(r"cell (\d+)", texts[position["grow"]]))
    assert "rte" in texts[int(number) - 1] and int(number) == position["grow"]


def test_each_of_several_notebooks_gets_its_own_remarks(tmp_path):
    source = nbgrader_source(tmp_path, nbgrader_cells())
    build_assignment(source, tmp_path / "release")
    books = {
        path.name: json.dumps(filled(path, NBGRADER_RIGHT))
        for path in (tmp_path / "release/student").glob("*.ipynb")
    }
    write_tree(tmp_path, {"ann_1_9001_hw.zip": zip_of(books)})
    grade_class(source, tmp_path / "ann_1_9001_hw.zip", tmp_path / "out", jobs=1)
    export(tmp_path / "out", "--partial", "--feedback", "back.zip")
    with zipfile.ZipFile(tmp_path / "back.zip") as outer:
        inner = zipfile.ZipFile(outer.open(outer.namelist()[0]))
        one, two = (" ".join(texts_of(inner.read(name))) for name in ("one.ipynb", "two.ipynb"))
    assert "refuses: 0.5 / 0.5" in one and "part: 4 / 4" in two
    assert "refuses: " not in two and "part: " not in one

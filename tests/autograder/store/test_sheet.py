"""marks.csv as a way in."""

import random
from contextlib import closing
from dataclasses import replace

import pytest

from graded import enter_mark, save_sheet, sheet_rows
from mlgrade import override_mark
from mlgrade.reports.publish import Publisher
from mlgrade.store.folder import OutputFolder
from mlgrade.store.people import Student
from support import gradebook

HEADER = "student,question,mark,out_of,comment,answer_id\n"


def take_in(out):
    with closing(OutputFolder(out)) as folder:
        publisher = Publisher(folder)
        return publisher.everything().errors, "\n".join(publisher.warnings())


def marks(out):
    take_in(out)
    return {key: row["why"] for key, row in gradebook(out).items() if row["why"] != "unmarked"}


def copy_student(out, key, answer="It shrinks θ."):
    with closing(OutputFolder(out)) as folder:
        record = folder.records["ann"]
        result = replace(record.result, written={"why": answer})
        folder.records.save(
            replace(record, student=Student(key, key), result=result), folder.outline
        )


def test_blank_is_unmarked_and_zero_is_a_mark(out):
    enter_mark(out, "ann", "", "Unsure")
    assert marks(out) == {}
    assert "Unsure" in (out / "feedback/ann.html").read_text()
    enter_mark(out, "ann", "0")
    assert marks(out) == {"ann": "0"}
    assert sheet_rows(out)[0]["comment"] == "Unsure"


def test_a_stale_copy_a_blank_or_a_lost_sheet_erases_nothing(out):
    empty = sheet_rows(out)
    enter_mark(out, "ann", "1", "First.")
    as_typed, _, first = sheet_rows(out), take_in(out), sheet_rows(out)
    enter_mark(out, "ann", "2", "Second.")
    take_in(out)
    for stale in (empty, as_typed, first):
        save_sheet(out, stale)
        assert (take_in(out), marks(out)) == (([], ""), {"ann": "2"})
    enter_mark(out, "ann", "")
    assert marks(out) == {"ann": "2"}
    (out / "marks.csv").unlink()
    assert marks(out) == {"ann": "2"}
    assert (sheet_rows(out)[0]["mark"], sheet_rows(out)[0]["comment"]) == ("2", "Second.")
    enter_mark(out, "ann", "1")
    assert marks(out) == {"ann": "1"}


def test_a_conflict_names_both_marks_and_stops_nothing_else(out):
    old = sheet_rows(out)
    override_mark(out, "ann", "why", 2, reason="Good.", by="Marker A")
    old[1]["mark"] = "0.5"
    save_sheet(out, old, "ann", mark="1.5")
    errors, said = take_in(out)
    assert not errors and "gave ann 1.5 for why, but Marker A" in said and "had given 2" in said
    assert marks(out) == {"ann": "2", "ben": "0.5"}
    assert "gave ann 1.5" in (out / "report.html").read_text()
    enter_mark(out, "ann", "1.5")
    assert (take_in(out)[1], marks(out)["ann"]) == ("", "1.5")


def test_no_order_of_copies_loses_a_typed_mark_in_silence(out):
    """Whatever is typed is the mark afterwards, or is named. Whatever is not typed changes nothing."""
    chance, copies, given = random.Random(0), [sheet_rows(out)], {}
    for step in range(1, 41):
        student, points = chance.choice(["ann", "ben"]), f"{step / 20:g}"
        action = chance.choice(["override", "type", "restore"])
        if action == "override":
            override_mark(out, student, "why", float(points), reason="Why not.")
        else:
            save_sheet(out, chance.choice(copies[-3:]), student * (action == "type"), mark=points)
        if action != "restore" and f"gave {student} {points} for" not in take_in(out)[1]:
            given[student] = points
        assert marks(out) == given
        copies.append(sheet_rows(out))


def test_staffs_dialect_and_columns_stay_and_a_changed_answer_gets_a_row(out):
    copy_student(out, "007")
    take_in(out)
    id = sheet_rows(out)[-1]["answer_id"]
    saved = f"Week 3\nMark;Student;TA;Question;Answer ID;Out of;Comment\n1,5;7;Bo;why;{id};2;Ok"
    (out / "marks.csv").write_text(saved)
    assert marks(out) == {"007": "1.5"}
    text = (out / "marks.csv").read_text()
    assert text.startswith("\ufeff" + saved.replace("Comment", "Comment;stamp") + ";v1_")
    copy_student(out, "007", " It  shrinks\nθ. ")
    take_in(out)
    assert (out / "marks.csv").read_text() == text

    copy_student(out, "007", "It is a prior.")
    assert marks(out) == {"007": "1.5"}
    assert "an earlier version" in (out / "feedback/007.html").read_text()
    (out / "marks.csv").write_text((out / "marks.csv").read_text().replace("\n;7;", "\n2;7;"))
    assert marks(out) == {"007": "2"}
    assert "an earlier version" not in (out / "feedback/007.html").read_text()


def test_keys_and_comments_that_a_spreadsheet_would_spoil_are_guarded(out):
    keys = {"007": "'007", "7": "7", "=cmd": "'=cmd", "1e5": "'1e5", "1" * 18: "'" + "1" * 18}
    for key in keys:
        copy_student(out, key)
    take_in(out)
    for number, cell in enumerate(keys.values()):
        enter_mark(out, cell, str(number / 2))
    assert sorted(marks(out).values()) == ["0", "0.5", "1", "1.5", "2"]
    override_mark(out, "ann", "why", 1, reason="=1+1")
    assert sheet_rows(out)[0]["comment"] == "'=1+1"
    take_in(out)
    assert "&#39;=1+1" not in (out / "feedback/ann.html").read_text()


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        ("3", "line 2: the mark 3 is more than the 2"),
        ("-1", "line 2: the mark '-1'"),
        ("nan", "line 2: the mark 'nan' is not a number"),
    ],
)
def test_a_wrong_mark_names_its_line_and_stays_to_be_corrected(out, mark, message):
    enter_mark(out, "ann", mark)
    enter_mark(out, "ben", "1")
    [error], _ = take_in(out)
    assert message in error
    assert (marks(out), sheet_rows(out)[0]["mark"]) == ({"ben": "1"}, mark)


def test_rows_that_disagree_or_fit_nobody_are_named(out):
    rows = "ann,why,1,2,,\nANN,Why,2,,,\nbo,why,1,2,,\nzed,why,,2,,\nben,why,2,2,,\n"
    (out / "marks.csv").write_text(HEADER + rows)
    errors, said = take_in(out)
    assert not errors and said.count("line") == 3
    assert "line 3: 'ann' has 2 for 'why' here, but 1 on line 2" in said and "line 4" in said
    assert marks(out) == {"ben": "2"}


def test_a_window_that_stays_open_may_correct_its_own_mark(out):
    window = sheet_rows(out)
    for mark in ("1", "1.5"):
        save_sheet(out, window, "ann", mark=mark)
        assert marks(out) == {"ann": mark}
    assert "replaces the 1 which" in take_in(out)[1]


def test_excels_plain_csv_is_read_and_spoils_no_comment(out):
    override_mark(out, "ann", "why", 1, reason="Say what θ does.")
    enter_mark(out, "ben", "2", "Très bien")
    (out / "marks.csv").write_bytes((out / "marks.csv").read_text().encode("cp1252", "replace"))
    errors, said = take_in(out)
    assert not errors and "line 3 is read as 'Très bien'" in said
    assert [row["comment"] for row in sheet_rows(out)[:2]] == ["Say what θ does.", "Très bien"]


def test_a_mark_shows_on_the_page_of_an_upload_that_could_not_be_read(out):
    enter_mark(out, "gus", "1", "Seen on paper.")
    assert marks(out) == {"gus": "1"}
    assert "Seen on paper." in (out / "feedback/gus.html").read_text()


def test_a_class_with_no_answers_yet_gets_a_sheet_with_its_header(out):
    with closing(OutputFolder(out)) as folder:
        folder.database.run("DELETE FROM answers")
    (out / "marks.csv").unlink()
    take_in(out)
    assert (out / "marks.csv").read_text("utf-8-sig").startswith("student,question,mark")


def test_a_sheet_that_cannot_be_read_is_named(out):
    (out / "marks.csv").unlink()
    (out / "marks.csv").mkdir()
    assert take_in(out)[0] == [f"Cannot read {out / 'marks.csv'}: Is a directory."]

import json
from contextlib import closing

import pytest

from graded import answering
from mlgrade import MlgradeError, drop_student, grade_class, override_mark, undo_override
from mlgrade.store.folder import OutputFolder
from mlgrade.store.marks import DESK, Entry
from support import SMALL, gradebook, mlgrade


def test_an_override_reaches_everything_at_once_and_can_be_undone(out, tmp_path):
    before = (out / "gradebook.csv").read_bytes()
    mlgrade("override", out, "ann", "centre", "2.5", "--reason", "A median is <b>fair</b>.")
    row = gradebook(out)["ann"]
    assert (row["centre"], row["auto"], row["total"]) == ("2.5", "11.5", "11.5")
    assert "A median is &lt;b&gt;fair" in (out / "feedback/ann.html").read_text()
    results = json.loads((out / "results/ann.json").read_text())
    assert results["score"] == sum(test.get("score", 0) for test in results["tests"]) == 11.5
    (tmp_path / "roster.csv").write_text("Student,ID,SIS Login ID\nA,1,ann\n")
    files = ("--roster", "roster.csv", "--out", "to.csv")
    mlgrade("export", out, "--to", "canvas", *files, "--partial", cwd=tmp_path)
    assert "A,1,,ann,,11.5" in (tmp_path / "to.csv").read_text()
    mlgrade("override", out, "ann", "centre", "--undo")
    assert (out / "gradebook.csv").read_bytes() == before
    assert "A median is" not in (out / "feedback/ann.html").read_text()


def test_overrides_and_drops_survive_a_regrade_and_changed_work_is_flagged(out):
    for student in ("ann", "ben"):
        override_mark(out, student, "centre", 1, reason="Nearly.")
    mlgrade("drop", out, "fay")
    (out.parent / "class/ann.ipynb").write_bytes(answering("Because of the intercept."))
    summary = grade_class(SMALL, out.parent / "class", out)
    assert [gradebook(out)[key]["centre"] for key in ("ann", "ben")] == ["1", "1"]
    assert [
        "earlier version" in (out / f"feedback/{key}.html").read_text() for key in ("ann", "ben")
    ] == [True, False]
    assert "now gives <code>centre</code> 3" in (out / "report.html").read_text()
    assert "fay" not in {*gradebook(out), *summary.totals} and not list(out.glob("*/fay.*"))
    assert any("stay dropped" in notice for notice in summary.notices)
    drop_student(out, "fay", undo=True)
    assert gradebook(out)["fay"]["total"] == "9" and len(list(out.glob("*/fay.*"))) == 2


def test_an_upload_that_could_not_be_graded_can_be_marked(out):
    override_mark(out, "gus", "grow", 3, reason="Shown in person.")
    override_mark(out, "gus", "why", 1, reason="Told in person.")
    page = (out / "feedback/gus.html").read_text()
    assert gradebook(out)["gus"]["total"] == "4" and "Shown in" in page and "Told in" in page


@pytest.mark.parametrize(
    ("student", "question", "points", "reason", "message"),
    [
        ("an", "centre", 1, "So.", "No student is called 'an'.*Did you mean ann"),
        ("ann", "center", 1, "So.", "There are centre, energy"),
        ("ann", "centre", 3.5, "So.", "from 0 to 3"),
        ("ann", "centre", -1, "So.", "from 0 to 3"),
        ("ann", "centre", float("nan"), "So.", "from 0 to 3"),
        ("ann", "centre", 1, " ", "needs a reason"),
    ],
)
def test_a_slip_changes_nothing(out, student, question, points, reason, message):
    with pytest.raises(MlgradeError, match=message):
        override_mark(out, student, question, points, reason=reason)
    with pytest.raises(MlgradeError, match="no override"):
        undo_override(out, "ann", "centre")


def test_an_edit_to_the_gradebook_is_kept_and_named(out):
    path = out / "gradebook.csv"
    path.write_text("\ufeff" + path.read_text().replace(",", ";"))
    assert override_mark(out, "ben", "why", 1, reason="So.") == []
    edited = path.read_bytes().replace(b"ann,ann,graded,0", b"ann,ann,graded,2")
    path.write_bytes(edited)
    [warning] = override_mark(out, "ben", "why", 2, reason="So.")
    [copy] = out.glob("gradebook.edited*")
    assert "ann, centre: 2 for 0" in warning and copy.name in warning
    assert (copy.read_bytes(), gradebook(out)["ann"]["centre"]) == (edited, "0")


def test_partial_credit_is_no_override_and_lapses_when_the_code_is_mended(out):
    with closing(OutputFolder(out)) as folder, folder.history.change("Marker", "") as change:
        answer = folder.records.answer_ids("ann")["centre"]
        folder.marks.record(change, "ann", "centre", Entry(1, answer_id=answer, source=DESK))
    with pytest.raises(MlgradeError, match="no override"):
        undo_override(out, "ann", "centre")
    (out.parent / "ann.ipynb").write_bytes(answering("Because."))
    grade_class(SMALL, out.parent / "ann.ipynb", out, jobs=1)
    assert gradebook(out)["ann"]["centre"] == "3"

"""A person's mark belongs to the answer that they saw."""

import re

import pytest

from graded import MEDIAN, answering, awaiting, enter_mark, mark_at_the_desk, of_a_pair, png, totals
from mlgrade import grade_class, override_mark, undo_override
from mlgrade.file_io import write_tree
from support import SMALL, edited_small, gradebook, mlgrade


def hand_in(out, key, data):
    write_tree(out.parent, {f"{key}.ipynb": data})
    grade_class(SMALL, out.parent / f"{key}.ipynb", out, jobs=1)


def test_a_deduction_stays_while_the_code_does(out):
    mark_at_the_desk(out, "ann", "energy", 0, "Copied from the slides.")
    mark_at_the_desk(out, "ann", "centre", 1)
    hand_in(out, "ann", answering("Second thoughts.", centre=MEDIAN))
    assert (gradebook(out)["ann"]["energy"], gradebook(out)["ann"]["centre"]) == ("0", "1")
    assert "Copied from the slides." in (out / "feedback/ann.html").read_text()
    assert "ann" not in awaiting(out)


def test_a_changed_helper_is_a_changed_answer(out):
    uses = "def middle(x):\n    return {}(x)\ndef centre(x):\n    return x - middle(x)"
    hand_in(out, "ann", answering("So.", centre=uses.format("np.median")))
    mark_at_the_desk(out, "ann", "centre", 2)
    hand_in(out, "ann", answering("So.", centre=uses.format("np.max")))
    assert "`centre`, or its prompt, has changed" in awaiting(out)["ann"]


@pytest.mark.parametrize(
    "drawn",
    [
        lambda width: answering("![](attachment:a.png)", {"a.png": {"image/png": png(width)}}),
        lambda width: answering("See below.", outputs=[{"image/png": png(width)}]),
    ],
    ids=["picture", "plot"],
)
def test_another_picture_is_another_answer(drawn, out):
    hand_in(out, "ann", drawn(10))
    mark_at_the_desk(out, "ann", "why", 2)
    override_mark(out, "ann", "grow", 1, reason="Uses a loop.")
    hand_in(out, "ann", drawn(11))
    assert re.findall(r"`(\w+)`", awaiting(out)["ann"]) == ["why"]


def test_a_mark_stays_when_only_our_reading_of_the_upload_shows_more(out, tmp_path, monkeypatch):
    def printing(text):
        return answering("See below.", outputs=[{"text/plain": text}])

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("mlgrade.submissions.written.as_uris", lambda outputs: [])
        hand_in(out, "ann", printing("slope 1.234"))
    mark_at_the_desk(out, "ann", "why", 2)
    assert "slope 1.234" not in (out / "written.html").read_text()

    regraded = edited_small(tmp_path / "hw", ("7.0, 0.3", "7.0, 0.4"))
    grade_class(regraded, out.parent / "ann.ipynb", out, jobs=1)
    assert "slope 1.234" in (out / "written.html").read_text()
    assert (gradebook(out)["ann"]["why"], awaiting(out).get("ann")) == ("2", None)

    hand_in(out, "ann", printing("slope 5.678"))
    assert "`why`, or its prompt, has changed" in awaiting(out)["ann"]


def test_an_override_that_a_mended_test_beats_awaits_a_person(out, tmp_path):
    override_mark(out, "ann", "centre", 1, reason="Nearly.")
    mended = edited_small(
        tmp_path / "hw",
        ("x - np.sum(x) / len(x)", "x - np.median(x)"),
        ('mistakes=[Mistake(lambda x: x - np.median(x), "That is the median.")],', ""),
    )
    grade_class(mended, out.parent / "class", out)
    assert "The grader now gives `centre` 3" in awaiting(out)["ann"]
    override_mark(out, "ann", "centre", 1, reason="It stands.")
    assert "ann" not in awaiting(out)


def test_an_unreadable_upload_awaits_a_person_until_every_question_is_settled(out):
    for question in ("centre", "energy", "twice", "grow"):
        assert "gus" in awaiting(out)
        override_mark(out, "gus", question, 3, reason="Shown in person.")
    assert "gus" not in awaiting(out)


def test_the_report_counts_what_staff_gave(out):
    assert "2 of 6 earned its full marks" in (out / "report.html").read_text()
    override_mark(out, "ann", "centre", 3, reason="As good.")
    assert "3 of 6 earned its full marks" in (out / "report.html").read_text()


def test_a_group_is_marked_once_and_one_member_can_be_adjusted(tmp_path):
    write_tree(tmp_path / "class", of_a_pair(answering("So.", centre=MEDIAN)))
    grade_class(SMALL, tmp_path / "class", out := tmp_path / "out", jobs=1)
    enter_mark(out, "p1", "2")
    override_mark(out, "p2", "centre", 1, reason="Nearly.")
    assert totals(out) == {"p1": "12", "p2": "12"}
    mlgrade("override", out, "p1", "why", "0", "--reason", "Took no part.", "--alone")
    override_mark(out, "p2", "why", 1.5, reason="On reflection.")
    assert totals(out) == {"p1": "10", "p2": "11.5"}
    undo_override(out, "p1", "centre")
    assert totals(out) == {"p1": "9", "p2": "10.5"}

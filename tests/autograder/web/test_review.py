"""A head assistant's second pass, through the desk's own pages and forms."""

import random
import re
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from courses import command
from desks import Marker
from mlgrade.reports.annotated import as_plain_text, remarks
from mlgrade.reports.consistency import beyond_chance
from mlgrade.reports.differences import difference
from mlgrade.store.folder import OutputFolder
from support import SMALL, gradebook

MEDIAN_LINE = "return x - np.median(x)"
FORMAT_2 = Path(__file__).parents[1] / "store/format_2"


@pytest.fixture
def alias(out):
    with closing(OutputFolder(out)) as folder:
        return {one.key: folder.records.alias(one.key) for one in folder.records.students()}


@pytest.fixture
def head(out):
    return Marker.at(out, "Head")


@pytest.fixture
def items(out, head, alias):
    """A gives ann 2, ben 1 and cy 0. B gives dee 1 and flags eve. Returns the items' ids."""
    for text in ("Vague", "No intercept"):
        head.open("/mark/why/all").send(".rubric", **{"text-0": text, "worth-0": "-1"})
    a, b = Marker.at(out, "A"), Marker.at(out, "B")
    vague, lacking = a.answer_of(alias["ann"]).values("[name=item]")
    a.mark(full="on")
    a.answer_of(alias["ben"]).mark(item=vague, comment="Say why.")
    a.answer_of(alias["cy"]).mark(item=[vague, lacking])
    b.answer_of(alias["dee"]).mark(item=vague, comment="Again, say WHY.")
    b.answer_of(alias["eve"]).mark(flag="Is this an answer?")
    return vague, lacking


def column(out, question="why"):
    return {key: row[question] for key, row in gradebook(out).items()}


def listed(marker, alias):
    return {key for key in alias if alias[key] in marker.text(".answers")}


def hands_in(out, key, text=None, code=None, **changes):
    """As `grade` stores new work."""
    with closing(OutputFolder(out)) as folder:
        record = folder.records[key]
        first, *rest = record.result.questions
        first = replace(first, code=code, work=f"{len(code):08}") if code else first
        written = {"why": text} if text else record.result.written
        result = replace(record.result, written=written, questions=[first, *rest], **changes)
        folder.records.save(replace(record, upload=f"{text} {code}", result=result), folder.outline)


def test_each_way_to_narrow_the_list_counts_what_it_lists(head, items, alias):
    expected = {
        "Unmarked": "eve fay gus",
        "Flagged": "eve",
        "Blank": "fay gus",
        "Vague": "ben cy dee",
        "No intercept": "cy",
        "A 3": "ann ben cy",
        "1 2": "ben dee",
        "Say why.": "ben dee",
    }
    for label, keys in expected.items():
        assert listed(head.open("/mark/why/all").follow(label, ".facets"), alias) == {*keys.split()}
        assert head.text(".facets [aria-current] .count") == f"{len(keys.split())} students"
    assert listed(head.follow("B 1", ".facets"), alias) == {"dee"}
    assert listed(head.open("/mark/why/all?comment=an+answer"), alias) == {"eve"}
    assert "1 flagged" in head.open("/").text()
    for part in ("state", "item", "by", "points", "alike", "change"):
        for value in ("x", "9" * 30, "-1", "²"):
            assert "No answer matches" in head.open(f"/mark/why/all?{part}={value}").text()


def test_a_list_keeps_its_order_while_its_answers_are_corrected(out, head, items):
    head.open("/mark/why/all").follow("Vague", ".facets").follow("Go through them")
    first = head.text("#answer h2")
    assert "2 of 3 in the list" in head.mark(item=[], full="on").text()
    assert head.follow("Previous").text("#answer h2") == first
    assert "1 of 3 in the list" in head.text() and "gave 2 / 2" in head.text()
    assert "3 of 3" in head.follow("Next").mark(points="9").follow("Next").text()
    assert head.follow("Next").text("#how-many") == "2 of 7 students"


def test_previous_goes_back_through_a_markers_own_marks(out, items, alias):
    again = Marker.at(out, "A").open("/mark/why/next")
    trail = [again.follow("Previous").text("#answer h2")[-6:] for _ in range(3)]
    assert trail == [alias[key] for key in ("cy", "ben", "ann")]


def test_many_are_corrected_after_a_count_and_never_over_a_newer_mark(out, head, items, alias):
    vague, lacking = items
    before = column(out)
    rows = head.open(f"/mark/why/all?item={vague}").values("[name=row]")
    head.send("#many", row=rows, take_off=vague, comment="We were too strict.")
    assert "This moves 3 marks" in head.text() and column(out) == before
    assert head.texts(".snug tr")[1:] == ["212", "101"]
    Marker.at(out, "A").answer_of(alias["cy"]).mark(comment="Newer.")
    assert re.search("Nothing was changed. A at .* changed one", head.agree().text())
    assert column(out) == before

    rows = head.values("[name=row]")
    head.send("#many", row=rows, take_off=vague, comment="We were too strict.").agree()
    assert column(out) == before | {"ben": "2", "cy": "1", "dee": "2"}
    assert "Say why.\nWe were too strict." in (out / "feedback/ben.html").read_text()
    head.send("form.said")
    assert column(out) == before

    hands_in(out, "ben", "Something else.")
    head.open("/mark/why/all")
    head.send("#many", row=head.values("[name=row]"), give=lacking, unflag="on").agree()
    assert [column(out)[key] for key in ("ann", "cy", "eve")] == ["1", "0", "1"]
    assert "Flagged" not in head.text()
    assert listed(head.follow("Changed", ".facets"), alias) == {"ben"}  # nobody has read it yet


def test_a_rubric_is_refused_or_counted_before_it_moves_marks(out, head, items, alias):
    vague, _ = items
    before = column(out)
    head.open("/mark/why/all").send(".rubric", **{"text-0": "Superb", "worth-0": "10"})
    assert (head.status, head.values("[name$='-0']")) == (400, ["Superb", "10"])
    assert "cannot be worth 10: the question is out of 2" in head.text()

    # All three have the item, but cy's mark is 0 either way.
    head.open("/mark/why/all").send(".rubric", **{f"worth-{vague}": "-1.5"})
    assert "This moves 2 marks" in head.text() and column(out) == before
    Marker.at(out, "A").answer_of(alias["ann"]).mark(item=vague)
    assert "This moves 3 marks" in head.agree().text()
    assert "3 marks moved" in head.agree().text() and column(out)["ann"] == "0.5"

    head.send(".rubric", **{f"text-{vague}": ""})
    assert "“Vague” comes off 4 answers" in head.text() and column(out)["ann"] == "0.5"

    other = Marker.at(out, "A").open("/mark/why/all")
    head.open("/mark/why/all").send(".rubric", **{f"text-{vague}": "Unclear"})
    other.send(".rubric", **{"text-0": "No units", "worth-0": "-0.5"})
    assert other.status == 409 and "New wording: “Unclear”, for “Vague”" in other.text()
    assert other.send(".rubric").values("[name^=text]") == [
        "Unclear",
        "No intercept",
        "No units",
        "",
    ]


def test_markers_are_compared_and_like_answers_with_unlike_marks_are_shown(out, head, alias):
    like = "Centring lets the intercept and the slopes be fitted apart"
    texts = {"ann": f"{like}.", "ben": f"{like}, I think.", "cy": "No idea at all.", "dee": like}
    for (key, text), by, points in zip(texts.items(), "ABBA", "2100", strict=True):
        hands_in(out, key, text)
        Marker.at(out, by).answer_of(alias[key]).mark(points=points)
    head.answer_of(alias["ann"]).mark(comment="Only a comment, so the mark is still A's.")
    assert re.match("A gave 2 / 2. Last saved by Head", head.answer_of(alias["ann"]).text(".given"))
    head.answer_of(alias["ben"]).mark(points="2").send("form.said")  # and this is B's again
    head.open("/mark/why/all").send("[action$=blanks]").follow("Consistency")
    assert head.texts(".markers tr")[1:] == ["A 21.00 0.50 +0.50", "B 20.50 1.00 −0.50"]
    assert sorted(head.texts(".alike b")) == ["1 / 2", "2 / 2"]  # dee's has other pictures
    assert listed(head.follow("List and correct"), alias) == {"ann", "ben"}


def test_a_harsh_marker_stands_out_and_fair_ones_seldom_do():
    dice = random.Random(0)

    def pointed_out(harshness):
        marks = [dice.choices(range(4), (1, 2, 3, 3), k=75) for _ in range(4)]
        marks[0] = [max(mark - harshness, 0) for mark in marks[0]]
        return beyond_chance(dict(zip("ABCD", marks, strict=True)))

    assert sum(any(pointed_out(0)) for _ in range(100)) <= 9
    assert sum(pointed_out(1) == {"A"} for _ in range(100)) >= 90


def test_a_difference_holds_both_texts_whole():
    dice = random.Random(0)
    for by_line in (False, True) * 50:
        old, new = ("".join(dice.choices(["a", "bc ", ", ", "\n"], k=12)) for _ in "ab")
        found = difference(old, new, by_line)
        for text, other in ((old, "added"), (new, "removed")):
            assert "".join("".join(t for kind, t in found if kind != other).split()) == "".join(
                text.split()
            )


def test_a_changed_answer_shows_what_changed_and_who_in_its_group(out, head, items, alias):
    hands_in(out, "ben", "It looks tidier.")
    hands_in(out, "ben", "It looks neater.")
    head.answer_of(alias["ben"])
    assert head.texts(".changed :is(del, ins)") == ["removed: nicer", "added: neater"]
    hands_in(out, "dee", "The same but for its plot.", pictures={}, attachments={})
    assert len(head.answer_of(alias["dee"]).page.select(".changed img")) == 3

    head.open("/mark/centre/next").mark(points="1")
    hands_in(out, "fay", code="def centre(x):\n    return x - np.quantile(x, 0.5)")
    head.open("/mark/centre/all?state=changed")
    assert listed(head, alias) == {"fay"}
    assert head.follow("Go through").text(".changed del") == f"removed: {MEDIAN_LINE}"
    assert head.text("#ticked") == "1"
    assert "np.quantile" in head.follow("The whole upload").text("#centre .changed ins")
    assert not head.open("/mark/centre/next").mark().answer_of(alias["fay"], "centre").text("del")


def test_taking_back_a_run_shows_what_the_mark_was_given_to(out, head, alias):
    upload = out.parent / "class/ben.ipynb"
    upload.write_text(upload.read_text().replace("nicer", "better"))
    command("grade", SMALL, upload, "--out", out)
    head.answer_of(alias["ben"]).mark(points="1")
    command("undo", out)
    changed = head.answer_of(alias["ben"]).texts(".changed :is(del, ins)")
    assert changed == ["removed: better", "added: nicer"]


def at_its_line(out, key):
    page = (out / f"feedback/{key}.html").read_text()
    return re.findall(r'[>\n]([^>\n]*)(?:</mark>)?<span class="at-line".*?</b> (.*?)</span>', page)


def test_a_comment_on_a_line_reaches_those_who_have_that_line(out, head, alias):
    hands_in(out, "ben", code=f"def centre(x):\n    # mine\n    {MEDIAN_LINE.replace(' - ', '-')}")
    hands_in(out, "fay", code="def centre(x):\n    return x - np.quantile(x, 0.5)")
    group = head.open("/mark/centre/next").address.rstrip("?")
    head.open(f"{group}?sample={alias['fay']}")
    head.mark(**{head.line("quantile"): "Hers alone."})
    head.open(f"{group}?sample={alias['ann']}")
    head.mark(points="30", **{head.line("median"): "Use <b>the mean</b>."}).mark(points="1")
    assert "only to the 2 students with that line" in head.text()
    said = "Use &lt;b&gt;the mean&lt;/b&gt;."
    assert at_its_line(out, "ann") == [(f"    {MEDIAN_LINE}", said)]
    assert at_its_line(out, "ben") == [("    return x-np.median(x)", said)]
    assert at_its_line(out, "fay") == [("    return x - np.quantile(x, 0.5)", "Hers alone.")]
    assert f"At `{MEDIAN_LINE}`: Use" in (out / "results/ann.json").read_text()
    with closing(OutputFolder(out)) as folder:
        returned = remarks(folder.outline, folder.scorecard(folder.records["ann"]), False)
        assert f"At `{MEDIAN_LINE}`: Use" in as_plain_text(returned)

    command("override", out, "ann", "centre", "2", "--reason", "On appeal.")
    hands_in(out, "ann", code="def centre(x):\n    return 0")
    command("override", out, "ann", "centre", "--undo")
    assert at_its_line(out, "ann") == [(MEDIAN_LINE, said)]
    assert "no longer there" in (out / "feedback/ann.html").read_text()

    head.answer_of(alias["ben"], "centre").mark(**{head.line("median"): ""})
    assert (at_its_line(out, "ben"), len(at_its_line(out, "fay"))) == ([], 1)


def test_right_code_and_written_answers_take_comments_on_lines_too(out, head, alias):
    head.open(f"/students/{alias['dee']}").follow("Comment on a line of centre")
    head.mark(flag="For staff alone.", **{head.line("return"): "Neat."})
    head.answer_of(alias["dee"]).mark(**{head.line("centred"): "Of what?"})
    assert [text for _, text in at_its_line(out, "dee")] == ["Neat.", "Of what?"]
    assert (column(out, "centre")["dee"], column(out)["dee"]) == ("3", "unmarked")
    for path in (*out.glob("feedback/*"), *out.glob("results/*")):
        assert "For staff alone" not in path.read_text()
    assert "dee" in listed(head.open("/mark/centre/all?state=flagged"), alias)


def test_history_says_what_each_change_did_and_can_be_narrowed(out, head, items, alias):
    head.answer_of(alias["ben"]).mark(item=[], full="on", comment="Fine.")
    head.send("form.said").send("form.said")  # undone, and redone
    command("drop", out, "gus")
    rows = head.open("/history?student=ben").texts(".history tr")[1:]
    assert "Redid: Gave 2" in rows[0] and rows[1].endswith("redone since")
    assert "From 1 to 2. Took off “Vague”. Comment: “Fine.” It was “Say why.” Undo" in rows[2]
    assert "It looks nicer." in head.follow(f"Student {alias['ben']}").text("#answer")
    counts = {"by=B": 2, "kind=rubrics": 2, "kind=drops": 1, "question=centre": 0, "student=zed": 0}
    counts |= {"by=A&question=why&student=cy": 1, "kind=drops&question=why": 0, "kind=x": 0}
    for query, count in counts.items():
        assert len(head.open(f"/history?{query}").texts(".history td.when")) == count, query
    assert "New item: “No intercept”, -1." in head.open("/history?kind=rubrics").text()


def test_a_markers_own_old_hold_keeps_nothing_from_them(out, head, alias):
    held = Marker.at(out, "A").answer_of(alias["ann"]).text("#answer h2")
    rows = head.open("/mark/why/all").values("[name=row]")
    head.send("#many", row=[row for row in rows if alias["ann"] not in row], points="1").agree()
    assert "open with other markers" in head.open("/mark/why/next").text()
    again = Marker.at(out, "A").open("/mark/why/next")
    assert again.text("#answer h2") == held and not again.text("[role=alert]")


def test_erasing_leaves_no_line_flag_or_earlier_answer(out, head, alias):
    head.answer_of(alias["ben"]).mark(points="1", flag="A flag", **{head.line("nicer"): "A remark"})
    hands_in(out, "ben", "Now otherwise.")
    traces = (b"It looks nicer", b"A flag", b"A remark")
    assert all(trace in (out / "mlgrade.sqlite").read_bytes() for trace in traces)
    command("erase", out, "ben", "--yes")
    for path in (one for one in out.rglob("*") if one.is_file()):
        assert not [trace for trace in traces if trace in path.read_bytes()], path
    assert head.open("/history").status == 200


def test_an_older_folder_is_reviewed_as_it_is_and_then_takes_what_is_new(tmp_path):
    out = shutil.copytree(FORMAT_2, tmp_path / "out")

    def schema():
        with closing(OutputFolder(out)) as folder:
            return list(map(tuple, folder.database.run("SELECT * FROM sqlite_master")))

    old, head = schema(), Marker.at(out, "Head")
    for address in ("/", "/history", "/mark/why/consistency", "/mark/why/all"):
        assert head.open(address).status == 200
    head.follow("No example", ".facets").follow("Go through")
    assert schema() == old
    assert "Flagged: Is it?" in head.mark(flag="Is it?").open("/mark/why/all").text()
    assert column(out) == column(FORMAT_2)
    assert "Flagged" not in head.open("/history").send(".history form").open("/mark/why/all").text()

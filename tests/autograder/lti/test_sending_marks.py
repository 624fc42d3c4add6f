"""Marks go to the LMS's gradebook, under Canvas's rules and Moodle's."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from courses import RIGHT, command
from mlgrade.web.listening import THREADS
from platforms import AGS, Browser, platform, words
from sites import serving
from support import wait_until


def override(tool, who, points):
    command(
        "override", tool.course.path / "marks/done", who, "centre", points, "--reason", "Regraded"
    )


def expected(tool, *ids):
    """Worked out from gradebook.csv, as percentages."""
    tool.course.run("grade")
    ours = tool.course.column("done")
    return {f"1{id[-1]}": round(100 * float(ours[id]) / 12, 2) for id in ids}


def open_and_publish(tool, lms):
    Browser().launch(lms.link("22", "done"))
    tool.course.run("publish", "done")


def again(tool):
    staff, page = tool.lms_page()
    staff.submit(page, "Ask the LMS again")
    tool.exchange()
    return words(tool.lms_page("/columns/1")[1])


@pytest.mark.parametrize("rules", ["canvas", "moodle"])
def test_only_final_marks_go_once_they_are_published_and_again_when_they_change(tool, rules):
    lms = tool.platform(rules)
    tool.sign_in(lti=[lms.settings])
    tool.course.edit("done: {", "done: {extensions: {003: 9 days}, ")
    Browser().launch(lms.link("22", "done"))
    tool.exchange()
    assert not lms.scores
    tool.course.run("publish", "done")
    tool.exchange(), tool.exchange()
    assert lms.marks["done"] == expected(tool, "001", "002") and len(lms.scores) == 2
    assert "can still hand in" in words(tool.lms_page("/columns/1")[1])

    override(tool, "001", 1.25)
    tool.course.edit("extensions: {003: 9 days}, ", "")
    tool.course.edit("slip_days: 2", "slip_days: 0")
    wanted = expected(tool, "001", "002", "003")
    wait_until(lambda: again(tool) and lms.marks["done"] == wanted)  # Moodle takes one a second
    assert (wanted["12"], wanted["13"]) == (90, 0)

    count = len(lms.scores)
    tool.course.edit("done: {", "done: {excused: [002], ")
    override(tool, "001", 2)
    tool.course.run("publish", "done", "--undo")
    again(tool)
    assert lms.marks["done"] == wanted and len(lms.scores) == count
    assert not lms.attempts and not lms.comments
    due = datetime.now(timezone.utc) - timedelta(hours=200)
    assert datetime.fromisoformat(lms.submitted_at["done", "12"]) <= due


def test_a_mark_that_was_changed_in_the_lms_is_shown_and_kept(tool, lms):
    lms.marks["done"] = {"11": 0, "12": 55}
    open_and_publish(tool, lms)
    tool.exchange()
    assert lms.marks["done"] == expected(tool, "001", "003") | {"12": 55}
    lms.marks["done"]["11"] = 50
    del lms.marks["done"]["13"]
    override(tool, "001", 1)
    said = again(tool)
    assert said.count("Changed in the LMS") == 3 and "6 Changed in the LMS since we sent" in said
    assert lms.marks["done"] == {"11": 50, "12": 55}

    staff, page = tool.lms_page("/columns/1")
    staff.submit(page, "Send ours", person=["001", "002", "003"])
    lms.marks["done"]["12"] = 60  # which the instructor has not seen
    tool.exchange()
    assert lms.marks["done"] == expected(tool, "001", "003") | {"12": 60}


def test_work_that_is_set_aside_is_never_sent_as_a_zero(tool, lms):
    open_and_publish(tool, lms)
    tool.exchange()
    row = "001,Ada Sample,ada@example.edu,A,\n"
    tool.course.edit(row, "", "roster.csv")
    tool.course.run("grade")
    command("drop", tool.course.path / "marks/done", "002")
    tool.course.edit("002,", f"{row}002,", "roster.csv")
    tool.exchange()
    assert len(lms.scores) == 3 and tool.course.column("done")["002"] == "unmarked"


def test_what_fails_is_shown_and_tried_again_later_and_later(tool, lms, monkeypatch):
    open_and_publish(tool, lms)
    lms.scopes.remove(AGS + "result.readonly")
    Browser().launch(lms.link("22", "done"))
    lms.unpublished.add("done")
    assert "Failed 1 time. " in (said := again(tool)) and "is not published" in said
    assert "Its marks cannot be read" in said
    assert tool.exchange() > time.time() and len(lms.scores) == 3

    lms.unpublished.clear()
    calls, waits = [], []
    lms.outage = lambda: calls.append(1) or ("", 503)
    with monkeypatch.context() as patch:
        clock = [time.time() + 10]
        patch.setattr("mlgrade.serving.lti.exchange.time", Clock(clock))
        for _ in range(4):
            waits.append(tool.exchange() - clock[0])
            clock[0] += waits[-1]
    assert waits == pytest.approx([2, 4, 8, 16]) and len(calls) == 4
    assert "answered 503" in words(tool.lms_page()[1])

    lms.outage = lambda: None
    lms.members.pop(0)
    assert "not a student here" in again(tool)
    assert lms.marks["done"] == expected(tool, "002", "003")


class Clock:
    sleep = staticmethod(time.sleep)

    def __init__(self, now):
        self.time = lambda: now[0]


def test_the_site_sends_after_a_restart_and_a_stuck_lms_holds_up_no_hand_in(tool):
    course = tool.course
    course.edit("  later:", "  # later:")
    with platform("canvas", None) as lms:
        tool.sign_in(lti=[lms.settings])
        with serving(course) as site:
            lms.tool = site.root
            Browser().launch(lms.link("22", "done"))
            stuck, waiting = threading.Event(), []
            lms.key_id, lms.outage = (
                "other",
                lambda: (waiting.append(1), stuck.wait(60), ("", 503))[2],
            )
            course.run("publish", "done")
            with ThreadPoolExecutor(2 * THREADS) as pool:
                launches = [
                    pool.submit(Browser().launch, lms.link("11")) for _ in range(2 * THREADS)
                ]
                wait_until(lambda: sum(one.done() for one in launches) >= THREADS)
                site.hand_in("001", "open", RIGHT)
                assert not all(one.done() for one in launches)
                stuck.set()
            assert {one.result().status_code for one in launches} == {502, 503}
        assert not lms.marks["done"]
        lms.outage = lambda: None
        with serving(course) as site:
            lms.tool = site.root
            wait_until(lambda: len(lms.marks["done"]) == 3)
    assert lms.marks["done"] == expected(tool, "001", "002", "003")

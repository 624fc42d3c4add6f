"""The rules of deadlines, on random terms, against a walk through the calendar."""

import random
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from mlgrade.course.deadlines import Deadlines
from mlgrade.course.model import Course, Late, Slot
from mlgrade.course.people import Person, Roster
from mlgrade.course.receipts import Receipt

ZONE = ZoneInfo("Europe/London")  # whose clocks change on 28 March 2027
ADA = Person("a", "Ada Sample")


def random_term(rng):
    late = Late(rng.choice([0, 5, 10, 30]), rng.choice([0, 15]), rng.randint(0, 6))
    slots, receipts = {}, []
    for number, day in enumerate(rng.sample(range(18, 32), 6)):
        key, due = f"hw{number}", datetime(2027, 3, day, 23, 59, 59, 999999, ZONE)
        extensions = {"a": due + timedelta(rng.randint(1, 3))} if rng.random() < 0.2 else {}
        excused = frozenset("a" * (rng.random() < 0.1))
        slots[key] = Slot(key, "", due=due, extensions=extensions, excused=excused)
        for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
            edge = timedelta(minutes=rng.choice([0, 15, 60, 700]), seconds=rng.choice([0, 1]))
            time = (due + timedelta(rng.randint(-1, 7))).astimezone(timezone.utc) + edge
            receipts.append(
                Receipt(f"r{len(receipts)}", key, "a", time, time, number=len(receipts) + 1)
            )
    return Course(Path(), "", Roster([ADA]), slots, ZONE, rng.randint(0, 5), late), receipts


def days_after(deadline, time, grace):
    """Count the midnights, since every deadline here is the end of a day."""
    local = (time - timedelta(minutes=grace)).astimezone(ZONE)
    return max((local.date() - deadline.date()).days, 0)


def by_hand(course, receipts):
    left, late, found = course.slip_days, course.late, {}
    for slot in sorted(course.slots.values(), key=lambda slot: slot.due.day):
        deadline = slot.extensions.get("a", slot.due)
        times = [one.submitted_at for one in receipts if one.assignment == slot.key]
        days = [days_after(deadline, time, late.grace_minutes) for time in times]
        accepted = [n for n in days if n <= late.days_at_most]
        spent = percent = 0
        if accepted and not slot.excused:
            for _ in range(max(accepted)):
                if left:
                    left, spent = left - 1, spent + 1
                else:
                    percent = min(percent + late.percent_per_day, 100)
        found[slot.key] = (spent, 100 if days and not accepted and not slot.excused else percent)
    return found


def costs(course, receipts):
    standings = Deadlines(course, receipts).standings(ADA)
    return {
        key: (one.slip_days, one.lateness.percent if one.lateness else 0)
        for key, one in standings.items()
    }


@pytest.mark.parametrize("seed", range(4))
def test_slip_days_follow_their_rules(seed):
    rng, kinds = random.Random(seed), set()
    for _ in range(250):
        course, receipts = random_term(rng)
        found = costs(course, receipts)
        assert found == by_hand(course, receipts)
        assert sum(spent for spent, _ in found.values()) <= course.slip_days
        kinds |= {(bool(spent), bool(percent)) for spent, percent in found.values()}

        shuffled = dict(rng.sample(list(course.slots.items()), len(course.slots)))
        renumbered = [one._replace(number=rng.random()) for one in receipts]
        assert costs(replace(course, slots=shuffled), renumbered) == found

        richer = costs(replace(course, slip_days=course.slip_days + 1), receipts)
        assert all(richer[key][1] <= found[key][1] for key in found)

        last = max(course.slots.values(), key=lambda slot: slot.due).key
        without = costs(course, [one for one in receipts if one.assignment != last])
        assert without == found | {last: (0, 0)}
    assert len(kinds) == 4


def one_upload(days, slip_days=0, late=None, **receipt):
    due = datetime(2027, 3, 1, 12, tzinfo=ZONE)
    time = due + timedelta(days)
    upload = Receipt("r", "hw", "a", time, time)._replace(**receipt)
    course = Course(
        Path(), "", Roster([ADA]), {"hw": Slot("hw", "", due=due)}, ZONE, slip_days, late
    )
    standing = Deadlines(course, [upload]).standings(ADA)["hw"]
    return (standing.closes - due).days, standing.lateness


def test_with_no_last_day_work_is_taken_while_it_can_earn_something():
    assert one_upload(1) == (0, None)
    last, lateness = one_upload(5, slip_days=2, late=Late(25))
    assert (last, lateness.slip_days, lateness.percent) == (5, 2, 75)


def test_an_unknown_time_leaves_later_slip_days_open_even_with_an_extension():
    due = datetime(2027, 3, 1, 12, tzinfo=ZONE)
    slots = {"a": Slot("a", "", due=due, extensions={"a": due + timedelta(1)})}
    slots["b"] = Slot("b", "", due=due + timedelta(7))
    untimed = Receipt("1", "a", "a", due + timedelta(5), None, marked_late=True)
    late = Receipt("2", "b", "a", due + timedelta(8), due + timedelta(8))
    course = Course(Path(), "", Roster([ADA]), slots, ZONE, 1, Late(10))
    for first, is_open in (
        (untimed, True),
        (untimed._replace(submitted_at=due, marked_late=False), False),
    ):
        standings = Deadlines(course, [first, late]).standings(ADA).values()
        assert [bool(one.lateness and one.lateness.needs_a_person) for one in standings] == [
            is_open
        ] * 2


def test_what_the_rules_do_not_settle_costs_nothing_and_awaits_a_person():
    _, beyond = one_upload(3, slip_days=2)
    assert (beyond.percent, beyond.needs_a_person) == (0, True) and "no penalty" in beyond.for_staff
    _, unpriced = one_upload(1, late=Late(grace_minutes=15))
    assert (unpriced.percent, unpriced.needs_a_person) == (0, True)
    _, untimed = one_upload(3, late=Late(10), submitted_at=None)
    assert (untimed.percent, untimed.needs_a_person) == (0, True)
    assert one_upload(-1, late=Late(10), submitted_at=None)[1] is None  # it was here in time

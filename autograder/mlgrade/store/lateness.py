"""Deductions for late work, from the submission's own time and never from the clock."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone, tzinfo
from pathlib import Path
from typing import NamedTuple

from mlgrade.store.people import Student
from mlgrade.submissions.dates import day_comes_first, parse_time
from mlgrade.submissions.sheets import Row, Sheet, as_spreadsheet_number, identity, read_sheet

DAY = timedelta(days=1)


@dataclass(frozen=True)
class LatePolicy:
    """`extensions` gives later due times by a student's key, id or email address."""

    due: datetime
    percent_per_day: float
    grace_minutes: float = 0
    extensions: Mapping[str, datetime] = field(default_factory=dict)


@dataclass(frozen=True)
class Lateness:
    """`percent` of the earned marks is deducted. `explanation` is for the student.

    `for_staff` says what to do where it `needs_a_person` although its time is known.
    """

    percent: float
    explanation: str
    needs_a_person: bool = False
    slip_days: int = 0
    for_staff: str = ""

    @property
    def costs(self) -> bool:
        return bool(self.percent or self.slip_days)


def lateness(
    policy: LatePolicy, student: Student, due: datetime | None = None, may_be_late: bool = False
) -> Lateness | None:
    """The deduction, or None for work on time. `due` is an extension that the LMS granted.

    Work `may_be_late` if neither the LMS nor staff have said whose is.
    """
    names, zone, time = _names(student), policy.due.tzinfo, student.submitted_at
    extensions = [time for who, time in policy.extensions.items() if identity(who) in names]
    deadline = max([policy.due, due or policy.due, *extensions], key=_utc).astimezone(zone)
    doubt = doubt_about(time, deadline, student.marked_late, may_be_late, bool(extensions))
    if doubt or not time or not (days := days_late(time, deadline, policy.grace_minutes)):
        return doubt
    percent = min(100.0, days * policy.percent_per_day)
    how = how_late(time, deadline, _utc(deadline) > _utc(policy.due), policy.grace_minutes)
    cost = f"At {policy.percent_per_day:g}% a day, {percent:g}% of the marks earned is deducted."
    return Lateness(percent, f"{how} {cost}")


def doubt_about(
    time: datetime | None, deadline: datetime, marked_late: bool, may_be_late: bool, extended: bool
) -> Lateness | None:
    """No deduction, with why, where the time is unknown or the LMS contradicts it."""
    if time is None:
        flag = "This is marked as late, but its" if marked_late else "The"
        unknown = f"{flag} time of submission is unknown, so nothing is deducted."
        return Lateness(0, unknown, (marked_late or may_be_late) and not extended)
    if marked_late and _utc(time) <= _utc(deadline) and not extended:
        earlier = (
            "This is marked as late, but only an earlier time is known, so nothing is deducted."
        )
        return Lateness(0, earlier, needs_a_person=True)
    return None


def days_late(time: datetime, deadline: datetime, grace_minutes: float) -> int:
    """Each day that has started, on the deadline's calendar, where some have 23 or 25 hours."""
    counted = _utc(time) - timedelta(minutes=grace_minutes)
    about = max((counted - _utc(deadline)).days - 1, 0)
    return next(n for n in itertools.count(about) if counted <= _utc(deadline + n * DAY))


def how_late(time: datetime, deadline: datetime, is_extended: bool, grace_minutes: float) -> str:
    submitted, expected = (
        f"{one.astimezone(deadline.tzinfo):%Y-%m-%d %H:%M:%S %Z}" for one in (time, deadline)
    )
    extended = " with your extension" if is_extended else ""
    grace = f", plus {grace_minutes:g} minutes' grace" if grace_minutes else ""
    days = days_late(time, deadline, grace_minutes)
    return (
        f"Submitted {submitted}; due {expected}{extended}{grace}. That is {days} "
        f"day{'s' * (days > 1)} late, counting each day started."
    )


def without_a_zone(lms: str, zone: tzinfo | None) -> str:
    return (
        f"{lms.title()}'s download does not say which zone its times are in, so they are read in "
        f"{zone}. If it shows you another, give the times with --times."
    )


def _utc(time: datetime) -> datetime:
    """Python subtracts times in one zone by the wall clock, which summer time would upset."""
    return time.astimezone(timezone.utc)


def _names(student: Student) -> set[str]:
    return {identity(name) for name in (student.key, *student.ids.values())}


class Timed(NamedTuple):
    row: Row
    who: str
    time: datetime


def read_times(path: Path, due: datetime, notices: list[str]) -> dict[str, datetime]:
    """When each student in a CSV submitted. Times with no zone are in the due time's."""
    sheet = read_sheet(
        path, "student", "submitted_at", advice="It needs the columns student and submitted_at."
    )
    notices += sheet.doubts
    rows = times_in(sheet, sheet.column("student"), sheet.column("submitted_at"), due)
    return {one.who: one.time for one in rows}


def times_in(sheet: Sheet, who: int | None, when: int | None, due: datetime) -> Iterator[Timed]:
    # One date such as 25/03/2025 settles the order for the whole column.
    orders = {day_comes_first(row[when]) for row in sheet.rows} - {None}
    day_first = orders.pop() if len(orders) == 1 else None
    earlier: dict[str, tuple[int, datetime]] = {}
    for row in sheet.rows:
        if row[when] in ("", "-"):
            continue
        if not row[who]:
            raise sheet.error(row, f"the time {row[when]!r} has no student. Fill in that cell.")
        try:
            time = parse_time(row[when], due.tzinfo, day_first)
            # A two-digit year in the wrong place shows up here.
            if abs(time - due) > 366 * DAY:
                raise ValueError("it is more than a year from the due time")
        except ValueError as error:
            advice = "Write it like 2025-03-14 23:59."
            raise sheet.error(row, f"cannot use {row[when]!r}: {error}. {advice}") from None
        line, first = earlier.setdefault(identity(row[who]), (row.line, time))
        if first != time:
            raise sheet.error(row, f"{row[who]!r} has another time on line {line}. Keep one.")
        yield Timed(row, row[who], time)


def times_by_key(
    students: Sequence[Student], times: Mapping[str, datetime]
) -> tuple[dict[str, datetime], list[str]]:
    """With notices about the times that could not be used."""
    exact: dict[str, set[str]] = defaultdict(set)
    loose: dict[str, set[str]] = defaultdict(set)
    for student in students:
        for name in _names(student):
            exact[name].add(student.key)
            loose[as_spreadsheet_number(name)].add(student.key)
    given: dict[str, set[datetime]] = defaultdict(set)
    notices = []
    for who, time in times.items():
        keys = sorted(exact[identity(who)] or loose[as_spreadsheet_number(who)])
        if len(keys) == 1:
            given[keys[0]].add(time)
        else:
            notices.append(f"The time for {who!r} is not used: it fits {_either(keys)}.")
    notices += [
        f"{key} has different times under different ids, so none is used."
        for key, found in given.items()
        if len(found) > 1
    ]
    return {key: min(found) for key, found in given.items() if len(found) == 1}, notices


def doubtful_extensions(policy: LatePolicy, students: Sequence[Student]) -> list[str]:
    """Notices about extensions that fit nobody, as a mistyped id would, or several students."""
    keys = defaultdict(list)
    for student in students:
        for name in _names(student):
            keys[name].append(student.key)
    return [
        f"The extension for {who!r} fits {_either(keys[identity(who)])}."
        for who in policy.extensions
        if len(keys[identity(who)]) != 1
    ]


def _either(keys: Sequence[str]) -> str:
    return " and ".join(keys) or "no submission"

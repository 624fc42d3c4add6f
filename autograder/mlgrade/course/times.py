"""A sheet of the times at which a download's uploads were handed in."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from mlgrade.course.model import Course, Slot
from mlgrade.course.reading.problems import Problems
from mlgrade.errors import MlgradeError
from mlgrade.rendering import listed
from mlgrade.store.lateness import times_in
from mlgrade.store.people import Student
from mlgrade.submissions.sheets import Row, identity, read_sheet

# The last of each is in Moodle's grading worksheet.
_WHO = ("student", "id", "email", "Identifier")
_WHEN = ("submitted_at", "Last modified (submission)")


class Times:
    def __init__(self, path: Path, slot: Slot, notices: list[str]) -> None:
        if not slot.due:
            raise MlgradeError(f"--times has no effect, since {slot.key} has no `due`.")
        advice = "It needs the columns student and submitted_at."
        self._sheet = sheet = read_sheet(path, _WHO, _WHEN, advice=advice)
        notices += sheet.doubts
        self._who, when = (
            next(at for name in names if (at := sheet.column(name)) is not None)
            for names in (_WHO, _WHEN)
        )
        self._address = sheet.column("Email address")
        self._slot, self._notices = slot, notices
        self._timed = list(times_in(sheet, self._who, when, slot.due))

    def with_an_address(self, sender: Student) -> dict[str, str]:
        """Moodle's download has only names, and its worksheet says whose each number is."""
        rows = (
            row for row in self._sheet.rows if self._participant(row) == sender.ids.get("moodle")
        )
        row = next(rows, None)
        is_theirs = row and identity(row[self._sheet.column("Full name")]) == identity(sender.name)
        return sender.ids | (
            {"email": row[self._address]} if row and is_theirs and row[self._address] else {}
        )

    def of(
        self, course: Course, uploads: Mapping[str, tuple[Student, str | None]]
    ) -> dict[str, datetime]:
        """The times of these `uploads`, each of which has a sender and perhaps a person."""
        by_person = {person: id for id, (_, person) in uploads.items() if person}
        by_sender = {
            identity(n): id for id, (s, _) in uploads.items() for n in (s.key, *s.ids.values())
        }
        own: dict[str, datetime] = {}
        partners: dict[str, datetime] = {}
        problems, unused = [], []
        for row, who, time in self._timed:
            people = course.roster.with_id(row[self._address] or who)
            person = people[0].id if len(people) == 1 else ""
            if id := by_person.get(person) or by_sender.get(
                self._participant(row) or identity(who)
            ):
                if own.setdefault(id, time) != time:
                    problem = f"{who!r} has another time under another id. Keep one."
                    problems.append(str(self._sheet.error(row, problem)))
            elif person and not by_person.keys() & self._slot.team_of(person):
                unused.append(person)
            elif person:
                for member in filter(by_person.__contains__, self._slot.team_of(person)):
                    partners[by_person[member]] = max(time, partners.get(by_person[member], time))
            elif not self._participant(row):
                problem = f"{who!r} is not on the roster.{course.roster.suggestion(who)}"
                problems.append(str(self._sheet.error(row, problem)))
        if problems:
            raise Problems(problems)
        if unused:
            self._notices.append(
                f"These have a time, but no upload from a download to give it to: {listed(unused)}."
            )
        return partners | own

    def _participant(self, row: Row) -> str:
        found = re.fullmatch(r"Participant (\d+)", row[self._who])
        return found[1] if found else ""

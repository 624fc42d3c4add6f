"""Who is on a roster, and which of them handed in each submission."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from mlgrade.errors import MlgradeError
from mlgrade.lms import canvas, moodle
from mlgrade.read.sheets import (
    Row,
    Sheet,
    as_spreadsheet_number,
    identity,
    squash,
)
from mlgrade.store.people import Student


@dataclass(frozen=True)
class Person:
    row: Row
    name: str
    lms_id: str
    other_ids: tuple[str, ...]
    group: str

    def __str__(self) -> str:
        known_as = self.lms_id or next(iter(self.other_ids), f"line {self.row.line}")
        return f"{self.name} ({known_as})" if self.name else known_as


def people_in(sheet: Sheet, to: str) -> list[Person]:
    if to == "canvas":
        id_column, group_column = sheet.column(canvas.ID_COLUMN), None
        names = [sheet.column(name) for name in canvas.NAME_COLUMNS]
        others = [sheet.column(name) for name in canvas.OTHER_ID_COLUMNS]
    else:
        id_column, group_column = moodle.id_column(sheet), sheet.column(moodle.GROUP_COLUMN)
        names = moodle.name_columns(sheet)
        others = [sheet.column(name) for name in moodle.OTHER_ID_COLUMNS]
    # Email addresses are recognised under any heading, in any language.
    others += [
        at
        for at in range(len(sheet.header.cells))
        if at not in others and any(re.fullmatch(r"[\w.+'-]+@[\w.-]+", r[at]) for r in sheet.rows)
    ]
    people = []
    for row in sheet.rows:
        name = row[names[0]] or " ".join(filter(None, (row[at] for at in names)))
        lms_id = moodle.participant_id(row[id_column]) if to == "moodle" else row[id_column]
        other_ids = tuple(filter(None, (row[at] for at in others)))
        for value in (lms_id, *other_ids):
            if re.fullmatch(r"\d([.,]\d+)?E\+\d+", value):
                raise sheet.error(
                    row,
                    f"a spreadsheet has rounded an id to {value}. "
                    "Download the roster again, and use it without saving it from a spreadsheet.",
                )
        # Points Possible, Manual Posting and a row of totals have no ids.
        if any(map(squash, (lms_id, *other_ids))):
            lms_id = as_spreadsheet_number(lms_id)
            people.append(Person(row, name, lms_id, other_ids, row[group_column]))
    if not people:
        raise MlgradeError(f"{sheet.path} lists no students. Download it from the LMS again.")
    return people


class Matcher:
    """Finds students' rows. Whatever is ambiguous matches nobody, with a notice."""

    def __init__(self, people: Sequence[Person], to: str, notices: list[str]) -> None:
        def index(keys: Callable[[Person], Iterable[str]]) -> dict[str, list[Person]]:
            found = defaultdict(list)
            for person in people:
                for key in set(keys(person)) - {""}:
                    found[key].append(person)
            return dict(found)

        self.to, self.notices = to, notices
        self.by_lms_id = index(lambda person: [person.lms_id])
        self.by_other_id = index(lambda person: map(identity, person.other_ids))
        self.by_login = index(lambda person: map(_login, person.other_ids))
        self.by_name = index(lambda person: _spellings(person.name))
        self.by_group = index(lambda person: [squash(person.group)])

    def match(self, students: Sequence[Student]) -> list[list[Person]]:
        matches = [self._rows_of(student) for student in students]
        claims = Counter(person.row.line for matched in matches for person in matched)
        for student, matched in zip(students, matches, strict=True):
            for person in [person for person in matched if claims[person.row.line] > 1]:
                self.notices.append(
                    f"{student.key} is one of several submissions that fit {person}, "
                    "so none is entered. Keep one of them."
                )
                matched.remove(person)
        if self.to == "canvas" and any(student.key.startswith("anon_") for student in students):
            self.notices.append(
                "Anonymous submissions carry no Canvas id. "
                "Turn anonymous grading off, then download and grade them again."
            )
        return matches

    def _rows_of(self, student: Student) -> list[Person]:
        own_id = student.ids.get(self.to)
        by_id = self.by_lms_id.get(own_id or "", [])
        # A Moodle team's folder carries the group's id, which may also be some participant's.
        team = self.by_group.get(squash(student.name))
        if team and not (by_id and squash(student.name) == squash(by_id[0].name)):
            return list(team)
        if by_id and not _resembles(student.name, by_id[0].name):
            self.notices.append(
                f"{student.key} has the id of {by_id[0]} but another name. "
                "If it is a group's upload, enter the other members' marks yourself."
            )
        if own_id and self.by_lms_id:
            return list(by_id)
        found = self._by_other_ids(student)
        by_name = [] if found else self.by_name.get(squash(student.name), [])
        if len(by_name) == 1:
            self.notices.append(f"{student.key} is matched to {by_name[0]} by name alone.")
        found = found or by_name
        if len(found) > 1:
            listed = " or ".join(map(str, found))
            self.notices.append(f"{student.key} could be {listed}, so its mark is not entered.")
            return []
        return list(found)

    def _by_other_ids(self, student: Student) -> list[Person]:
        given = [student.ids[kind] for kind in ("sid", "email") if kind in student.ids]
        ids = [identity(value) for value in given or [student.key]]
        exact = [person for value in ids for person in self.by_other_id.get(value, [])]
        # Only a bare key can be the LMS's own id: a sid that equals one is a coincidence.
        if not given:
            exact += self.by_lms_id.get(ids[0], [])
        # Addresses at two domains can be two people, so those are compared only in full.
        loose = [
            person
            for value in ids
            for person in (
                self.by_other_id.get(_login(value), [])
                if "@" in value
                else self.by_login.get(_login(value), [])
            )
        ]
        return list(dict.fromkeys(exact or loose))


def _login(value: str) -> str:
    """An id without an address's domain or a number's leading zeros."""
    return as_spreadsheet_number(value.partition("@")[0])


def _spellings(name: str) -> set[str]:
    """A name as written, and with "Last, First" turned round."""
    last, _, first = name.partition(",")
    return {squash(name), squash(first + last)}


def _resembles(downloaded: str, listed: str) -> bool:
    # Older Moodles put the group's name before the student's.
    return any(spelling in squash(downloaded) for spelling in _spellings(listed)) or (
        squash(downloaded) in squash(listed)
    )

"""Which rows of a roster each submission belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from mlgrade.lms import canvas
from mlgrade.lms.gradebooks.base import Gradebook, Person
from mlgrade.store.people import Student
from mlgrade.submissions.sheets import as_spreadsheet_number, identity, squash

ANONYMOUS_IN_MOODLE = "Participant"


class Claim(NamedTuple):
    """A student, and what the download called their files."""

    student: Student
    downloaded: Sequence[str] = ()


class Matcher:
    """Finds students' rows. Whatever is doubtful matches nobody, with a notice."""

    def __init__(self, roster: Gradebook, notices: list[str]) -> None:
        def index(keys: Callable[[Person], Iterable[str]]) -> dict[str, list[Person]]:
            found = defaultdict(list)
            for person in roster.people:
                for key in set(keys(person)) - {""}:
                    found[key].append(person)
            return dict(found)

        self.to, self.notices = roster.lms, notices
        self.has_seen_a_group = False
        self.by_lms_id = index(lambda person: [person.lms_id])
        self.by_other_id = index(lambda person: map(identity, person.other_ids))
        self.by_login = index(lambda person: map(_login, person.other_ids))
        self.by_name = index(lambda person: spellings(person.name))
        self.by_group = index(lambda person: map(_as_a_folder, person.groups))

    def match(self, claims: Sequence[Claim]) -> list[list[Person]]:
        matches, students = list(map(self._rows_of, claims)), [one.student for one in claims]
        candidates = Counter(person.row.line for matched in matches for person in matched)
        for student, matched in zip(students, matches, strict=True):
            for person in [person for person in matched if candidates[person.row.line] > 1]:
                self.notices.append(
                    f"{student.key} is one of several submissions that fit {person}, "
                    "so none is entered. Drop all but one of them."
                )
                matched.remove(person)
        if self.to == "canvas" and any(student.key.startswith("anon_") for student in students):
            self.notices.append(
                "Anonymous submissions carry no Canvas id. "
                "Turn anonymous grading off, then download and grade them again."
            )
        return matches

    def _rows_of(self, claim: Claim) -> list[Person]:
        student = claim.student
        own_id = student.ids.get(self.to)
        by_id = self.by_lms_id.get(own_id or "", [])
        # A Moodle team's folder carries the group's id, which may also be some participant's.
        team = self.by_group.get(_as_a_folder(student.name), [])
        if team and not (by_id and squash(student.name) == squash(by_id[0].name)):
            names = {
                g
                for one in team
                for g in one.groups
                if _as_a_folder(g) == _as_a_folder(student.name)
            }
            return list(team) if len(names) == 1 else self._nobody(student, sorted(names))
        if by_id and resembles(student.name, by_id[0].name):
            return list(by_id) if len(by_id) == 1 else self._nobody(student, by_id)
        if own_id and self.by_lms_id:
            return self._under_another_name(claim, by_id)
        found = self._by_other_ids(student)
        named = (p for one in spellings(student.name) for p in self.by_name.get(one, []))
        by_name = [] if found else list(dict.fromkeys(named))
        if len(by_name) == 1:
            self.notices.append(f"{student.key} is matched to {by_name[0]} by name alone.")
        found = found or by_name
        return self._nobody(student, found) if len(found) > 1 else list(found)

    def _under_another_name(self, claim: Claim, by_id: list[Person]) -> list[Person]:
        student = claim.student
        if self.to == "moodle":
            if student.name == ANONYMOUS_IN_MOODLE or not by_id:
                return list(by_id)
            return self._nobody(student, [*by_id, "a group with that number"])
        readings = [one for name in claim.downloaded for one in canvas.readings(name)]
        others = [person for one in readings for person in self.by_lms_id.get(one.user, [])]
        if len(found := list(dict.fromkeys([*by_id, *others]))) > 1:
            return self._nobody(student, found)
        self.notices += [
            f"{student.key} has the id of {person} but another name. "
            "If it is a group's upload, Canvas gives this mark to the whole group."
            for person in found
        ]
        self.has_seen_a_group |= bool(found)
        return found

    def _nobody(self, student: Student, candidates: Iterable[object]) -> list[Person]:
        listed = " or ".join(map(str, candidates))
        self.notices.append(f"{student.key} could be {listed}, so its mark is not entered.")
        return []

    def _by_other_ids(self, student: Student) -> list[Person]:
        given = [student.ids[kind] for kind in ("sid", "email", "username") if kind in student.ids]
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


def _as_a_folder(group: str) -> str:
    """Moodle drops some signs from a group's name, and makes spaces of its underscores."""
    return identity(re.sub(r"""[&<>"'`|:\\/]""", "", group).replace("_", " "))


def _login(value: str) -> str:
    """An id without an address's domain or a number's leading zeros."""
    return as_spreadsheet_number(value.partition("@")[0])


def spellings(name: str) -> set[str]:
    """A name as written, and with "Last, First" turned round."""
    last, _, first = name.partition(",")
    return {squash(name), squash(first + last)}


def resembles(downloaded: str, listed: str) -> bool:
    # Older Moodles put the group's name before the student's.
    return any(spelling in squash(downloaded) for spelling in spellings(listed)) or (
        squash(downloaded) in squash(listed)
    )

"""The people of a course, and finding one by what somebody typed."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from mlgrade.errors import MlgradeError
from mlgrade.submissions.sheets import as_spreadsheet_number, identity, squash

STUDENT, TA, INSTRUCTOR = ROLES = ("student", "ta", "instructor")


@dataclass(frozen=True)
class Person:
    """`lms_ids` has whichever of `canvas`, `brightspace` and `username` the roster gave."""

    id: str
    name: str
    email: str = ""
    sections: tuple[str, ...] = ()
    role: str = STUDENT
    lms_ids: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_staff(self) -> bool:
        return self.role != STUDENT

    def __str__(self) -> str:
        return self.id if self.name == self.id else f"{self.name} ({self.id})"


class Roster:
    """`former` have left it, and their marks wait for them.

    `renamed` has the new id of each person whose id has changed since the roster was last read.
    """

    def __init__(
        self,
        people: Iterable[Person],
        former: Iterable[Person] = (),
        renamed: Mapping[str, str] | None = None,
    ) -> None:
        self.people = {person.id: person for person in people}
        self.former = {person.id: person for person in former}
        self.everyone = self.former | self.people
        self.renamed = renamed or {}
        self.students = [person for person in self.people.values() if not person.is_staff]

    def with_id(self, text: str) -> list[Person]:
        """Whoever has this id or else this address or username, however a spreadsheet saved it."""
        text = identity(text).removeprefix("#")
        for spell, index in zip(_SPELLINGS, self._indexes, strict=True):
            if found := index.get(spell(text)):
                return found
        return []

    def with_lms_id(self, kind: str, value: str) -> list[Person]:
        return self._by_lms_id.get((kind, as_spreadsheet_number(value)), [])

    def named(self, name: str) -> list[Person]:
        """Whichever of its parts comes first."""
        return self._by_name.get(squash(name), [])

    def find(self, text: str) -> Person:
        """By an id, address or username. A name is only ever a suggestion."""
        found = self.with_id(text)
        if len(found) == 1:
            return found[0]
        if found:
            raise MlgradeError(f"{text!r} could be {' or '.join(map(str, found))}. Give the id.")
        raise MlgradeError(f"{text!r} is not on the roster.{self.suggestion(text)}")

    def suggestion(self, text: str) -> str:
        if new := self.renamed.get(text):
            return f" Their id is now {new}."
        words = text.replace("-", " ").replace("_", " ").split()
        near = self.named(text) or [person for word in words for person in self.with_id(word)]
        if not near:
            spelt = {squash(t): p for p in self.people.values() for t in (p.name, p.id)}
            near = [spelt[one] for one in difflib.get_close_matches(squash(text), spelt, 2, 0.7)]
        return f" Did you mean {' or '.join(map(str, near[:3]))}?" if near else ""

    @cached_property
    def sections(self) -> list[str]:
        return sorted({one for person in self.everyone.values() for one in person.sections})

    @cached_property
    def _indexes(self) -> list[dict[str, list[Person]]]:
        indexes: list[dict[str, list[Person]]] = [defaultdict(list) for _ in _SPELLINGS]
        for person in self.everyone.values():
            others = [person.email, person.lms_ids.get("username", "")]
            texts = ([person.id], others, [person.id], [person.email.partition("@")[0]])
            for spell, index, own in zip(_SPELLINGS, indexes, texts, strict=True):
                for key in set(map(spell, filter(None, own))):
                    index[key].append(person)
        return indexes

    @cached_property
    def _by_lms_id(self) -> dict[tuple[str, str], list[Person]]:
        index = defaultdict(list)
        for person in self.everyone.values():
            for kind, value in person.lms_ids.items():
                index[kind, as_spreadsheet_number(value)].append(person)
        return index

    @cached_property
    def _by_name(self) -> dict[str, list[Person]]:
        index = defaultdict(list)
        for person in self.everyone.values():
            for spelling in _rotations(person.name.replace(",", " ").split()):
                index[spelling].append(person)
        return index


# Surest first: the id, another id, the id as a number, and an address without its domain.
_SPELLINGS = (identity, identity, as_spreadsheet_number, identity)


def _rotations(words: Sequence[str]) -> set[str]:
    return {squash("".join([*words[at:], *words[:at]])) for at in range(len(words))} - {""}


def suggestion(typed: str, known: Iterable[str]) -> str:
    spelt = {squash(one): one for one in known}
    near = difflib.get_close_matches(squash(typed), spelt, 1)
    return f" Did you mean {spelt[near[0]]!r}?" if near else ""

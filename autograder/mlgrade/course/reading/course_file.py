"""Reading course.yaml, with its roster and its groups."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TypeVar
from zoneinfo import available_timezones

from mlgrade.course import FILE
from mlgrade.course.model import Category, Course, Late, Mail, Platform, Provider, SignIn, Slot
from mlgrade.course.people import Person, Roster, suggestion
from mlgrade.course.reading.document import Document
from mlgrade.course.reading.groups import read_groups
from mlgrade.course.reading.problems import Problems, noted
from mlgrade.course.reading.roster import read_roster
from mlgrade.course.reading.schema import AssignmentKeys, CourseKeys, SignInKeys, validated
from mlgrade.errors import MlgradeError
from mlgrade.importers.load import built_in_names
from mlgrade.submissions.dates import parse_deadline, parse_extension, parse_time, zone_named
from mlgrade.submissions.sheets import as_spreadsheet_number

Value = TypeVar("Value")

_KEY = re.compile(r"[^\W_][\w.-]{0,59}")
_OTHER_COLUMNS = ("student", "name", "slip_days_used", "total")
_YEARS = range(1970, 3000)
_LIKE = "Write it like 2027-01-24 23:59"


def read_course(path: Path, remembered: Sequence[Person] = (), name: str = FILE) -> Course:
    """`remembered` are all who have ever been on its roster. Raises Problems."""
    course, problems = read_what_can_be(path, remembered, name)
    if problems or not course:
        raise Problems(problems)
    return course


def read_what_can_be(
    path: Path, remembered: Sequence[Person], name: str = FILE
) -> tuple[Course | None, list[str]]:
    """The course without whatever is wrong in it, and a line about each such thing."""
    if not (path / FILE).is_file():
        raise MlgradeError(f"{path} has no {FILE}. `mlgrade course new` starts a course.")
    problems: list[str] = []
    course = None
    with noted(problems):
        document = Document(path / name, problems)
        if keys := validated(CourseKeys, document, problems):
            course = _Reader(document, keys, problems, remembered).course()
    return course, sorted(dict.fromkeys(problems), key=_by_file_and_line)


def _by_file_and_line(problem: str) -> tuple[bool, str, int]:
    found = re.match(r"(.*?), line (\d+):", problem)
    return FILE not in problem.partition(":")[0], *((found[1], int(found[2])) if found else ("", 0))


class _Reader:
    def __init__(
        self, document: Document, keys: CourseKeys, problems: list[str], known: Sequence[Person]
    ) -> None:
        self._document, self._keys, self._problems = document, keys, problems
        self._folder = document.path.parent
        self._files = [document.path]
        self._notices: list[str] = []
        self._zone = self._at(("timezone",), _zone, keys.timezone) if keys.timezone else None
        self._roster: Roster | None = None  # without one, nobody can be said not to be on it
        paths = [self._at(("roster",), self._file, name) for name in keys.roster]
        if paths and all(paths):
            with noted(problems):
                self._roster = read_roster(
                    list(filter(None, paths)), known, problems, self._notices
                )

    def course(self) -> Course:
        keys = self._keys
        categories = {name: Category(**vars(one)) for name, one in keys.categories.items()}
        if categories and not any(one.weight for one in categories.values()):
            self._note(("categories",), "every weight is 0, so there would be no total.")
        slots = {key: self._slot(key, one) for key, one in keys.assignments.items()}
        return Course(
            self._folder.resolve(),
            keys.title,
            self._roster or Roster([]),
            slots,
            self._zone,
            keys.slip_days,
            Late(**vars(keys.late)) if keys.late else None,
            categories,
            tuple(self._files),
            tuple(self._notices),
            keys.regrade_days,
            Mail(**vars(keys.mail)) if keys.mail else None,
            self._sign_in(keys.sign_in),
        )

    def _sign_in(self, keys: SignInKeys) -> SignIn:
        clients = [(one.issuer, one.client_id) for one in keys.lti]
        for at, client in enumerate(clients):
            if client in clients[:at]:
                advice = "Keep one entry, with all its deployment_ids and context_ids."
                self._note(("sign_in", "lti", at), f"this client is listed twice. {advice}")
        oidc, hub = (
            Provider(*vars(one).values()) if one else None for one in (keys.oidc, keys.jupyterhub)
        )
        return SignIn(oidc, hub, tuple(Platform(**vars(one)) for one in keys.lti))

    def _slot(self, key: str, keys: AssignmentKeys) -> Slot:
        here = ("assignments", key)
        self._at(here, self._require_a_key, key)
        self._at((*here, "category"), self._require_a_category, keys.category)
        opens = self._time((*here, "opens"), parse_time, keys.opens)
        due = self._time((*here, "due"), parse_deadline, keys.due)
        if opens and due and due <= opens:
            self._note((*here, "due"), f"{keys.due!r} is not after it opens, at {keys.opens}.")
        if keys.extensions and not keys.due:
            self._note((*here, "extensions"), "there is no `due` to extend. Add it.")
        extensions = list(self._extensions((*here, "extensions"), keys, due))
        return Slot(
            key,
            self._at((*here, "source"), self._source, keys.source) or "",
            keys.category,
            opens,
            due,
            keys.uploads_per_day,
            self._groups((*here, "groups"), keys.groups),
            {who.id: time for who, time in extensions if isinstance(who, Person)},
            {who: time for who, time in extensions if isinstance(who, str)},
            frozenset(self._excused((*here, "excused"), keys.excused)),
        )

    def _extensions(
        self, here: tuple[str, ...], keys: AssignmentKeys, due: datetime | None
    ) -> Iterator[tuple[Person | str, datetime]]:
        for name, text in keys.extensions.items():
            who = self._at((*here, name), self._person_or_section, name) if self._roster else None
            try:
                time = _of_our_age(parse_extension(text, due)) if due else None
            except (ValueError, OverflowError) as error:
                self._note((*here, name), f"cannot use {text!r}: {error}. {_LIKE}, or '2 days'.")
                continue
            if who and time:
                yield who, time

    def _person_or_section(self, name: str) -> Person | str:
        assert self._roster
        bare = re.sub(r"(?i)^section[\s:]+", "", name)
        spellings = map(as_spreadsheet_number, (name, bare))
        known = {as_spreadsheet_number(one): one for one in self._roster.sections}
        section = next((known[one] for one in spellings if one in known), None)
        if section and self._roster.with_id(name):
            raise MlgradeError(
                f"{name!r} is both a person and a section. Write their email address, or "
                f"'section {name}'."
            )
        if not (section or self._roster.with_id(name)):
            advice = self._roster.suggestion(name) or suggestion(bare, self._roster.sections)
            raise MlgradeError(f"{name!r} is not a person or a section on the roster.{advice}")
        return section or self._roster.find(name)

    def _excused(self, here: tuple[str, ...], names: Sequence[str]) -> Iterator[str]:
        for at, name in enumerate(names):
            if self._roster and (person := self._at((*here, at), self._roster.find, name)):
                yield person.id

    def _groups(self, here: tuple[str, ...], name: str) -> dict[str, str]:
        if name and (path := self._at(here, self._file, name)) and self._roster:
            with noted(self._problems):
                return read_groups(path, self._roster, self._problems)
        return {}

    def _time(
        self, here: tuple[str, ...], parse: Callable[[str, tzinfo | None], datetime], text: str
    ) -> datetime | None:
        try:
            time = _of_our_age(parse(text, self._zone)) if text else None
        except ValueError as error:
            has_no_zone = "no time zone" in str(error)
            advice = "Add a line such as 'timezone: Europe/London'" if has_no_zone else _LIKE
            if not (has_no_zone and self._keys.timezone):
                self._note(here, f"cannot use {text!r}: {error}. {advice}.")
            return None
        return time.astimezone(self._zone) if time and self._zone else time

    def _require_a_key(self, key: str) -> None:
        if not _KEY.fullmatch(key) or key.lower() in _OTHER_COLUMNS:
            raise MlgradeError(f"{key!r} names a folder and a column, so make it one like 'hw1'.")
        if twins := [k for k in self._keys.assignments if k < key and k.lower() == key.lower()]:
            raise MlgradeError(f"{key!r} differs from {twins[0]!r} only in case. Rename one.")

    def _require_a_category(self, name: str) -> None:
        known = self._keys.categories
        if known and not name:
            choices = " or ".join(known)
            raise MlgradeError(f"it has no `category`, so it would not count. Give {choices}.")
        if name and name not in known:
            advice = suggestion(name, known) or " Add it under `categories`."
            raise MlgradeError(f"there is no category {name!r}.{advice}")

    def _source(self, text: str) -> str:
        if text in built_in_names():
            return text
        if (path := self._folder / Path(text).expanduser()).exists():
            return str(path.resolve())
        advice = suggestion(text, [*built_in_names(), *self._beside(path)])
        raise MlgradeError(f"{text!r} is neither a built-in assignment nor a path.{advice}")

    def _file(self, text: str) -> Path:
        path = self._folder / Path(text).expanduser()
        self._files.append(path)
        if not path.is_file():
            raise MlgradeError(f"there is no file {path}.{suggestion(text, self._beside(path))}")
        return path

    def _beside(self, path: Path) -> list[str]:
        return [str(one).removeprefix(f"{self._folder}/") for one in path.parent.glob("*")]

    def _at(
        self, here: tuple[str | int, ...], read: Callable[[str], Value], text: str
    ) -> Value | None:
        with noted(self._problems, self._document.where(*here)):
            return read(text)
        return None

    def _note(self, here: tuple[str | int, ...], problem: str) -> None:
        self._problems.append(f"{self._document.where(*here)}: {problem}")


def _of_our_age(time: datetime) -> datetime:
    """Days could not be added to the calendar's last."""
    if time.year not in _YEARS:
        raise ValueError(f"its year is not from {_YEARS[0]} to {_YEARS[-1]}")
    return time


def _zone(name: str) -> tzinfo:
    try:
        return zone_named(name)
    except ValueError as error:
        raise MlgradeError(f"{error}.{suggestion(name, available_timezones())}") from None

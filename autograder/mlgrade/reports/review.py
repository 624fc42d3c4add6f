"""A question's answers with their marks, and the part of them that a reviewer asks to see."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from mlgrade.rendering import number
from mlgrade.store.answer_groups import AnswerGroups, Member
from mlgrade.store.folder import OutputFolder
from mlgrade.store.marks import OVERRIDE, Entry, Given
from mlgrade.store.scorecard import Mark


class Seen(NamedTuple):
    """A student in an answer group, and their mark as it is shown."""

    member: Member
    entry: Entry

    @property
    def is_marked(self) -> bool:
        return self.entry.is_a_mark and self.entry.answer_id == self.member.answer_id

    @property
    def has_changed(self) -> bool:
        return self.entry.is_a_mark and not self.is_marked

    @property
    def likeness(self) -> tuple[object, ...]:
        """The same for members whom one form can stand for."""
        return (*self.entry[:3], self.entry.flag, self.is_marked)

    @property
    def stamp(self) -> str:
        return f"{self.member.alias} {self.entry.version} {self.member.answer_id}"


class Row(NamedTuple):
    """Those of an answer group who have one mark from one marker."""

    answer_group: str
    seen: list[Seen]
    mark: Mark | None
    marker: str
    is_blank: bool

    @property
    def first(self) -> Seen:
        return self.seen[0]

    @property
    def points(self) -> float | None:
        return self.mark.points if self.mark else None

    @property
    def line_comments(self) -> list[str]:
        return list(dict.fromkeys(line.text for one in self.seen for line in one.entry.lines))

    def says(self, text: str) -> bool:
        words = (self.first.entry.comment, self.first.entry.flag, *self.line_comments)
        return any(_folded(text) in _folded(one) for one in words)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


STATES: dict[str, Callable[[Row], bool]] = {
    "unmarked": lambda row: not row.first.entry.is_a_mark,
    "marked": lambda row: row.first.is_marked,
    "flagged": lambda row: bool(row.first.entry.flag),
    "changed": lambda row: row.first.has_changed,
    "commented": lambda row: bool(row.first.entry.comment or row.line_comments),
    "overridden": lambda row: row.first.entry.source == OVERRIDE,
    "blank": lambda row: row.is_blank,
}


class Selection(NamedTuple):
    """As an address gives it. A row must meet each part that is not "".

    `alike` is the alias of an answer that it must resemble, and `change` one that touched it.
    """

    state: str = ""
    item: str = ""
    by: str = ""
    points: str = ""
    comment: str = ""
    alike: str = ""
    change: str = ""

    @property
    def parts(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value}

    def by_marks(self, rows: Iterable[Row]) -> list[Row]:
        """Those that meet the parts which a row itself can answer."""
        state, item, by, points, comment, *_ = self
        return [
            row
            for row in rows
            if (not state or (state in STATES and STATES[state](row)))
            and (not item or _whole(item) in row.first.entry.items)
            and by in ("", row.marker)
            and (not points or (row.points is not None and number(row.points) == points))
            and (not comment or row.says(comment))
        ]


class Facet(NamedTuple):
    """One way to narrow the list, and how many students it would leave."""

    value: str
    label: str
    students: int


def students_in(rows: Iterable[Row]) -> int:
    return sum(len(row.seen) for row in rows)


class Review:
    """The marks are those just after the change `as_of`, or else today's."""

    def __init__(self, folder: OutputFolder, question: str, as_of: int | None = None) -> None:
        self.folder, self.question = folder, question
        self.rubric = folder.marks.rubric(question, as_of)
        self.everyone = AnswerGroups(folder.database, question).everyone()
        self._as_of = as_of

    @cached_property
    def rows(self) -> list[Row]:
        """The largest groups first and blanks last. Aliases are random, so it names nobody."""
        folder, question = self.folder, self.question
        given = folder.marks.given(question, self._as_of)
        together: dict[tuple[str, bool, str, object], list[Seen]] = defaultdict(list)
        sizes: Counter[str] = Counter()
        for member, group, is_blank in self.everyone:
            entry, marker = given.get(member.key, Given())
            if group or not entry.is_empty:
                one, group = Seen(member, entry), group or member.alias
                together[group, is_blank, marker, one.likeness].append(one)
                sizes[group] += 1
        rows = []
        for (group, is_blank, marker, _), seen in together.items():
            mark = folder.mark(seen[0].entry, question, seen[0].member.answer_id, self.rubric)
            rows.append(Row(group, seen, mark, marker, is_blank))
        return sorted(rows, key=lambda r: (r.is_blank, -sizes[r.answer_group], r.answer_group))

    @cached_property
    def written(self) -> dict[str, tuple[str, str]]:
        is_code = self.question in self.folder.outline.questions
        return {} if is_code else self.folder.records.written(self.question)

    def text_of(self, row: Row) -> str:
        return self.written.get(row.first.member.key, ("", ""))[0]

    def alike(self) -> Callable[[int], list[tuple[int, float]]]:
        """For a row's position: those of the rows that are like it, and how much."""
        if self.written:
            from mlgrade.reports.resemblance import Resemblance  # slow to import

            return Resemblance([self.written[row.first.member.key] for row in self.rows]).of
        groups = defaultdict(list)
        for position, row in enumerate(self.rows):
            groups[row.answer_group].append((position, 1.0))
        return lambda position: groups[self.rows[position].answer_group]

    def selected(self, selection: Selection) -> list[Row]:
        rows = self._like(selection.alike) if selection.alike else self.rows
        if selection.change:
            keys = set(self.folder.history.subjects(_whole(selection.change), "marks", "student"))
            rows = [row for row in rows if any(one.member.key in keys for one in row.seen)]
        return selection.by_marks(rows)

    def _like(self, alias: str) -> list[Row]:
        position = position_of(alias, self.rows)
        return [] if position is None else [self.rows[n] for n, _ in self.alike()(position)]

    def facets(self, selection: Selection, comments: Sequence[str]) -> dict[str, list[Facet]]:
        """By the part of a selection. Each is counted within the selection's other parts."""
        points = sorted({row.points for row in self.rows if row.points is not None}, reverse=True)
        markers = sorted({row.marker for row in self.rows} - {""}, key=str.casefold)
        states = [state for state, has in STATES.items() if any(map(has, self.rows))]
        choices = {
            "state": {state: state.capitalize() for state in states},
            "item": {str(item.id): item.text for item in self.rubric.items},
            "by": {marker: marker for marker in markers},
            "points": {number(one): number(one) for one in points},
            "comment": {one[:200]: one for one in comments},
        }
        rows = self.selected(Selection(alike=selection.alike, change=selection.change))
        return {
            name: [
                Facet(value, label, students_in(selection._replace(**{name: value}).by_marks(rows)))
                for value, label in labels.items()
            ]
            for name, labels in choices.items()
        }


def position_of(alias: str, rows: Sequence[Row]) -> int | None:
    has_them = (n for n, row in enumerate(rows) if any(o.member.alias == alias for o in row.seen))
    return next(has_them, None)


def _whole(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 16 else 0

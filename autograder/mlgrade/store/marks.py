"""The marks that people give, and the rubrics that they give them by."""

import json
import math
import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mlgrade.errors import MlgradeError
from mlgrade.store import additions
from mlgrade.store.answers import work_of
from mlgrade.store.database import Database
from mlgrade.store.history import Collision, History
from mlgrade.store.lines import LineComment
from mlgrade.store.outline import Outline
from mlgrade.store.scorecard import Item, Mark

DESK, SHEET, OVERRIDE = "desk", "sheet", "override"
ROUNDING = 0.005
MAX_COMMENT = 10_000


class Rubric(NamedTuple):
    """A written answer starts at full marks or at none, and code at the grader's mark.

    `version`, here and below, is the change that made it, or 0.
    """

    starts_full: bool = False
    items: tuple[Item, ...] = ()
    version: int = 0


class Entry(NamedTuple):
    """A mark as it was entered: `points` before its `items`, or None for the rubric's start.

    `flag` is a note for staff, which no student sees.
    """

    points: float | None = None
    items: tuple[int, ...] = ()
    comment: str = ""
    answer_id: str = ""
    source: str = ""
    version: int = 0
    lines: tuple[LineComment, ...] = ()
    flag: str = ""

    @property
    def is_a_mark(self) -> bool:
        return self.points is not None or bool(self.items)

    @property
    def is_empty(self) -> bool:
        return not (self.is_a_mark or self.comment or self.lines or self.flag)

    def as_mark(self, rubric: Rubric, out_of: float, answer_id: str) -> Mark | None:
        """`answer_id` is that of the answer as it is now."""
        if not self.is_a_mark:
            has_words = self.comment or self.lines
            return Mark(None, self.comment, stale=False, lines=self.lines) if has_words else None
        items = tuple(item for item in rubric.items if item.id in self.items)
        start = out_of * rubric.starts_full if self.points is None else self.points
        points = min(max(start + sum(item.points for item in items), 0), out_of)
        is_stale = work_of(self.answer_id) != work_of(answer_id)
        return Mark(round(points, 4), self.comment, is_stale, items, lines=self.lines)


def _entry(row: sqlite3.Row) -> Entry:
    stored = {"lines_json": "[]", "flag": "", **dict(row)}  # it may lack the additions
    return Entry(
        row["points"],
        tuple(json.loads(row["items_json"])),
        row["comment"],
        row["answer_id"],
        row["source"],
        row["change"],
        tuple(LineComment(*line) for line in json.loads(stored["lines_json"])),
        stored["flag"],
    )


class Given(NamedTuple):
    """`marker` chose its points. Whoever only confirms them, or undoes a later mark, did not."""

    entry: Entry = Entry()
    marker: str = ""


class Markbook:
    def __init__(self, database: Database, history: History) -> None:
        self._database = database
        self._history = history

    def entry(self, student: str, question: str) -> Entry:
        return [Entry(), *self.versions(student, question)][-1]

    def versions(self, student: str, question: str) -> list[Entry]:
        query = "SELECT * FROM marks WHERE student = ? AND question = ? ORDER BY change"
        return list(map(_entry, self._database.run(query, student, question)))

    def entries(self, student: str | None = None) -> dict[tuple[str, str], Entry]:
        """By student and question."""
        query = (
            f"SELECT * FROM marks WHERE is_current AND {'student = ?' if student else '? IS NULL'}"
        )
        return {
            (r["student"], r["question"]): _entry(r) for r in self._database.run(query, student)
        }

    def given(self, question: str, as_of: int | None = None, student: str = "") -> dict[str, Given]:
        """By student: now, or just after the change `as_of`."""
        whose = "student = ?3" if student else "?3 = ''"
        rows = self._database.run(
            "SELECT marks.*, made_by, undoes FROM marks JOIN changes ON id = change "
            f"WHERE question = ?1 AND (?2 IS NULL OR change <= ?2) AND {whose} ORDER BY change",
            question,
            as_of,
            student,
        )
        found: dict[str, Given] = {}
        chosen_by: dict[tuple[object, ...], str] = {}
        for row in rows:
            key, entry = row["student"], _entry(row)
            before = found.get(key, Given()).entry
            choice = (key, *entry[:2], entry.answer_id)
            if not row["undoes"] and choice != (key, *before[:2], before.answer_id):
                chosen_by[choice] = row["made_by"]
            found[key] = Given(entry, chosen_by.get(choice, "") if entry.is_a_mark else "")
        return found

    def changed_by(self, change: int) -> list[tuple[str, str, Entry, Entry]]:
        """Each student and question, with the entry before that change and after it."""
        earlier = self._database.run(
            "SELECT old.* FROM marks AS new JOIN marks AS old USING (student, question) "
            "WHERE new.change = ?1 AND old.change < ?1 ORDER BY old.change",
            change,
        )
        before = {(row["student"], row["question"]): _entry(row) for row in earlier}
        rows = self._database.run("SELECT * FROM marks WHERE change = ?", change)
        after = {(row["student"], row["question"]): _entry(row) for row in rows}
        return [(*about, before.get(about, Entry()), entry) for about, entry in after.items()]

    def flags(self) -> dict[str, int]:
        """How many students' answers to each question are flagged."""
        query = (
            "SELECT question, count(*) FROM marks JOIN enrolled ON key = student "
            "WHERE is_current AND flag != '' GROUP BY question"
        )
        has_any = additions.are_in(self._database)
        return dict(map(tuple, self._database.run(query))) if has_any else {}

    def record(self, change: int, student: str, question: str, entry: Entry) -> None:
        """`entry.version` is the one that it replaces, and must still be the current one."""
        if (current := self.entry(student, question)).version != entry.version:
            raise Collision(f"{self._history[current.version]} marked it while you had it open.")
        words = (entry.comment, entry.flag, *(line.text for line in entry.lines))
        if max(map(len, words)) > MAX_COMMENT:
            raise MlgradeError(f"The comment is longer than {MAX_COMMENT:,} characters.")
        additions.add_to(self._database)
        self._history.record(
            change,
            "marks",
            student=student,
            question=question,
            points=entry.points,
            items_json=entry.items,
            comment=entry.comment,
            answer_id=entry.answer_id,
            source=entry.source,
            lines_json=entry.lines,
            flag=entry.flag,
        )

    def share(self, change: int, partners: Sequence[str], question: str, entry: Entry) -> None:
        for key in partners:
            self.record(
                change, key, question, entry._replace(version=self.entry(key, question).version)
            )

    def comments(self, question: str, count: int) -> list[str]:
        """Those that have been used, the commonest first."""
        rows = self._database.run(
            "SELECT comment FROM marks WHERE is_current AND question = ? AND comment != '' "
            "AND source != ? GROUP BY comment ORDER BY count(*) DESC, max(change) DESC LIMIT ?",
            question,
            OVERRIDE,
            count,
        )
        return [row[0] for row in rows]

    def rubric(self, question: str, as_of: int | None = None) -> Rubric:
        query = (
            "SELECT * FROM rubrics WHERE question = ?1 AND (?2 IS NULL OR change <= ?2) "
            "ORDER BY change DESC LIMIT 1"
        )
        if row := self._database.row(query, question, as_of):
            items = tuple(Item(*item) for item in json.loads(row["items_json"]))
            return Rubric(bool(row["starts_full"]), items, row["change"])
        return Rubric()

    def save_rubric(self, by: str, question: str, rubric: Rubric) -> int:
        """An item whose id is 0 is new. `rubric.version` is the one that it replaces."""
        with self._history.change(by, f"Changed the rubric of {question}.") as change:
            if (current := self.rubric(question)).version != rubric.version:
                who = self._history[current.version]
                raise Collision(f"{who} changed this rubric while you had it open.")
            # An id is never used twice, so an item that is put back means what it did.
            items = [
                item._replace(id=item.id or 1000 * change + position)
                for position, item in enumerate(rubric.items)
            ]
            self._history.record(
                change,
                "rubrics",
                question=question,
                starts_full=rubric.starts_full,
                items_json=items,
            )
        return change

    def take_authors_rubrics(self, before: Outline | None, now: Outline) -> None:
        """Apply what the author has changed, and keep what the markers have."""
        earlier = before.rubrics if before else {}
        for question in (id for id in now.out_of if now.rubrics.get(id) != earlier.get(id)):
            rubric = self.rubric(question)
            items = _merged(rubric.items, earlier.get(question, {}), now.rubrics.get(question, {}))
            starts_full = rubric.starts_full if rubric.items else deducts(items)
            self.save_rubric("the assignment", question, Rubric(starts_full, items, rubric.version))


def deducts(items: Sequence[Item]) -> bool:
    return bool(items) and items[0].points <= 0


def _merged(
    items: Sequence[Item], before: Mapping[str, float], now: Mapping[str, float]
) -> tuple[Item, ...]:
    """An item that the author takes out stays, since markers may have given it."""
    changed = {text: points for text, points in now.items() if before.get(text) != points}
    kept = [item._replace(points=changed.pop(item.text, item.points)) for item in items]
    return (*kept, *(Item(0, text, points) for text, points in changed.items()))


def require_in_range(points: float, out_of: float, question: str) -> None:
    if not (math.isfinite(points) and 0 <= points <= out_of + ROUNDING):
        raise MlgradeError(
            f"{question} is marked from 0 to {out_of:g}, so {points:g} is not a mark."
        )

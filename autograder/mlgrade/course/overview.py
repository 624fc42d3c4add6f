"""The course at a glance: each assignment's state, what awaits a person, and who is behind."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from mlgrade.course.gradebook import Line, Marked, State, lines_of
from mlgrade.course.intake import unmatched
from mlgrade.course.model import Slot
from mlgrade.course.term import Term
from mlgrade.reports.publish import Publisher
from mlgrade.store.folder import OutputFolder
from mlgrade.store.records import THE_COURSE, Head

BEHIND_PERCENT = 50
BEHIND_MISSING = 2


def marks_in(folder: OutputFolder, heads: Mapping[str, Head]) -> dict[str, Marked]:
    rows = {row.key: row for row in Publisher(folder).summary_rows()}
    return {
        key: Marked(head.receipt, rows.get(key))
        for key, head in heads.items()
        if key in rows or head.dropped_by not in (None, THE_COURSE)
    }


class Progress(NamedTuple):
    """One assignment's. `counts` has how many students are in each state."""

    slot: Slot
    title: str
    stage: str
    counts: Counter[State]
    need_a_person: int
    median_percent: float | None

    @property
    def handed_in(self) -> int:
        return self.counts[State.MARKED] + self.counts[State.UNMARKED]

    @property
    def unmarked(self) -> int:
        return self.counts[State.UNMARKED]


class Overview:
    def __init__(self, term: Term, marks: Mapping[str, Mapping[str, Marked]]) -> None:
        self._term = term
        self.lines = lines_of(term, marks)
        self.unmatched = unmatched(term)

    @classmethod
    def read(cls, term: Term, keys: Iterable[str] | None = None) -> "Overview":
        """With `keys`, only those assignments' marks are read."""
        return cls(
            term, {k: marks_in(folder, folder.records.heads()) for k, folder in term.folders(keys)}
        )

    @cached_property
    def assignments(self) -> list[Progress]:
        return list(map(self._progress, self._term.course.slots.values()))

    @property
    def awaiting(self) -> Iterator[tuple[str, Line, Sequence[str]]]:
        """Each assignment and student that needs a person, and why."""
        for key in self._term.course.slots:
            for line in self.lines:
                if reasons := line.entries[key].awaits:
                    yield key, line, reasons

    @cached_property
    def behind(self) -> list[tuple[Line, list[str]]]:
        """With what they have missed. Work that nobody has handed in says nothing of anyone."""
        taken = [one.slot for one in self.assignments if one.handed_in]
        closed = [slot for slot in taken if slot.due and slot.due < self._term.now]
        last = max(closed, key=lambda slot: slot.due or self._term.now).key if closed else ""
        is_all_in = not any(
            one.counts[State.MISSING] for one in self.assignments if not one.handed_in
        )
        found = []
        for line in self.lines:
            missed = [slot.key for slot in taken if line.entries[slot.key].state is State.MISSING]
            is_low = is_all_in and line.total is not None and line.total < BEHIND_PERCENT
            if is_low or last in missed or len(missed) >= BEHIND_MISSING:
                found.append((line, missed))
        return sorted(found, key=lambda one: one[0].total or 0)

    def _progress(self, slot: Slot) -> Progress:
        entries = [line.entries[slot.key] for line in self.lines]
        counts = Counter(entry.state for entry in entries)
        shares = [
            100 * entry.score / entry.points
            for entry in entries
            if entry.state is State.MARKED and entry.score is not None and entry.points
        ]
        waiting = sum(bool(entry.awaits) for entry in entries)
        median = statistics.median(shares) if shares else None
        title = self._term.title_of(slot.key)
        return Progress(slot, title, self._stage(slot, counts), counts, waiting, median)

    def _stage(self, slot: Slot, counts: Counter[State]) -> str:
        now = self._term.now
        if slot.key in self._term.published:
            return "published"
        if not slot.has_opened(now):
            return "not open yet"
        if not slot.due or now <= slot.due:
            return "open"
        if not counts[State.MARKED] + counts[State.UNMARKED]:
            return "nothing taken in"
        return "to mark" if counts[State.UNMARKED] else "marked"

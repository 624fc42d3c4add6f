"""Writing what people read, from the records and the marks sheet."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from mlgrade.author.model import Assignment
from mlgrade.handout.lesson import render
from mlgrade.read.sheets import to_csv
from mlgrade.reports import gradebook
from mlgrade.reports.gradescope import FAULT, to_gradescope
from mlgrade.reports.insight import Insight
from mlgrade.storage import write_atomically
from mlgrade.store.folder import MARKS, Manifest, OutputFolder, Record, Scores
from mlgrade.store.marks import AnswerToMark, Mark, prepare_sheet, read_marks
from mlgrade.store.scorecard import Outline, Scorecard


class Move(NamedTuple):
    """A mark that differs from the last finished run's. None is no mark."""

    student: str
    question: str
    before: float | None
    after: float | None


@dataclass
class ClassSummary:
    """`statuses` and `totals` are by student. `regraded` counts what this run graded."""

    statuses: dict[str, str] = field(default_factory=dict)
    totals: dict[str, float | None] = field(default_factory=dict)
    regraded: int = 0
    moves: list[Move] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    missing_protections: list[str] = field(default_factory=list)
    need_a_person: int = 0
    unmarked: int = 0


class Publisher:
    def __init__(self, folder: OutputFolder, assignment: Assignment, show_hidden: bool) -> None:
        self._folder = folder
        self._assignment = assignment
        self._outline = Outline.of(assignment)
        self._show_hidden = show_hidden
        self._sheet = read_marks(folder.path / MARKS)
        self._published: dict[str, dict[str, Mark | None]] = {}

    def publish(self, record: Record) -> Scorecard:
        """Write one student's results and feedback, unless this run already has."""
        card, key = record.scorecard(self._outline, self._sheet), record.student.key
        if self._published.get(key) != card.marks:
            results = json.dumps(to_gradescope(self._outline, card))
            write_atomically(self._folder.path / "results" / f"{key}.json", results)
            page = self._page("feedback", card=card, show_hidden=self._show_hidden, fault=FAULT)
            write_atomically(self._folder.path / "feedback" / f"{key}.html", page)
            self._published[key] = card.marks
        return card

    def finish(
        self, wanted: list[AnswerToMark], started: Manifest, notices: list[str]
    ) -> ClassSummary:
        """Write the class's files. `wanted` is every written answer in the folder."""
        path, outline = self._folder.path, self._outline
        if outline.written:
            prepare_sheet(path / MARKS, wanted)
            self._sheet = read_marks(path / MARKS)
        summary = ClassSummary(notices=[*notices, *self._sheet.strangers(wanted)])
        insight, rows, scores = Insight(), [gradebook.header(outline)], {}
        answers, pictures = defaultdict(list), {}
        for record in self._folder.records():
            card, key = self.publish(record), record.student.key
            insight.add(card, record.intake_notes)
            rows.append(gradebook.row(outline, card))
            scores[key] = gradebook.scores(card)
            moves = _moves(key, started.scores.get(key), scores[key])
            # A written mark that staff have only now entered has not moved.
            summary.moves += [
                m for m in moves if m.before is not None or m.question not in card.marks
            ]
            for id, mark in card.marks.items():
                answers[id].append((key, record.result.written.get(id, ""), mark))
                if files := record.result.pictures.get(id):
                    pictures[id, key] = files
        write_atomically(path / "gradebook.csv", to_csv(rows))
        report = self._page("report", insight=insight, notices=summary.notices)
        write_atomically(path / "report.html", report)
        if outline.written:
            page = self._page("written", answers=answers, pictures=pictures)
            write_atomically(path / "written.html", page)
        self._folder.save_manifest(replace(started, finished=True, scores=scores))
        summary.statuses = {line.key: line.status for line in insight.lines}
        summary.totals = {line.key: line.total for line in insight.lines}
        summary.missing_protections = list(insight.missing_protections)
        summary.need_a_person, summary.unmarked = len(insight.attention), insight.unmarked
        return summary

    def _page(self, name: str, **context: Any) -> str:
        return render(self._assignment, f"{name}.html.j2", outline=self._outline, **context)


def _moves(key: str, before: Scores | None, after: Scores) -> list[Move]:
    if before is None:
        return []
    return [
        Move(key, id, before.get(id), after.get(id))
        for id in before | after
        if before.get(id) != after.get(id)
    ]

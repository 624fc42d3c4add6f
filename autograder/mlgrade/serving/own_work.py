"""All that one student may see of their work now. The site's pages and its API read only this."""

from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from mlgrade.course.deadlines import Standing
from mlgrade.course.gradebook import Entry, Line, Marked, entry_of, line_of
from mlgrade.course.people import Person
from mlgrade.course.publishing import sees_marks
from mlgrade.course.receipts import Receipt
from mlgrade.course.term import Term
from mlgrade.grading.results import QuestionResult
from mlgrade.reports import gradebook, gradescope
from mlgrade.reports.class_statistics import SummaryRow
from mlgrade.serving.queue import DONE, Check, Queue
from mlgrade.store.folder import OutputFolder
from mlgrade.store.outline import Outline
from mlgrade.store.scorecard import Scorecard


class Marks(NamedTuple):
    """`versions` are those of staff's marks, by question."""

    outline: Outline
    card: Scorecard
    show_hidden: bool
    versions: dict[str, int]


class OwnWork:
    """In one assignment. Until they see marks, no output folder is opened: not even timing tells.

    With `as_staff`, marks are there as soon as they are made.
    """

    def __init__(
        self, term: Term, person: Person, standing: Standing, as_staff: bool = False
    ) -> None:
        self.standing, self.slot, self.key = standing, standing.slot, standing.slot.key
        self.title = term.title_of(self.key)
        self.has_closed = term.has_closed(standing)
        self.sees_marks = as_staff or sees_marks(term, person, standing)
        self._term, self._person = term, person

    @cached_property
    def marks(self) -> Marks | None:
        """Of the upload that counts, with its lateness as course.yaml has it now."""
        upload, id = self.standing.counting, self._person.id
        if not (self.sees_marks and upload and self._term.has_marks(self.key)):
            return None
        with closing(OutputFolder(self._term.course.marks(self.key))) as folder:
            record = folder.records.get(id)
            if not record or record.origin.receipt != upload.id or folder.is_dropped(id):
                return None
            card = folder.scorecard(replace(record, lateness=self.standing.lateness))
            versions = {q: entry.version for (_, q), entry in folder.marks.entries(id).items()}
            show_hidden = folder.database.setting("show_hidden", False)
            return Marks(folder.outline, card, show_hidden, versions)

    @cached_property
    def entry(self) -> Entry:
        marked = None
        if self.marks and self.standing.counting:
            row = SummaryRow.of(self.marks.card, gradebook.scores(self.marks.card))
            marked = Marked(self.standing.counting.id, row)
        return entry_of(self._term, self.standing, marked)

    def check_of(self, upload: Receipt) -> Check:
        """One that staff took in has no public pass of its own."""
        return Queue(self._term.ledger).check_of(upload.id) or Check(DONE)

    def results_of(self, upload: Receipt) -> dict[str, Any] | None:
        """In Gradescope's format."""
        if self.marks and upload == self.standing.counting:
            outline, card, show_hidden, _ = self.marks
            questions = card.result.questions
            shown = questions if show_hidden else list(map(_without_hidden_calls, questions))
            results = gradescope.to_gradescope(
                outline, replace(card, result=replace(card.result, questions=shown))
            )
            results.pop("leaderboard", None)
            tests = [test for test in results["tests"] if test["visibility"] != "hidden"]
            return results | {"tests": tests}
        check = self.check_of(upload)
        return gradescope.before_publication(check.result) if check.state == DONE else None


def _without_hidden_calls(question: QuestionResult) -> QuestionResult:
    checks = [replace(one, detail=one.cause) if one.hidden else one for one in question.checks]
    return replace(question, checks=checks)


def works_of(term: Term, person: Person, as_staff: bool = False) -> dict[str, OwnWork]:
    """In order of due date."""
    standings = term.standings_of(person)
    return {key: OwnWork(term, person, one, as_staff) for key, one in standings.items()}


def line_so_far(term: Term, person: Person, works: dict[str, OwnWork]) -> Line:
    """Their total over the assignments whose marks they see."""
    entries = {key: work.entry for key, work in works.items() if work.sees_marks}
    return line_of(person, entries, term.course.categories)

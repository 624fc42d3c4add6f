"""`course grade`: take uploads in, mark whatever lacks a mark, and write the gradebook."""

from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mlgrade.course import filing, sources
from mlgrade.course.given import Given, Machines, Progress
from mlgrade.course.intake import match_again
from mlgrade.course.overview import Overview
from mlgrade.course.refreshing import refresh
from mlgrade.course.term import Term
from mlgrade.errors import MlgradeError
from mlgrade.grading.results import GRADER_ERROR
from mlgrade.store.folder import OutputFolder

if TYPE_CHECKING:
    from mlgrade.workflows.class_run import ClassSummary


@dataclass
class Graded:
    """`runs` and `failures` are by assignment."""

    overview: Overview
    runs: "dict[str, ClassSummary]" = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def all_failures(self) -> dict[str, str]:
        """With the assignments in which only some uploads have no mark."""
        partly = (key for key, summary in self.runs.items() if None in summary.totals.values())
        why = "the grader failed on some uploads, which have no mark. The next run tries again."
        return dict.fromkeys(partly, why) | self.failures


def grade_course(
    term: Term,
    named: dict[str, Given],
    machines: Machines,
    progress: Progress = lambda done, total: None,
    but: Collection[str] = (),
) -> Graded:
    """The `named` are opened whether or not they seem to have changed, and their errors raised."""
    runs: dict[str, ClassSummary] = {}
    failures = {}
    match_again(term)
    for key in dict.fromkeys([*named, *(key for key in _awaiting_a_run(term) if key not in but)]):
        from mlgrade.course.marking import mark_assignment  # slow to import

        given = named.get(key, Given())
        try:
            summary = mark_assignment(term.course.path, key, given, machines, progress=progress)
        except MlgradeError as error:
            if key in named:
                raise
            failures[key], summary = str(error), None
        runs |= {key: summary} if summary else {}
        term.forget()
    notices = [*term.course.notices, *notices_of_the_folder(term)]
    return Graded(refresh(term, notices), runs, failures, notices)


def _awaiting_a_run(term: Term) -> Iterator[str]:
    """The assignments with a new source, new work, or work on which the grader failed."""
    for key, slot in term.course.slots.items():
        if sources.has_changed(slot.source, term.descriptions.get(key)):
            yield key
        elif not term.has_marks(key):
            yield from [key] if any(filing.with_work(term, key)) else []
        else:
            with closing(OutputFolder(term.course.marks(key))) as folder:
                heads = folder.records.heads()
                is_new = not all(head.receipt for head in heads.values())
                is_due = is_new or not folder.database.setting("finished")
                is_due = is_due or _has_failed(folder)
            if is_due or filing.awaits_marking(term, key, heads):
                yield key


def _has_failed(folder: OutputFolder) -> bool:
    failed = "SELECT 1 FROM published JOIN enrolled ON student = key WHERE instr(line, ?)"
    return bool(folder.database.row(failed, f",{GRADER_ERROR},"))


def notices_of_the_folder(term: Term) -> Iterator[str]:
    course = term.course
    for old, new in course.roster.renamed.items():
        yield f"{old} is now {new} on the roster, and their work has gone with them."
    for folder in sorted((course.path / "marks").glob("[!.]*/")):
        if folder.name not in course.slots:
            yield (
                f"{folder} is for no assignment in course.yaml, and does not count. If you have "
                "changed its key, rename the folder too."
            )
    for [key] in term.ledger.database.run("SELECT DISTINCT assignment FROM uploads"):
        if key not in course.slots and not course.marks(key).exists():
            yield (
                f"There are uploads for {key}, which is not in course.yaml, and they do not count. "
                "To change its key, put it back, grade it, and then rename its folder too."
            )
    for person in course.roster.former.values():
        newcomers = [one for one in course.roster.named(person.name) if one.id != person.id]
        newcomers = [one for one in newcomers if not term.ledger.receipts_of([one.id])]
        if newcomers and term.ledger.receipts_of([person.id]):
            yield (
                f"{person} has left, and {newcomers[0]} has no work. If they are one person, "
                f"say so: mlgrade course match DIR {person.id} {newcomers[0].id}"
            )

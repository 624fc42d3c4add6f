"""One run of grading into an output folder, whichever way the uploads came."""

import logging
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from mlgrade.errors import MlgradeError
from mlgrade.grading.results import Result
from mlgrade.handout import transport
from mlgrade.handout.choosing import handout_of
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.rendering import listed
from mlgrade.reports.publish import Publisher
from mlgrade.store.digests import digest_of
from mlgrade.store.folder import OutputFolder
from mlgrade.store.outline import Outline
from mlgrade.store.records import Record
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.cluster import grade_on_cluster
from mlgrade.workflows.local import grade_locally

_log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]
Ticket = TypeVar("Ticket")


@dataclass(frozen=True)
class Means:
    """What to grade with. `secrets` are the folders that student code must not see."""

    jobs: int
    scheduler: str | None
    progress: Progress
    secrets: Sequence[Path]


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


def outline_of(compiled: CompiledAssignment) -> Outline:
    handout = handout_of(compiled)  # a bad template stops here, not once for each student
    solutions = {
        question.id: "\n\n".join(text.solution for text in handout.answer_texts(question.id))
        for question in compiled.questions
    }
    return Outline.of(compiled.assignment, solutions)


class ClassRun:
    """Call `start`, then `store` for each student, with results from `grade`, and then `finish`."""

    def __init__(self, compiled: CompiledAssignment, folder: OutputFolder, means: Means) -> None:
        self.notices = [*compiled.assignment.notices, *compiled.failures.values()]
        self.digest = digest_of({**transport.compiled_files(compiled), **transport.package_files()})
        self._compiled = compiled
        self._folder = folder
        self._means = means
        self._done = self._expected = self._regraded = 0
        self._faulty: list[str] = []

    def start(self, outline: Outline, expected: int, show_hidden: bool, flags: list[str]) -> None:
        folder, templates = self._folder, self._compiled.assignment.templates
        if folder.database.setting("finished"):
            # What staff have changed since then has not been moved by this run.
            now = {line.key: line.scores for line in Publisher(folder).statistics().lines}
            folder.database.set(scores=folder.database.setting("scores", {}) | now)
        folder.start_a_run(outline, flags)
        own = Path(templates).glob("*.j2") if templates else ()
        texts = {file.name: file.read_text("utf-8") for file in own}
        folder.database.set(show_hidden=show_hidden, templates=texts)
        cells = handout_of(self._compiled).cells()
        folder.database.set(handout=[(cell.text, cell.is_code) for cell in cells])
        self._publisher = Publisher(folder)
        self._expected = expected
        self._means.progress(0, expected)

    def is_current(self, record: Record) -> bool:
        """Whether grading its upload again would give nothing new."""
        return record.exam == self.digest and not record.result.met_a_fault

    def grade(
        self, work: Iterable[tuple[Ticket, Upload]]
    ) -> Generator[tuple[Ticket, Result], None, None]:
        means = self._means
        if means.scheduler:
            results = grade_on_cluster(self._compiled, work, means.scheduler, means.secrets)
        else:
            jobs = max(min(means.jobs, self._expected), 1)
            results = grade_locally(self._compiled, work, means.secrets, jobs)
        with closing(results):
            yield from results

    def store(self, record: Record, upload: Upload | None = None, is_new: bool = False) -> None:
        """Its result `is_new` if this run has graded it."""
        folder, key, result = self._folder, record.student.key, record.result
        if record != folder.records.get(key):
            with folder.database.writing():
                folder.note_a_change()
                folder.records.save(record, folder.outline)
                if upload:
                    folder.uploads.keep(record, upload)
        self._publisher.students([key])
        if is_new:
            _log.info("%s: %s, %g of %g", key, result.status, result.score, result.points)
            self._faulty += [key] if result.faults and result.was_run else []
            self._regraded += 1
        self._done += 1
        self._means.progress(self._done, self._expected)

    def finish(self) -> ClassSummary:
        if self._faulty:
            self.notices.append(
                "The grader failed while looking for hints or lines. `mlgrade explain` shows how, "
                f"and the next run tries again: {listed(self._faulty)}."
            )
        self._folder.database.set(notices=self.notices)
        errors = self._publisher.everything().errors
        summary = replace(self._summary(), regraded=self._regraded)
        if errors:
            raise MlgradeError("\n".join([*errors[:10], "All else is graded and written."]))
        return summary

    def _summary(self) -> ClassSummary:
        statistics, database = self._publisher.statistics(), self._folder.database
        before = database.setting("scores", {})
        written = {part.id for part in self._folder.outline.written}
        moves = [
            Move(line.key, id, before[line.key].get(id), line.scores.get(id))
            for line in statistics.lines
            for id in (before[line.key] | line.scores if line.key in before else ())
            if before[line.key].get(id) != line.scores.get(id)
        ]
        database.set(finished=True, scores={line.key: line.scores for line in statistics.lines})
        return ClassSummary(
            statuses={line.key: line.status for line in statistics.lines},
            totals={line.key: line.total for line in statistics.lines},
            # A written mark that staff have only now entered has not moved.
            moves=[
                move for move in moves if move.before is not None or move.question not in written
            ],
            notices=[*self.notices, *self._publisher.warnings()],
            missing_protections=list(statistics.missing_protections),
            need_a_person=len(statistics.attention),
            unmarked=statistics.unmarked,
        )

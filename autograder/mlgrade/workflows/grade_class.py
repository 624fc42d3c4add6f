"""Grading a class into its output folder, doing only what the folder does not already hold."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from mlgrade.authoring.data import files_in
from mlgrade.errors import MlgradeError
from mlgrade.grading.results import Result
from mlgrade.handout import transport
from mlgrade.handout.choosing import handout_of
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.lms.intake import Download, open_class
from mlgrade.reports.publish import Publisher
from mlgrade.store.digests import digest_of
from mlgrade.store.folder import DATABASE, MANIFEST, OutputFolder
from mlgrade.store.lateness import (
    LatePolicy,
    doubtful_extensions,
    lateness,
    read_times,
    times_by_key,
)
from mlgrade.store.outline import Outline
from mlgrade.store.people import HandIn, Student
from mlgrade.store.records import Record
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.cluster import grade_on_cluster
from mlgrade.workflows.latest import Received, by_student, latest
from mlgrade.workflows.local import grade_locally
from mlgrade.workflows.slips import Slip, require_its_questions, require_its_uploads

_log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Options:
    jobs: int
    show_hidden: bool
    late: Path | None
    times: Path | None
    scheduler: str | None
    progress: Progress
    force: bool = False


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


def grade_into(
    compiled: CompiledAssignment, path: Path, out: Path, options: Options
) -> ClassSummary:
    handout = handout_of(compiled)  # a bad template stops here, not once for each student
    solutions = {
        question.id: "\n\n".join(text.solution for text in handout.answer_texts(question.id))
        for question in compiled.questions
    }
    outline = Outline.of(compiled.assignment, solutions)
    run = _ClassRun(compiled, path, out, options)
    package = list(files_in(compiled.assignment.tree.paths))
    with open_class(path, out, outline.name, package) as download:
        if not download.hand_ins:
            raise MlgradeError(" ".join([f"{path} holds no submissions.", *download.notices]))
        if not options.force:
            _stop_at_a_slip(compiled, outline, download, path, out)
        with OutputFolder.for_grading(out, outline) as folder:
            run.notices += download.notices
            return run.into(folder, outline, download.hand_ins)


def _stop_at_a_slip(
    compiled: CompiledAssignment, outline: Outline, download: Download, path: Path, out: Path
) -> None:
    if download.doubt:
        raise Slip(download.doubt)
    known = []
    if (out / DATABASE).exists() or (out / MANIFEST).exists():
        with closing(OutputFolder(out)) as folder:
            known = folder.records.students(with_dropped=True)
            folder.require_it_is_for(outline.name)
            if known:
                require_its_questions(folder.outline, outline, str(out))
    present = by_student(download.hand_ins, known, [])
    require_its_uploads(compiled, present, {student.key for student in known}, path.name)


class _ClassRun:
    """Everyone in the folder is brought to this assignment and policy, handed in now or not."""

    def __init__(
        self, compiled: CompiledAssignment, path: Path, out: Path, options: Options
    ) -> None:
        self.notices = [*compiled.assignment.notices, *compiled.failures.values()]
        self._compiled = compiled
        self._path = path
        self._secrets = [path.resolve(), out.resolve()]
        self._options = options
        self._assignment_digest = digest_of(
            {**transport.compiled_files(compiled), **transport.package_files()}
        )
        self._policy: LatePolicy | None = None
        if options.late:
            from mlgrade.store.policy_file import read_policy

            self._policy = read_policy(options.late)
        elif options.times:
            raise MlgradeError("--times has no effect without a policy: give --late too.")
        self._times: dict[str, datetime] = {}
        self._done = self._expected = 0

    def into(
        self, folder: OutputFolder, outline: Outline, hand_ins: Sequence[HandIn]
    ) -> ClassSummary:
        known = folder.records.students(with_dropped=True)
        present = by_student(hand_ins, known, self.notices)
        absent = [student for student in known if student.key not in present]
        self._folder = folder
        self._require_one_scale(outline, absent)
        self._read_times([*(ones[0].student for ones in present.values()), *absent])
        flags = [f"--{name}" for name in ("late", "times") if getattr(self._options, name)]
        if folder.database.setting("finished"):
            # What staff have changed since then has not been moved by this run.
            now = {line.key: line.scores for line in Publisher(folder).statistics().lines}
            folder.database.set(scores=folder.database.setting("scores", {}) | now)
        folder.start_a_run(outline, flags)
        templates = self._compiled.assignment.templates
        own = (
            {f.name: f.read_text("utf-8") for f in Path(templates).glob("*.j2")}
            if templates
            else {}
        )
        folder.database.set(show_hidden=self._options.show_hidden, templates=own)
        self._publisher = Publisher(folder)
        self._expected = len(present) + len(absent)
        regraded = self._grade(self._changed(present, absent))
        self._note_who_is_apart(present, absent)
        folder.database.set(notices=self.notices)
        errors = self._publisher.everything().errors
        summary = replace(self._finish(), regraded=regraded)
        if errors:
            raise MlgradeError("\n".join([*errors[:10], "All else is graded and written."]))
        return summary

    def _is_kept(self, record: Record) -> bool:
        return any(
            record.upload == one for one, _ in self._folder.uploads.all_of(record.student.key)
        )

    def _require_one_scale(self, outline: Outline, absent: Sequence[Student]) -> None:
        records = (self._folder.records[student.key] for student in absent)
        if stuck := [
            record.student.key
            for record in records
            if {q.id: q.points for q in record.result.questions} != outline.questions
            and not (self._is_kept(record) or self._folder.is_dropped(record.student.key))
        ]:
            raise MlgradeError(
                "The questions or their points have changed, and the release that graded these "
                f"students did not keep their uploads: {_listed(stuck)}. Grade the whole download "
                "again, or take them out with `mlgrade drop`. Nothing was changed."
            )

    def _read_times(self, students: Sequence[Student]) -> None:
        if self._policy and self._options.times:
            times = read_times(self._options.times, self._policy, self.notices)
            self._times, notices = times_by_key(students, times)
            self.notices += notices
        if self._policy:
            self.notices += doubtful_extensions(self._policy, students)

    def _grade(self, work: Iterator[tuple[Received, Upload]]) -> int:
        options, regraded, faulty = self._options, 0, list[str]()
        options.progress(0, self._expected)
        if options.scheduler:
            results = grade_on_cluster(self._compiled, work, options.scheduler)
        else:
            jobs = min(options.jobs, self._expected)
            results = grade_locally(self._compiled, work, self._secrets, jobs)
        with closing(results):
            for received, result in results:
                self._store(_record(received, self._assignment_digest, result), received.upload)
                key = received.hand_in.student.key
                _log.info("%s: %s, %g of %g", key, result.status, result.score, result.points)
                faulty += [key] if result.faults and result.was_run else []
                regraded += 1
        if faulty:
            self.notices.append(
                "The grader failed while looking for hints or lines. `mlgrade explain` shows how, "
                f"and the next run tries again: {_listed(faulty)}."
            )
        return regraded

    def _changed(
        self, present: dict[str, list[HandIn]], absent: Sequence[Student]
    ) -> Iterator[tuple[Received, Upload]]:
        """What must be graded. The rest is stored as it is passed over."""
        folder, replaced = self._folder, []
        is_alone = sum(map(len, present.values())) == 1
        for key in [*present, *(student.key for student in absent)]:
            old, hand_ins = folder.records.get(key), present.get(key, [])
            received = latest(hand_ins, old, folder.uploads.all_of(key), is_alone)
            replaced += [key] if hand_ins and not received else []
            is_current = old and old.exam == self._assignment_digest and not old.result.met_a_fault
            if old and not received and not is_current:
                received = self._as_stored(old)
            if old and not received:
                self._store(old)
            elif old and received and is_current and old.upload == received.digest:
                self._store(_record(received, old.exam, old.result), received.upload)
            elif received:
                yield received, received.upload
        if replaced:
            self.notices.append(
                f"The work of these students in {self._path.name} has since been replaced, and the "
                f"replacement stands: {_listed(replaced)}. To go back to one, grade it alone."
            )

    def _as_stored(self, record: Record) -> Received | None:
        upload = self._folder.uploads.behind(record)
        hand_in = HandIn(record.student, (), tuple(record.intake_notes), record.origin)
        return Received(hand_in, record.upload, upload) if upload else None

    def _store(self, record: Record, upload: Upload | None = None) -> None:
        folder, key = self._folder, record.student.key
        old = folder.records.get(key)
        student = replace(record.student, submitted_at=self._time_of(record, old))
        may_be_late = not self._options.times and record.origin.layout != "canvas"
        late = lateness(self._policy, student, None, may_be_late) if self._policy else None
        if (record := replace(record, student=student, lateness=late)) != old:
            with folder.database.writing():
                folder.note_a_change()
                folder.records.save(record, folder.outline)
                if upload:
                    folder.uploads.keep(record, upload)
        self._publisher.student(key)
        self._done += 1
        self._options.progress(self._done, self._expected)

    def _time_of(self, record: Record, old: Record | None) -> datetime | None:
        """A time that was given for an earlier upload says nothing of one that is marked late."""
        key, database = record.student.key, self._folder.database
        time = self._times.get(key, record.student.submitted_at)
        if not (time and record.student.marked_late):
            return time
        spent = database.setting("spent_times", {})
        if old and old.upload != record.upload and old.student.submitted_at == time:
            database.set(spent_times=(spent := spent | {key: time.timestamp()}))
        return None if spent.get(key) == time.timestamp() else time

    def _note_who_is_apart(self, present: Collection[str], absent: Sequence[Student]) -> None:
        records = self._folder.records
        enrolled = {student.key: student for student in records.students()}
        away = [student.key for student in absent if student.key in enrolled]
        untimed = [key for key, student in enrolled.items() if not student.submitted_at]
        late = [key for key, student in enrolled.items() if student.marked_late]
        notices = {
            f"These students are not in {self._path.name}, and keep their work from an earlier "
            "run. To take one out, use `mlgrade drop`": away,
            "An earlier release graded these, and did not keep their uploads. If the checks have "
            "changed since, grade the whole download again": [
                key for key in away if records[key].exam != self._assignment_digest
            ],
            "These stay dropped until `mlgrade drop --undo`": [
                k for k in present if k not in enrolled
            ],
            "No time is known for these, so they lose nothing for lateness. Give their times "
            "with --times": untimed if self._policy else [],
            "The LMS marks these as late. No deduction is made here without --late": (
                [] if self._policy else late
            ),
        }
        self.notices += [f"{text}: {_listed(keys)}." for text, keys in notices.items() if keys]

    def _finish(self) -> ClassSummary:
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


def _record(received: Received, assignment_digest: str, result: Result) -> Record:
    one = received.hand_in
    notes = list(one.notes)
    return Record(one.student, received.digest, assignment_digest, result, notes, origin=one.origin)


def _listed(keys: list[str]) -> str:
    return ", ".join(keys[:10]) + (f" and {len(keys) - 10} more" if len(keys) > 10 else "")

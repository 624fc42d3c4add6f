"""Grading a download into its output folder, doing only what the folder does not already hold."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from mlgrade.authoring.data import files_in
from mlgrade.errors import MlgradeError
from mlgrade.grading.results import Result
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.lms.intake import Download, open_class
from mlgrade.rendering import listed
from mlgrade.store.folder import DATABASE, MANIFEST, OutputFolder
from mlgrade.store.lateness import (
    LatePolicy,
    doubtful_extensions,
    lateness,
    read_times,
    times_by_key,
    without_a_zone,
)
from mlgrade.store.outline import Outline
from mlgrade.store.people import HandIn, Student
from mlgrade.store.records import Record
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.class_run import ClassRun, ClassSummary, Means, Progress, outline_of
from mlgrade.workflows.latest import Received, by_student, latest
from mlgrade.workflows.slips import Slip, require_its_questions, require_its_uploads


@dataclass(frozen=True)
class Options:
    jobs: int
    show_hidden: bool
    late: Path | None
    times: Path | None
    scheduler: str | None
    progress: Progress
    force: bool = False


def grade_into(
    compiled: CompiledAssignment, path: Path, out: Path, options: Options
) -> ClassSummary:
    outline, policy = outline_of(compiled), None
    if options.late:
        from mlgrade.store.policy_file import read_policy

        policy = read_policy(options.late)
    elif options.times:
        raise MlgradeError("--times has no effect without a policy: give --late too.")
    package = list(files_in(compiled.assignment.tree.paths))
    with open_class(path, out, outline.name, package) as download:
        if not download.hand_ins:
            raise MlgradeError(" ".join([f"{path} holds no submissions.", *download.notices]))
        if not options.force:
            _stop_at_a_slip(compiled, outline, download, path, out)
        with OutputFolder.for_grading(out, outline) as folder:
            secrets = [path.resolve(), out.resolve()]
            means = Means(options.jobs, options.scheduler, options.progress, secrets)
            run = ClassRun(compiled, folder, means)
            run.notices += download.notices
            return _Download(run, folder, path, options, policy).grade(outline, download.hand_ins)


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


class _Download:
    """Everyone in the folder is brought to this assignment and policy, handed in now or not."""

    def __init__(
        self,
        run: ClassRun,
        folder: OutputFolder,
        path: Path,
        options: Options,
        policy: LatePolicy | None,
    ) -> None:
        self.notices = run.notices
        self._run = run
        self._folder = folder
        self._path = path
        self._options = options
        self._policy = policy
        self._times: dict[str, datetime] = {}

    def grade(self, outline: Outline, hand_ins: Sequence[HandIn]) -> ClassSummary:
        run, known = self._run, self._folder.records.students(with_dropped=True)
        present = by_student(hand_ins, known, self.notices)
        absent = [student for student in known if student.key not in present]
        self._require_one_scale(outline, absent)
        self._read_times([*(ones[0].student for ones in present.values()), *absent])
        flags = [f"--{name}" for name in ("late", "times") if getattr(self._options, name)]
        run.start(outline, len(present) + len(absent), self._options.show_hidden, flags)
        with closing(run.grade(self._changed(present, absent))) as results:
            for received, result in results:
                self._store(_record(received, run.digest, result), received.upload, is_new=True)
        self._note_who_is_apart(present, absent)
        return run.finish()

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
                f"students did not keep their uploads: {listed(stuck)}. Grade the whole download "
                "again, or take them out with `mlgrade drop`. Nothing was changed."
            )

    def _read_times(self, students: Sequence[Student]) -> None:
        if self._policy and self._options.times:
            times = read_times(self._options.times, self._policy.due, self.notices)
            self._times, notices = times_by_key(students, times)
            self.notices += notices
        if self._policy:
            self.notices += doubtful_extensions(self._policy, students)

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
            is_current = old and self._run.is_current(old)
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
                f"replacement stands: {listed(replaced)}. To go back to one, grade it alone."
            )

    def _as_stored(self, record: Record) -> Received | None:
        upload = self._folder.uploads.behind(record)
        hand_in = HandIn(record.student, (), tuple(record.intake_notes), record.origin)
        return Received(hand_in, record.upload, upload) if upload else None

    def _store(self, record: Record, upload: Upload | None = None, is_new: bool = False) -> None:
        old = self._folder.records.get(record.student.key)
        student = replace(record.student, submitted_at=self._time_of(record, old))
        may_be_late = not self._options.times and record.origin.layout != "canvas"
        late = lateness(self._policy, student, None, may_be_late) if self._policy else None
        self._run.store(replace(record, student=student, lateness=late), upload, is_new)

    def _time_of(self, record: Record, old: Record | None) -> datetime | None:
        """A time that was given for an earlier upload says nothing of one that is marked late."""
        key, database = record.student.key, self._folder.database
        time = self._times.get(key, record.student.submitted_at)
        if time and not time.tzinfo and self._policy:
            time = time.replace(tzinfo=self._policy.due.tzinfo)
            if (notice := without_a_zone(record.origin.layout, time.tzinfo)) not in self.notices:
                self.notices.append(notice)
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
                key for key in away if records[key].exam != self._run.digest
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
        self.notices += [f"{text}: {listed(keys)}." for text, keys in notices.items() if keys]


def _record(received: Received, assignment_digest: str, result: Result) -> Record:
    one = received.hand_in
    notes = list(one.notes)
    return Record(one.student, received.digest, assignment_digest, result, notes, origin=one.origin)

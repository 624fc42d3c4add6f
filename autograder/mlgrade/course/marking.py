"""Running the code of one assignment's uploads, where its output folder lacks their results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mlgrade.authoring.data import files_in
from mlgrade.course import filing, joining, sources
from mlgrade.course.deadlines import Standing
from mlgrade.course.given import Given, Machines, Progress
from mlgrade.course.intake import Intake, give_times
from mlgrade.course.people import Person
from mlgrade.course.receipts import Details
from mlgrade.course.term import Term, locked, open_term
from mlgrade.errors import MlgradeError
from mlgrade.grading.results import Result
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.lms.intake import open_class
from mlgrade.rendering import listed
from mlgrade.store.folder import OutputFolder
from mlgrade.store.outline import Outline
from mlgrade.store.records import Record
from mlgrade.store.uploads import digest_of_upload
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.class_run import ClassRun, ClassSummary, Means, outline_of
from mlgrade.workflows.opening import compiled_with, load_on_its_versions
from mlgrade.workflows.own_versions import on_its_own_versions
from mlgrade.workflows.slips import Slip, require_its_questions, require_its_uploads


@on_its_own_versions
def mark_assignment(
    path: Path, key: str, given: Given, machines: Machines, *, progress: Progress
) -> ClassSummary | None:
    """None where nothing has been handed in."""
    with open_term(path) as term, locked(path, f"marking-{key}"):
        source = term.course.slot(key).source
        loaded = load_on_its_versions(source)
        if not (given.submissions or term.has_marks(key) or any(filing.with_work(term, key))):
            term.ledger.describe(key, sources.description_of(source, loaded))
            return None
        compiled = compiled_with(loaded)
        outline, out = outline_of(compiled), term.course.marks(key)
        if given.submissions and joining.is_an_output_folder(given.submissions):
            joining.copy_in(term, key, given.submissions, outline.name)
            given = replace(given, submissions=None)
        if term.has_marks(key):
            with closing(OutputFolder(out)) as folder:
                folder.require_it_is_for(outline.name)
                if not given.force:
                    require_its_questions(folder.outline, outline, str(out))
                joining.adopt(term, key, folder)
        notices = _take_in(term, key, compiled, given)
        secrets = [term.course.path, *([given.submissions.resolve()] if given.submissions else [])]
        with OutputFolder.for_grading(out, outline) as folder:
            joining.adopt(term, key, folder)
            run = ClassRun(
                compiled, folder, Means(machines.jobs, machines.scheduler, progress, secrets)
            )
            run.notices += notices
            summary = _Marking(term, key, folder, run).bring_up_to(outline, given.show_hidden)
        term.ledger.describe(key, sources.description_of(source, loaded))
        return summary


def _take_in(term: Term, key: str, compiled: CompiledAssignment, given: Given) -> list[str]:
    """Returns notices."""
    if not (path := given.submissions):
        return give_times(term, key, given.times) if given.times else []
    assignment = compiled.assignment
    package = list(files_in(assignment.tree.paths))
    with open_class(path, term.course.marks(key), assignment.name, package) as download:
        if not download.hand_ins:
            raise MlgradeError(" ".join([f"{path} holds no submissions.", *download.notices]))
        intake = Intake(term, key, download.hand_ins, given.times)
        if download.doubt and not given.force:
            raise Slip(download.doubt)
        if not given.force:
            known = {person.id for person, _ in filing.with_work(term, key)}
            require_its_uploads(compiled, intake.by_person(), known, path.name)
        intake.take_in()
    return [*download.notices, *intake.notices]


class _Work(NamedTuple):
    """One upload, and everyone for whom it counts."""

    details: Details
    upload: Upload | None
    digest: str
    members: Sequence[tuple[Person, Standing]]


class _Marking:
    def __init__(self, term: Term, key: str, folder: OutputFolder, run: ClassRun) -> None:
        self._term, self._key, self._folder, self._run = term, key, folder, run
        self._students = filing.Students(term)
        self._not_kept: list[str] = []

    def bring_up_to(self, outline: Outline, show_hidden: bool | None) -> ClassSummary:
        run, folder = self._run, self._folder
        teams = defaultdict(list)
        for person, standing in filing.with_work(self._term, self._key):
            assert standing.counting
            teams[standing.counting.id].append((person, standing))
        if show_hidden is None:
            show_hidden = folder.database.setting("show_hidden", False)
        run.start(outline, sum(map(len, teams.values())), show_hidden, flags=[])
        with closing(run.grade(self._changed(teams))) as results:
            for work, result in results:
                self._store(work, run.digest, result, is_new=True)
        filing.restate(self._term, self._key, folder, folder.records.heads())
        if self._not_kept:
            run.notices.append(
                "An earlier release graded these, and did not keep their uploads. If the checks "
                f"have changed since, take their download in again: {listed(self._not_kept)}."
            )
        return run.finish()

    def _changed(
        self, teams: dict[str, list[tuple[Person, Standing]]]
    ) -> Iterator[tuple[_Work, Upload]]:
        """What must be graded. The rest is stored as it is passed over."""
        records = self._folder.records
        by_receipt = {head.receipt: key for key, head in records.heads().items()}
        for id, members in teams.items():
            details = self._term.ledger.details(id)
            keys = [by_receipt.get(id, ""), *(person.id for person, _ in members)]
            stored = list(filter(None, map(records.get, keys)))
            upload = self._term.contents.unpacked(details)
            digest = digest_of_upload(upload) if upload else details.digest
            work = _Work(details, upload, digest, members)
            alike = [record for record in stored if record.upload == digest]
            if current := next(filter(self._run.is_current, alike), None):
                self._store(work, current.exam, current.result)
            elif upload:
                yield work, upload
            elif alike:
                self._not_kept += [person.id for person, _ in members]
                self._store(work, alike[0].exam, alike[0].result)

    def _store(self, work: _Work, exam: str, result: Result, is_new: bool = False) -> None:
        details, team = work.details, [person.id for person, _ in work.members]
        for person, standing in work.members:
            assert standing.counting
            student = self._students.of(person, standing)
            student = replace(student, group=student.group or details.sender.group)
            origin = replace(details.origin, receipt=standing.counting.id)
            notes, old = list(details.notes), self._folder.records.get(person.id)
            record = Record(student, work.digest, exam, result, notes, standing.lateness, origin)
            self._run.store(record, work.upload, is_new)
            if team[1:] and not (old and old.upload == work.digest):
                filing.share_marks(self._folder, person.id, team)

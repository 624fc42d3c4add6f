"""Grading one upload, from its bytes to its result."""

import logging
import platform
import traceback
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

from mlgrade.authoring.data import data_files
from mlgrade.cache import cache_folder
from mlgrade.cpu_limit import OutOfTime, cpu_limit
from mlgrade.downloads.authors import answered_from
from mlgrade.downloads.store import Store
from mlgrade.errors import GraderFault, MlgradeError
from mlgrade.grading.advice import joined
from mlgrade.grading.core import mark
from mlgrade.grading.marking import unanswered
from mlgrade.grading.results import GRADED, GRADER_ERROR, QuestionResult, Result
from mlgrade.grading.solution import Solution
from mlgrade.grading.versions import note_on_versions
from mlgrade.handout.base import Handout
from mlgrade.handout.choosing import handout_of
from mlgrade.handout.pins import installed
from mlgrade.handout.requirements import modules_to_preload
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.sandbox.courier import Courier
from mlgrade.sandbox.limits import Limits
from mlgrade.sandbox.messages import Settings
from mlgrade.sandbox.runner import Runner
from mlgrade.sandbox.sandbox import Sandbox
from mlgrade.store.answers import digest
from mlgrade.submissions.belonging import ANOTHER_ASSIGNMENT, is_for_another_assignment
from mlgrade.submissions.program import Program
from mlgrade.submissions.submission import (
    NOTHING_TO_GRADE,
    TOO_LARGE,
    Candidates,
    Submission,
    Ungradable,
)
from mlgrade.submissions.upload import Upload

_log = logging.getLogger(__name__)

READING_SECONDS = 10
MAX_CODE_SHOWN = 10_000
_NOT_ALL_MARKED = (
    "The grader could not mark all of your answers. That is not your fault, and your total is not "
    "final until staff have looked."
)
_NOT_HANDED_IN = "The notebook that holds this question was not handed in."


def open_sandbox(
    handout: Handout,
    secrets: Iterable[Path] = (),
    preload: Sequence[str] = (),
    courier: Courier | None = None,
) -> Sandbox:
    """A sandbox that hides the assignment's source, and `secrets` too."""
    compiled = handout.compiled
    assignment = compiled.assignment
    courier = courier or Courier(Store(compiled.loaded.file))
    return Sandbox(
        Settings(
            secrets=[str(path) for path in (compiled.loaded.file.parent, *secrets)],
            banned=sorted({name for question in compiled.questions for name in question.banned}),
            preload=[*preload, *modules_to_preload(handout)],
            limits=Limits(*(getattr(assignment, name) for name in Limits._fields)),
            data={name: str(path) for name, path in data_files(assignment).items()} | courier.data,
            served=courier.served,
            cache=str(cache_folder()),
            depth=max((name.split("/").count("..") for name in assignment.laid_out), default=0),
        ),
        courier,
    )


def without_marks(compiled: CompiledAssignment, status: str, message: str) -> Result:
    return Result(status, [unanswered(question, "") for question in compiled.questions], message)


def grader_error(compiled: CompiledAssignment, error: BaseException) -> Result:
    cause = (
        str(error)
        if isinstance(error, MlgradeError)
        else traceback.format_exception_only(error)[-1]
    )
    fault = "".join(traceback.format_exception(error))
    _log.info("%s", fault)
    return replace(without_marks(compiled, GRADER_ERROR, cause.strip()), faults=[fault])


class Grader:
    """Grades any number of uploads, one at a time, with one warm worker.

    Where a result `is_seen_at_once`, the public pass is run even for work that earns full marks.
    """

    def __init__(
        self,
        compiled: CompiledAssignment,
        secrets: Iterable[Path] = (),
        is_seen_at_once: bool = False,
    ) -> None:
        self.compiled = compiled
        self._handout = handout_of(compiled)
        self._solution = Solution(self._handout)
        self._is_seen_at_once = is_seen_at_once
        self.sandbox = open_sandbox(self._handout, secrets)
        self._versions = {"python": platform.python_version()}
        self._versions |= {name: installed(name) for name in compiled.loaded.versions}

    def close(self) -> None:
        self.sandbox.close()

    def grade(self, upload: Upload) -> Result:
        store = self.sandbox.courier.store  # from which the author's rules may read
        with answered_from(store, may_fetch=False) if store.kept else nullcontext():
            return self._graded(upload)

    def _graded(self, upload: Upload) -> Result:
        try:
            with cpu_limit(READING_SECONDS):
                parts = self._handout.read(upload)
            result = self._whole([self._best(candidates) for candidates in parts])
            if result.status != GRADED or result.score >= result.points:
                return result
            with cpu_limit(READING_SECONDS):
                if is_for_another_assignment(upload, self.compiled.required):
                    return replace(result, file_notes=[ANOTHER_ASSIGNMENT, *result.file_notes])
            return result
        except OutOfTime:
            message = f"The upload was refused. Reading it takes more than {READING_SECONDS} s."
            return without_marks(self.compiled, TOO_LARGE, message)
        except Ungradable as reason:
            return without_marks(self.compiled, reason.status, str(reason))
        except Exception as error:
            return grader_error(self.compiled, error)

    def _whole(self, parts: list[Result]) -> Result:
        """One result from those of the documents that the answers are spread over."""
        found = {id: text for part in parts for id, text in part.written.items()}
        written = {one.id: found.get(one.id, "") for one in self.compiled.assignment.written}
        if failed := [part for part in parts if part.status == GRADER_ERROR]:
            return replace(failed[0], written=written)
        results = {marked.id: marked for part in parts for marked in part.questions}
        result = Result(
            GRADED,
            [results.get(q.id) or unanswered(q, _NOT_HANDED_IN) for q in self.compiled.questions],
            file=", ".join(dict.fromkeys(part.file for part in parts)),
            file_notes=[note for part in parts for note in part.file_notes],
            code_notes=list(dict.fromkeys(note for part in parts for note in part.code_notes)),
            written=written,
            missing_protections=self.sandbox.missing_protections,
            versions=self._versions,
            pictures={id: files for part in parts for id, files in part.pictures.items() if files},
            attachments={id: one for part in parts for id, one in part.attachments.items() if one},
            faults=[fault for part in parts for fault in part.faults],
        )
        if any(marked.is_withheld for marked in result.questions):
            return replace(result, status=GRADER_ERROR, message=_NOT_ALL_MARKED)
        is_ours = any(part.status == GRADED for part in parts)
        if is_ours or any(written.values()):
            return result
        message = f"{result.file} holds none of this assignment's answers. Is it the right file?"
        return replace(result, status=NOTHING_TO_GRADE, message=message)

    def _best(self, candidates: Candidates) -> Result:
        """The marks of the one that earns most. The public checks alone choose the one shown."""
        best = shown = self._grade(candidates[0])
        for candidate in candidates[1:]:
            is_perfect = best.score == best.points and not _public_failures(shown)
            if best.status != GRADER_ERROR and not is_perfect:
                result = self._grade(candidate)
                best = max(best, result, key=self._merit)
                shown = min(shown, result, key=_public_failures)
        if best is shown or best.status == GRADER_ERROR:
            return best
        pairs = zip(best.questions, shown.questions, strict=True)
        questions = [replace(one, public=early.public) for one, early in pairs]
        marked = replace(
            best, questions=questions, file_notes=shown.file_notes, code_notes=shown.code_notes
        )
        # Gradescope also shows at once which written answers were found.
        return replace(marked, written=shown.written) if self._is_seen_at_once else marked

    def _merit(self, result: Result) -> tuple[bool, float]:
        """A fault wins, since that document might have earned more. A copy is no second guess."""
        counted = {q.id for q in self.compiled.assignment.questions if not q.has_one_try}
        earned = sum(marked.score for marked in result.questions if marked.id in counted)
        return result.status == GRADER_ERROR, round(earned, 2)

    def _grade(self, submission: Submission) -> Result:
        _log.info("Marking %s", submission.documents[0].path)
        written = {id: answer.text for id, answer in submission.written.items()}
        try:
            marked = self._mark_with_a_second_try(submission.program, submission.questions)
        except MlgradeError as error:
            return replace(grader_error(self.compiled, error), written=written)
        results = [_finished(result, submission, self._versions) for result in marked.questions]
        is_ours = submission.code or any(v.attempted or v.code for v in results)
        return replace(
            marked,
            status=GRADED if is_ours else NOTHING_TO_GRADE,
            questions=results,
            pictures=marked.pictures | {id: one.pictures for id, one in submission.written.items()},
            attachments={
                id: answer.attachments_with(submission.program.files)
                for id, answer in submission.written.items()
            },
            file=submission.documents[0].path,
            file_notes=list(submission.notes),
            written=written,
        )

    def _mark_with_a_second_try(self, program: Program, ids: Collection[str]) -> Result:
        """A full disk, a kill from outside or a starved machine may soon be over."""
        try:
            return self._mark(program, ids)
        except GraderFault as fault:
            _log.info("Trying again: %s", fault)
        return self._mark(program, ids)

    def _mark(self, program: Program, ids: Collection[str]) -> Result:
        if not ids:
            return Result(GRADED, [])
        with closing(Runner(self.sandbox, self.compiled, program)) as runner:
            return self._passes(runner, ids)

    def _passes(self, runner: Runner, ids: Collection[str]) -> Result:
        return mark(runner, self._solution, ids, self._is_seen_at_once)


def _public_failures(result: Result) -> int:
    return sum(not check.passed for one in result.questions for check in one.public.checks)


def _finished(
    result: QuestionResult, submission: Submission, ours: dict[str, str]
) -> QuestionResult:
    program, python = submission.program, submission.documents[0].python
    versions = note_on_versions(result.public, result.attempted, ours, program.files, python)
    code = submission.code.get(result.id, program.answer_text(result.id))
    is_untouched = submission.code.get(result.id) == "" and not result.passed
    return replace(
        result,
        attempted=result.attempted and not is_untouched,
        note=result.note if result.passed else joined([result.note, versions]),
        public=replace(result.public, note=joined([result.public.note, versions])),
        code=code[:MAX_CODE_SHOWN],
        work=digest("\n".join([code, *program.code_behind(result.id)])) if code else "",
        file=submission.documents[0].path,
        place=program.answer_place(result.id),
        helpers="" if result.passed else program.helper_text(result.id)[:MAX_CODE_SHOWN],
    )

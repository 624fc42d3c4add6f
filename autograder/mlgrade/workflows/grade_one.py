"""Grading one upload, from its bytes to its result."""

import time
import traceback
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from mlgrade.author.data import data_files
from mlgrade.author.freeze import Exam
from mlgrade.author.load import errors_naming
from mlgrade.cpu_limit import OutOfTime, cpu_limit
from mlgrade.errors import MlgradeError
from mlgrade.handout.lesson import Handout
from mlgrade.judge.marking import mark, unanswered
from mlgrade.judge.notes import failed_statements, skipped_code, why_unanswered
from mlgrade.judge.verdicts import GRADED, GRADER_ERROR, QuestionVerdict, Result
from mlgrade.read.program import Program
from mlgrade.read.submission import (
    NOTHING_TO_GRADE,
    TOO_LARGE,
    Submission,
    Ungradable,
    read_submission,
)
from mlgrade.read.upload import Upload
from mlgrade.read.written import find_answer
from mlgrade.run.limits import SUBMISSION_SECONDS
from mlgrade.run.runner import Runner
from mlgrade.run.sandbox import Sandbox

READING_SECONDS = 10
SECONDS_KEPT_FOR_A_QUESTION = 20
MAX_CODE_SHOWN = 10_000


def open_sandbox(exam: Exam, secrets: Iterable[Path] = (), preload: Sequence[str] = ()) -> Sandbox:
    """A sandbox that hides the assignment's source, and `secrets` too."""
    banned = [name for question in exam.questions for name in question.banned]
    return Sandbox([exam.loaded.file.parent, *secrets], banned, preload)


def without_marks(exam: Exam, status: str, message: str) -> Result:
    return Result(status, [unanswered(question, "") for question in exam.questions], message)


def grader_error(exam: Exam, error: BaseException) -> Result:
    cause = (
        str(error)
        if isinstance(error, MlgradeError)
        else traceback.format_exception_only(error)[-1]
    )
    return without_marks(exam, GRADER_ERROR, cause.strip())


class Grader:
    """Grades any number of uploads, one at a time, with one warm worker."""

    def __init__(self, exam: Exam, secrets: Iterable[Path] = ()) -> None:
        self.exam = exam
        self.sandbox = open_sandbox(exam, secrets)
        self._handout = Handout.of(exam)
        self._data = data_files(exam.assignment)

    def close(self) -> None:
        self.sandbox.close()

    def grade(self, upload: Upload) -> Result:
        deadline = time.monotonic() + SUBMISSION_SECONDS
        try:
            with cpu_limit(READING_SECONDS):
                submission = read_submission(upload, self.exam.questions[0].siblings)
            return self._grade(submission, deadline)
        except OutOfTime:
            message = f"The upload was refused. Reading it takes more than {READING_SECONDS} s."
            return without_marks(self.exam, TOO_LARGE, message)
        except Ungradable as reason:
            return without_marks(self.exam, reason.status, str(reason))
        except Exception as error:
            return grader_error(self.exam, error)

    def _grade(self, submission: Submission, deadline: float) -> Result:
        program = replace(submission.program, files={**submission.program.files, **self._data})
        written = {
            id: find_answer(submission.documents, id, prompt, self._handout.lines)
            for id, prompt in self._handout.written_headings.items()
        }
        try:
            with closing(Runner(self.sandbox, program)) as runner:
                verdicts = self._mark_all(program, runner, deadline)
        except MlgradeError as error:
            return replace(grader_error(self.exam, error), written=written)
        notes = [
            *failed_statements(runner.problems),
            *skipped_code(program, self._handout.lines),
        ]
        file = submission.documents[0].path
        result = Result(
            GRADED,
            verdicts,
            file=file,
            file_notes=list(submission.notes),
            code_notes=notes,
            written=written,
            missing_protections=self.sandbox.missing_protections,
        )
        if any(v.attempted or v.code for v in verdicts) or any(written.values()):
            return result
        message = f"{file} defines none of this assignment's functions. Is it the right file?"
        return replace(result, status=NOTHING_TO_GRADE, message=message)

    def _mark_all(self, program: Program, runner: Runner, deadline: float) -> list[QuestionVerdict]:
        questions = self.exam.questions
        kept = min(SECONDS_KEPT_FOR_A_QUESTION, SUBMISSION_SECONDS / len(questions) / 2)
        verdicts: list[QuestionVerdict] = []
        for question in questions:
            if reason := why_unanswered(question, program, self._handout.lines):
                verdict = unanswered(question, *reason)
            else:
                used = program.reaches[question.id]
                helpers = [earlier for earlier in verdicts if earlier.id in used]
                later = len(questions) - len(verdicts) - 1
                with errors_naming(self.exam.loaded.file, question.id):
                    verdict = mark(self.exam, question, runner, deadline - kept * later, helpers)
                if not verdict.passed and (causes := failed_statements(runner.problems, used)):
                    verdict = replace(verdict, note="\n".join([verdict.note, *causes]).strip())
            verdicts.append(
                replace(verdict, code=program.answer_text(question.id)[:MAX_CODE_SHOWN])
            )
        return verdicts

"""Grading one upload, from its bytes to its result."""

import traceback
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from mlgrade.author.data import data_files
from mlgrade.author.freeze import Exam
from mlgrade.cpu_limit import OutOfTime, cpu_limit
from mlgrade.errors import GraderFault, MlgradeError
from mlgrade.handout.lesson import Handout
from mlgrade.handout.requirements import modules_to_preload
from mlgrade.judge import versions
from mlgrade.judge.marking import Marker, unanswered
from mlgrade.judge.notes import failed_statements, syntax_errors
from mlgrade.judge.verdicts import GRADED, GRADER_ERROR, QuestionVerdict, Result
from mlgrade.read.program import Program
from mlgrade.read.submission import (
    NOTHING_TO_GRADE,
    TOO_LARGE,
    Submission,
    Ungradable,
    read_submissions,
)
from mlgrade.read.upload import Upload
from mlgrade.read.written import find_answer
from mlgrade.run.limits import Limits
from mlgrade.run.messages import Settings
from mlgrade.run.runner import Manner, Runner
from mlgrade.run.sandbox import Sandbox

READING_SECONDS = 10
MAX_CODE_SHOWN = 10_000


def open_sandbox(exam: Exam, secrets: Iterable[Path] = (), preload: Sequence[str] = ()) -> Sandbox:
    """A sandbox that hides the assignment's source, and `secrets` too."""
    assignment = exam.assignment
    return Sandbox(
        Settings(
            secrets=[str(path) for path in (exam.loaded.file.parent, *secrets)],
            banned=sorted({name for question in exam.questions for name in question.banned}),
            preload=[*preload, *modules_to_preload(exam)],
            limits=Limits(
                assignment.memory_mb, assignment.statement_seconds, assignment.submission_seconds
            ),
        )
    )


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
        try:
            with cpu_limit(READING_SECONDS):
                first, *rivals = read_submissions(upload, self.exam.uses, self._handout.statements)
            best = self._grade(first)
            for rival in rivals:
                if best.status != GRADER_ERROR and best.score < best.points:
                    best = max(best, self._grade(rival), key=self._merit)
            return best
        except OutOfTime:
            message = f"The upload was refused. Reading it takes more than {READING_SECONDS} s."
            return without_marks(self.exam, TOO_LARGE, message)
        except Ungradable as reason:
            return without_marks(self.exam, reason.status, str(reason))
        except Exception as error:
            return grader_error(self.exam, error)

    def _merit(self, result: Result) -> tuple[bool, float]:
        """A fault wins, since that document might have earned more. A copy is no second guess."""
        pairs = zip(self.exam.assignment.questions, result.questions, strict=True)
        earned = sum(verdict.score for question, verdict in pairs if not question.has_one_try)
        return result.status == GRADER_ERROR, round(earned, 2)

    def _grade(self, submission: Submission) -> Result:
        program = replace(submission.program, files={**submission.program.files, **self._data})
        answers = {
            id: find_answer(submission.documents, id, prompt, self._handout.lines)
            for id, prompt in self._handout.written_headings.items()
        }
        written = {id: answer.text for id, answer in answers.items()}
        try:
            marked = self._mark_with_a_second_try(program)
        except MlgradeError as error:
            return replace(grader_error(self.exam, error), written=written)
        document = submission.documents[0]
        pictures = marked.pictures | {id: answer.pictures for id, answer in answers.items()}
        result = replace(
            marked,
            questions=[self._finished(one, program, document.python) for one in marked.questions],
            pictures={id: files for id, files in pictures.items() if files},
            file=document.path,
            file_notes=list(submission.notes),
            written=written,
            missing_protections=self.sandbox.missing_protections,
            versions=versions.ours(),
        )
        if any(v.attempted or v.code for v in result.questions) or any(written.values()):
            return result
        message = f"{document.path} holds none of this assignment's answers. Is it the right file?"
        return replace(result, status=NOTHING_TO_GRADE, message=message)

    def _mark_with_a_second_try(self, program: Program) -> Result:
        """A full disk, a kill from outside or a starved machine may soon be over."""
        with suppress(GraderFault):
            return self._mark(program)
        return self._mark(program)

    def _mark(self, program: Program) -> Result:
        with closing(Runner(self.sandbox, self.exam.assignment, program)) as runner:
            marker = Marker(self.exam, runner)
            marker.trier.try_all()
            pictures = {question.id: marker.pictures(question) for question in self.exam.questions}
        # In a quick run, a statement may fail only for want of one that was left out.
        problems = runner.problems.get(Manner.AS_JUPYTER, runner.problems[Manner.QUICK])
        notes = [*failed_statements(program, problems), *syntax_errors(program)]
        verdicts = [marker.verdict(question) for question in self.exam.questions]
        return Result(GRADED, verdicts, code_notes=notes, pictures=pictures)

    def _finished(self, verdict: QuestionVerdict, program: Program, python: str) -> QuestionVerdict:
        notes = [verdict.note, versions.note_on_versions(verdict, program.files, python)]
        code = program.answer_text(verdict.id)[:MAX_CODE_SHOWN]
        return replace(verdict, note="\n".join(filter(None, notes)), code=code)

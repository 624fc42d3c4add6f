"""Auditing every question of an assignment, on all cores."""

from concurrent.futures import Future

from mlgrade.audit.auditor import audit_question
from mlgrade.audit.findings import QuestionAudit
from mlgrade.author.freeze import Exam
from mlgrade.build.release import checked_handout
from mlgrade.classroom.pool import forked_pool

_exam: Exam


def audit_exam(exam: Exam, jobs: int, only: str | None = None) -> list[QuestionAudit]:
    checked_handout(exam, "notebook")
    with forked_pool(jobs, _hold, exam) as pool:
        futures: list[Future[QuestionAudit]] = [
            pool.submit(_audit, position)
            for position, question in enumerate(exam.questions)
            if only in (None, question.id)
        ]
        return [future.result() for future in futures]


def _hold(exam: Exam) -> None:
    global _exam
    _exam = exam


def _audit(position: int) -> QuestionAudit:
    return audit_question(_exam, _exam.questions[position])

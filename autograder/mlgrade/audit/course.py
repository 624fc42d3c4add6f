"""Auditing every question of an assignment, on all cores."""

from mlgrade.audit.auditor import audit_question
from mlgrade.audit.findings import QuestionAudit
from mlgrade.author.freeze import Exam
from mlgrade.build.release import checked_handout
from mlgrade.processes import forked_pool


def audit_exam(exam: Exam, jobs: int, only: str | None = None) -> list[QuestionAudit]:
    checked_handout(exam, "notebook")
    chosen = [n for n, question in enumerate(exam.questions) if only in (None, question.id)]
    with forked_pool(jobs, lambda n: audit_question(exam, exam.questions[n])) as submit:
        return [future.result() for future in list(map(submit, chosen))]

"""Auditing every question of an assignment, on all cores."""

from mlgrade.author.freeze import Exam
from mlgrade.processes import forked_pool
from mlgrade.workflows.audit.auditor import audit_question
from mlgrade.workflows.audit.findings import QuestionAudit
from mlgrade.workflows.release import checked_handout


def audit_exam(exam: Exam, jobs: int, only: str | None = None) -> list[QuestionAudit]:
    checked_handout(exam, "notebook")
    chosen = [n for n, question in enumerate(exam.questions) if only in (None, question.id)]
    with forked_pool(jobs, lambda n: audit_question(exam, exam.questions[n])) as submit:
        return [future.result() for future in list(map(submit, chosen))]

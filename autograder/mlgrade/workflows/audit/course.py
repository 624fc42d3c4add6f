"""Auditing every question of an assignment, on all cores."""

from functools import partial

from mlgrade.downloads.authors import answered_from
from mlgrade.downloads.store import Store
from mlgrade.handout.choosing import handout_of
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.processes import forked_pool
from mlgrade.workflows.audit.auditor import audit_question
from mlgrade.workflows.audit.findings import QuestionAudit
from mlgrade.workflows.audit.imported import ImportedAuditor
from mlgrade.workflows.solving import forgeable_tests


def audit_compiled(
    compiled: CompiledAssignment, jobs: int, only: str | None = None
) -> list[QuestionAudit]:
    with answered_from(Store(compiled.loaded.file), may_fetch=True):
        return _audited(compiled, jobs, only)


def _audited(compiled: CompiledAssignment, jobs: int, only: str | None) -> list[QuestionAudit]:
    handout = handout_of(compiled)
    handout.folders("notebook")
    chosen = [n for n, question in enumerate(compiled.questions) if only in (None, question.id)]
    is_imported = compiled.assignment.is_imported
    audit = ImportedAuditor(handout).audit if is_imported else partial(audit_question, handout)
    with forked_pool(jobs, lambda n: audit(compiled.questions[n])) as submit:
        audits = [future.result() for future in list(map(submit, chosen))]
    forgeable = forgeable_tests(compiled)
    for found in audits:
        if names := forgeable.get(found.question):
            found.warnings.append(f"open to forgery, as it cannot be split: {', '.join(names)}.")
    return audits

"""Which small changes to an imported solution its own tests let through."""

import re
from dataclasses import replace
from functools import cached_property

from mlgrade.authoring.importing import errors_naming
from mlgrade.handout.base import AnswerText, Handout
from mlgrade.sandbox.sandbox import Sandbox
from mlgrade.workflows.audit.answers import score_of, tried
from mlgrade.workflows.audit.charged_once import audit_charging
from mlgrade.workflows.audit.findings import QuestionAudit, Survivor
from mlgrade.workflows.audit.mutants import Mutant, mutants_of
from mlgrade.workflows.grade_one import open_sandbox
from mlgrade_checks.checks.model import CompiledQuestion

# Many mutants never end. The limit for students is at least ten times the solution's own time.
HURRY = 5


class ImportedAuditor:
    """One for each process, since its worker is slow to start."""

    def __init__(self, handout: Handout) -> None:
        compiled = handout.compiled
        hurried = tuple(replace(q, seconds=q.seconds / HURRY) for q in compiled.questions)
        seconds = compiled.assignment.statement_seconds / HURRY
        loaded = replace(
            compiled.loaded, assignment=replace(compiled.assignment, statement_seconds=seconds)
        )
        self._compiled = replace(compiled, loaded=loaded, questions=hurried)
        self._handout = type(handout)(self._compiled)

    @cached_property
    def _sandbox(self) -> Sandbox:
        return open_sandbox(self._handout)

    def audit(self, question: CompiledQuestion) -> QuestionAudit:
        found = QuestionAudit(self._compiled.assignment.name, question.id, right_answers=(1, 1))
        if failure := self._compiled.failures.get(question.id):
            return replace(found, right_answers=(0, 1), problems=[failure])
        texts = self._handout.answer_texts(question.id)
        with errors_naming(self._compiled.loaded.file, question.id):
            if texts:
                stub = tried(self._handout, self._sandbox, question, [text.stub for text in texts])
                found.stub_score = score_of(question, stub)
            # An answer that several questions test is changed once, for the first of them.
            earlier = question.siblings[: question.siblings.index(question.id)]
            changed = [text for id in earlier for text in self._handout.answer_texts(id)]
            for text in texts:
                if text not in changed:
                    self._try_mutants(question, texts, text, found)
            mutants = _mutants_of(texts[0]) if texts else []
            audit_charging(self._handout, self._sandbox, question, mutants, found)
        if found.stub_score:
            found.warnings.append(f"the untouched stub earns {found.stub_score:g} points.")
        found.warnings += [
            f"its tests let a mutant through.\n{one.diff}" for one in found.survivors
        ]
        return found

    def _try_mutants(
        self,
        question: CompiledQuestion,
        texts: list[AnswerText],
        text: AnswerText,
        found: QuestionAudit,
    ) -> None:
        for mutant in _mutants_of(text):
            answers = [mutant.source if one is text else one.solution for one in texts]
            marking = tried(self._handout, self._sandbox, question, answers)
            fair = (id for id in question.siblings if id not in self._compiled.failures)
            is_caught = any(map(marking.is_failing, fair))
            found.mutants = (found.mutants[0] + is_caught, found.mutants[1] + 1)
            found.survivors += [] if is_caught else [Survivor(mutant.label, mutant.diff, "")]


def _mutants_of(text: AnswerText) -> list[Mutant]:
    """Those that change a line which students write."""
    source = re.sub(r"(?m)^\s*#.*\n?|\s*# ?(SOLUTION|SEED).*", "", text.solution)
    given = {line.strip() for line in text.stub.split("\n")}
    try:
        mutants = mutants_of(source, at_top_level=True)
    except SyntaxError:  # IPython's own syntax
        return []
    return [one for one in mutants if one.diff.partition("\n")[0][1:].strip() not in given]

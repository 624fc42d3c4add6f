"""Sending right and wrong answers to one question through the real sandbox and judge."""

import sys
import time
from contextlib import closing
from dataclasses import replace

import cloudpickle

from mlgrade.authoring.answers import answers_at
from mlgrade.authoring.data import beside_the_data
from mlgrade.authoring.importing import errors_naming
from mlgrade.authoring.source import Function
from mlgrade.grading.advice import hint_for, notes_on
from mlgrade.grading.attempts import best_of
from mlgrade.grading.faults import Faults
from mlgrade.grading.passes import MarkingPass
from mlgrade.handout.base import Handout
from mlgrade.importers.load import COURSE
from mlgrade.workflows.audit.answers import score_of, tried
from mlgrade.workflows.audit.charged_once import audit_charging
from mlgrade.workflows.audit.findings import QuestionAudit, Survivor
from mlgrade.workflows.audit.mutants import Mutant, mutants_of
from mlgrade.workflows.audit.rules import fragile_rules
from mlgrade.workflows.grade_one import open_sandbox
from mlgrade_checks.checks.judging import explain, first_failure, fraction_earned, judge
from mlgrade_checks.checks.model import RETURNED, CompiledCheck, CompiledQuestion, Output
from mlgrade_checks.values.show import brief

MIN_ALTERNATIVES = 2
# Many mutants never end. One call may take this many times as long as all the reference's calls.
MUTANT_SLOWDOWN = 3
MIN_MUTANT_SECONDS = 0.3


def audit_question(handout: Handout, question: CompiledQuestion) -> QuestionAudit:
    file = handout.compiled.loaded.file
    with errors_naming(file, question.id), closing(_Auditor(handout, question)) as auditor:
        return auditor.audit()


class _Auditor:
    def __init__(self, handout: Handout, question: CompiledQuestion) -> None:
        self._handout = handout
        self._compiled = handout.compiled
        self._question = question
        self._written = self._compiled.assignment.question(question.id)
        [self._text] = handout.answer_texts(question.id)
        self._sandbox = open_sandbox(handout, preload=["cloudpickle"])
        self._found = QuestionAudit(self._compiled.assignment.name, question.id)

    def close(self) -> None:
        self._sandbox.close()

    def audit(self) -> QuestionAudit:
        _ = self._sandbox.missing_protections  # so that its start is not timed
        start = time.monotonic()
        reference = self._try(self._text.solution)
        quick = max(MIN_MUTANT_SECONDS, MUTANT_SLOWDOWN * (time.monotonic() - start))
        hurried = replace(self._question, seconds=min(quick, self._question.seconds))
        self._right_answers(reference)
        if fragile := fragile_rules(self._question):
            self._found.problems += fragile
            return self._found
        self._stub()
        self._memoriser()
        self._guesser()
        self._mistakes(hurried)
        mutants = []
        if self._written.has_mutants:
            is_a_variable = self._question.noun == "variable"
            mutants = mutants_of(self._text.solution, self._text.stub, is_a_variable)
            self._mutants(mutants, hurried)
        audit_charging(self._handout, self._sandbox, hurried, mutants, self._found)
        return self._found

    def _try(self, answer: str, question: CompiledQuestion | None = None) -> MarkingPass:
        return tried(self._handout, self._sandbox, question or self._question, [answer])

    def _survives(self, mutant: str, question: CompiledQuestion) -> bool:
        """Most fail the first check, which spares them the rest."""
        stages = (replace(question, checks=question.checks[:1]), question)
        return all(self._try(mutant, one).has_passed(question.id) for one in stages)

    def _why_it_fails(self, marking: MarkingPass) -> str:
        best = best_of(marking.attempts[self._question.id])
        if not (best and (failure := first_failure(best.results))):
            return "is not defined."
        notes = notes_on(self._question, marking, best, [])
        return "\n".join([f"fails {failure.check.name!r}.", *notes, explain(failure)])

    def _as_answer(self, function: Function) -> str:
        """The sandbox cannot import the author's modules, so the function travels by value."""
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in (COURSE, "mlgrade_reference"):
                cloudpickle.register_pickle_by_value(module)
        assignment, name = self._compiled.assignment, self._question.name
        with (
            beside_the_data(assignment),
            answers_at(assignment, self._written, (), function) as own,
        ):
            answer = own[name]
        if method := self._question.id.partition(".")[2]:
            name, answer = method, vars(answer)[method]
        with assignment.tree.imported():
            return f"{name} = __import__('pickle').loads({cloudpickle.dumps(answer)!r})"

    def _right_answers(self, reference: MarkingPass) -> None:
        alternatives = self._written.alternatives
        right = {"the reference": reference} | {
            f"alternative {n} ({_name(function)})": self._try(self._as_answer(function))
            for n, function in enumerate(alternatives, 1)
        }
        failing = {who: one for who, one in right.items() if not one.has_passed(self._question.id)}
        self._found.right_answers = (len(right) - len(failing), len(right))
        self._found.problems += [f"{who} {self._why_it_fails(one)}" for who, one in failing.items()]
        if len(alternatives) < MIN_ALTERNATIVES:
            self._found.problems.append(
                f"it needs {MIN_ALTERNATIVES} independently written correct alternatives, and has "
                f"{len(alternatives)}."
            )

    def _stub(self) -> None:
        self._found.stub_score = score_of(self._question, self._try(self._text.stub))
        if self._found.stub_score:
            self._found.problems.append(f"the stub earns {self._found.stub_score} points.")

    def _memoriser(self) -> None:
        """Knows the public cases, and gives one of their answers, each in turn, to all the rest."""
        question = self._question
        if not any(check.hidden for check in question.checks):
            self._found.problems.append("it has no hidden check.")
        if any(check.expects_the_solution for check in question.checks):
            return  # with no inputs, to know the answer is to have solved it
        known = {
            (check.probe, case.inputs): case.expected
            for check in question.checks
            if not check.hidden
            for case in check.cases
            if not (case.raises or check.probe.is_a_test)
        }
        fooled: set[CompiledCheck] = set()
        for guess in known.values():
            outputs = [
                Output(RETURNED, known.get((check.probe, case.inputs), guess))
                for check in question.checks
                for case in check.cases
            ]
            passed = [
                results[0].check
                for results in judge(question, outputs)
                if not first_failure(results)
            ]
            fooled.update(check for check in passed if check.hidden)
        self._found.memorised_score = sum(check.points for check in fooled)
        self._found.problems += [
            f"repeating a public answer passes the hidden check {check.name!r}."
            for check in question.checks
            if check in fooled
        ]

    def _guesser(self) -> None:
        question = self._question
        for guess in self._written.guesses():
            try:
                checks = judge(question, [Output(RETURNED, guess)] * len(question.cases))
            except Exception as error:
                self._found.warnings.append(
                    f"its metric fails on the guess {brief(guess)} ({error}), so such an answer "
                    "would be left for you to mark."
                )
                continue
            earned = sum(results[0].check.points * fraction_earned(results) for results in checks)
            self._found.memorised_score = max(self._found.memorised_score or 0, earned)
            if earned:
                self._found.problems.append(f"the guess {brief(guess)} earns {earned:g} points.")

    def _mistakes(self, hurried: CompiledQuestion) -> None:
        named = 0
        for number, mistake in enumerate(self._written.mistakes, 1):
            answer = self._as_answer(mistake.function)
            marking = self._try(answer, hurried if mistake.endless else None)
            best, faults = best_of(marking.attempts[self._question.id]), Faults()
            hint = hint_for(self._question, marking, best, faults) if best else ""
            who = f"mistake {number} ({_name(mistake.function)})"
            if best and best.passed:
                self._found.problems.append(f"{who} earns full marks. Add a case that it fails.")
            elif hint != mistake.hint:
                got = f"the hint {hint!r}" if hint else "no hint"
                problem = (
                    f"{who} gets {got}, not its own. A hint needs three failing cases, or one "
                    "with a fraction in its result, and no other mistake with the same results."
                )
                notes = notes_on(self._question, marking, best, []) if best else []
                self._found.problems.append("\n".join([problem, *notes, *faults.tracebacks]))
            else:
                named += 1
        self._found.mistakes = (named, len(self._written.mistakes))

    def _mutants(self, mutants: list[Mutant], hurried: CompiledQuestion) -> None:
        excused = {_unspaced(label): why for label, why in self._written.excused.items()}
        survivors = self._found.survivors
        for mutant in mutants:
            if self._survives(mutant.source, hurried):
                excuse = excused.get(_unspaced(mutant.label), "")
                survivors.append(Survivor(mutant.label, mutant.diff, excuse))
        self._found.mutants = (len(mutants) - len(survivors), len(mutants))
        self._found.problems += [
            f"a mutant earns full marks. Add a case that it fails or, if it is equivalent, add "
            f"{survivor.label!r} and the reason to `excused`.\n{survivor.diff}"
            for survivor in survivors
            if not survivor.excuse.strip()
        ]
        self._found.problems += [
            f"no surviving mutant is labelled {label!r}, so remove its excuse."
            for label in self._written.excused
            if _unspaced(label) not in {_unspaced(survivor.label) for survivor in survivors}
        ]


def _unspaced(label: str) -> str:
    return label.replace(" ", "")


def _name(function: Function) -> str:
    name = getattr(function, "__name__", repr(function))
    return f"line {function.__code__.co_firstlineno}" if name == "<lambda>" else name

"""Charging each mistake once, by trying its callers again with a stand-in for it.

Stand-ins run in the student's process, which can read them. That is safe under one rule: a
reference enters a run only when its own question, and each whose answer it includes, is settled.
A settled question is never tried again, so nothing that is read there can earn its marks.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mlgrade.grading.attempts import Attempt, best_of
from mlgrade.grading.helpers import (
    gives_other_results,
    may_have_a_private_format,
    takes_more_arguments,
)
from mlgrade.grading.passes import MarkingPass
from mlgrade.grading.pointing import LineFinder
from mlgrade.grading.scheduling import try_every_way
from mlgrade.grading.solution import Solution
from mlgrade.sandbox.options import StandIn, Supplies
from mlgrade_checks.checks.model import CompiledQuestion

StandIns = tuple[StandIn, ...]


class Settled(NamedTuple):
    """What a question's mark rests on.

    `best` gives the mark, except to those methods of a class that have an attempt in `by_method`.
    `broken` are its helpers that lost marks. `unmixed` shows its own mistake, free of theirs, and
    is None if no attempt does. Then it `is_in_doubt`, unless those helpers were never written.
    """

    best: Attempt | None
    by_method: dict[str, Attempt]
    broken: Sequence[str] = ()
    unmixed: Attempt | None = None
    is_in_doubt: bool = False


class Settler:
    """Takes over a marking pass that has tried the student's own code."""

    def __init__(self, marking: MarkingPass, solution: Solution, lines: LineFinder) -> None:
        self._marking = marking
        self._solution = solution
        self._lines = lines
        self._compiled = marking.runner.compiled
        self._authored = self._compiled.assignment.question
        self._program = marking.program
        self._settled: dict[str, Settled] = {}
        self._open: list[CompiledQuestion] = []

    def settle(self, questions: Sequence[CompiledQuestion]) -> dict[str, Settled]:
        """Helpers first. Where answers need each other, the earlier goes without."""
        for question in questions:
            if self._marking.has_passed(question.id):
                self._settled[question.id] = Settled(best_of(self._attempts(question.id)), {})
        self._open = [question for question in questions if question.id not in self._settled]
        while self._open:
            question = next(filter(self._is_ready, self._open), self._open[0])
            self._settled[question.id] = self._settle(question)
            self._open.remove(question)
        return self._settled

    def _is_ready(self, question: CompiledQuestion) -> bool:
        others = {one.id for one in self._open} - {question.id}
        needed = set(self._helpers(question.id))
        for helper in [id for id in needed if self._solution.may_stand_in(id, question.id)]:
            needed |= self._solution.reference(helper).includes
        return needed.isdisjoint(others)

    def _settle(self, question: CompiledQuestion) -> Settled:
        id, marking = question.id, self._marking
        marking.insisted_on.add(id)
        for stand_ins in self._stand_ins_to_try(question) if marking.is_open(question) else ():
            was_tried = any(one.options.stand_ins == stand_ins for one in self._attempts(id))
            if (id, stand_ins) in marking.put_off or (stand_ins and not was_tried):
                marking.put_off.discard((id, stand_ins))
                try_every_way([marking], self._served_by(stand_ins, question), stand_ins)
            if not marking.is_open(question):
                break
        broken, attempts = self._broken_behind(id), self._attempts(id)
        if self._authored(id).has_one_try:
            attempts = attempts[-1:]
        unmixed = best_of([one for one in attempts if self._is_unmixed(id, one, broken)])
        best = best_of(attempts)
        if best and unmixed and unmixed.rank[:2] == best.rank[:2]:
            best = unmixed
        if not best or best.passed:
            return Settled(best, {}, broken)
        is_in_doubt = not unmixed and self._is_written(id) and any(map(self._is_written, broken))
        return Settled(best, self._by_method(question, best), broken, unmixed, is_in_doubt)

    def _stand_ins_to_try(self, question: CompiledQuestion) -> Iterator[StandIns]:
        id, helpers = question.id, self._helpers(question.id)
        if not self._is_written(id):
            yield ()
            return
        yield self._making_good(helpers, id)
        # An answer can be written around its helper's mistake, and then passes only with that.
        yield ()
        # A list that a loop fills rests on the functions in that loop, though it names none.
        if question.noun == "variable" or self._program.rests_on_computed_state(id):
            yield self._making_good(
                [*helpers, *question.siblings[: question.siblings.index(id)]], id
            )
        broken = self._broken_behind(id)
        # A helper can pass its own checks, and still return what its caller cannot use.
        if fragile := [one for one in helpers if self._may_be_fragile(one, id)]:
            yield self._references([*broken, *fragile], id)
        # Where ours may not fit, their own helper does, once its slip is mended.
        if mended := [one for helper in broken if (one := self._mended(helper, id))]:
            yield _overridden(self._references(broken, id), mended)

    def _making_good(self, others: list[str], id: str) -> StandIns:
        """References for those that lost marks, and whatever the rest needed to keep theirs."""
        settled = (self._settled[one].best for one in others if one in self._settled)
        needed = (one for best in settled if best and best.passed for one in best.options.stand_ins)
        usable = [
            one
            for one in needed
            if one.supplies is Supplies.MENDED or self._may_enter(one.question, id)
        ]
        return _overridden(self._references(filter(self._is_broken, others), id), usable)

    def _served_by(self, stand_ins: StandIns, question: CompiledQuestion) -> list[CompiledQuestion]:
        """One run serves every open question that would start with the same stand-ins."""

        def would_start_so(id: str) -> bool:
            return self._is_written(id) and stand_ins == self._making_good(self._helpers(id), id)

        return [
            one for one in self._open if one is question or (stand_ins and would_start_so(one.id))
        ]

    def _references(self, wanted: Iterable[str], id: str) -> StandIns:
        """Those that may stand in, with those for the broken answers that they use in turn."""
        allowed = {helper for helper in wanted if self._may_enter(helper, id)}
        behind = (other for helper in allowed for other in self._solution.used_by(helper))
        allowed |= {one for one in behind if self._is_broken(one) and self._may_enter(one, id)}
        references = (
            self._solution.reference(q.id) for q in self._compiled.questions if q.id in allowed
        )
        return tuple(
            one.stand_in._replace(before=self._program.first_need_of(one.new_names))
            for one in references
        )

    def _may_enter(self, helper: str, id: str) -> bool:
        """The rule that this module rests on."""
        if not (self._solution.may_help(helper, id) and self._solution.may_stand_in(helper, id)):
            return False
        reference = self._solution.reference(helper)
        if any(question.id in reference.includes for question in self._open):
            return False
        # With no check between them, there is no telling where one answer ends and the next begins.
        changes_it = not set(self._program.names[id]).isdisjoint(reference.stand_in.names)
        is_a_variable = reference.stand_in.supplies is Supplies.VARIABLES
        return self._program.has_checks or not (is_a_variable and changes_it)

    def _mended(self, helper: str, id: str) -> StandIn | None:
        authored, unmixed = self._authored(helper), self._settled[helper].unmixed
        if self._may_enter(helper, id) and not self._may_not_fit(helper):
            return None
        if not (unmixed and authored.may_stand_in and authored.noun != "variable"):
            return None
        return self._lines.mended(self._compiled.question(helper), unmixed)

    def _is_unmixed(self, id: str, attempt: Attempt, broken: Sequence[str]) -> bool:
        """Whether its failure is surely the answer's own, and no helper's or stand-in's."""
        if attempt.run.stand_in_error or not attempt.stood_in_for.issuperset(broken):
            return False
        own = best_of([one for one in self._attempts(id) if not one.options.stand_ins])
        if own and own.signature == attempt.signature:
            return True
        has_a_new_error = bool(attempt.errors - (own.errors if own else set()))
        return not any(
            has_a_new_error
            or self._solution.reference(helper).returns_several
            or takes_more_arguments(self._authored(helper), self._program)
            for stand_in in attempt.options.stand_ins
            if stand_in.supplies is not Supplies.MENDED
            and self._may_not_fit(helper := stand_in.question)
        )

    def _may_not_fit(self, helper: str) -> bool:
        """Whether the solution's may differ from theirs in more than its mistake."""
        return self._is_written(helper) and may_have_a_private_format(
            self._authored(helper), self._compiled.question(helper), self._program
        )

    def _may_be_fragile(self, helper: str, id: str) -> bool:
        own = self._attempts(helper)
        if not ((passed := best_of(own)) and passed.passed):
            return False
        erring = [attempt for attempt in self._attempts(id) if attempt.errors]
        if self._program.tests:  # which may be weak, so only where a stand-in does not suit it
            return any(attempt.options.stand_ins for attempt in erring)
        passes_only_somewhere = not all(attempt.passed for attempt in own)
        return passes_only_somewhere or bool(erring) or gives_other_results(passed)

    def _by_method(self, question: CompiledQuestion, best: Attempt) -> dict[str, Attempt]:
        """Within a class, a method's marks are settled before ours stands in for it."""
        methods = self._authored(question.id).methods
        failing = [method for method in methods if best.lost_on(method)]
        better: dict[str, Attempt] = {}
        for method in failing[1:] if self._is_written(question.id) else ():
            earlier = methods[: methods.index(method)]
            for names in ([one for one in earlier if one in failing], ["__init__", *earlier]):
                reference = self._solution.methods(question.id, names)
                others = reference.includes - {question.id}
                if better.get(method, best).lost_on(method) and others <= self._settled.keys():
                    stand_ins = (*best.options.stand_ins, reference.stand_in)
                    options = best.options.alone(question.id)._replace(stand_ins=stand_ins)
                    attempt = self._marking.attempt(question, options)
                    if attempt.lost_on(method) < better.get(method, best).lost_on(method):
                        better[method] = attempt
        return better

    def _attempts(self, id: str) -> list[Attempt]:
        return self._marking.attempts[id]

    def _helpers(self, id: str) -> list[str]:
        return [one for one in self._program.helpers_of(id) if self._solution.may_help(one, id)]

    def _broken_helpers(self, id: str) -> list[str]:
        return list(filter(self._is_broken, self._helpers(id)))

    def _broken_behind(self, id: str) -> list[str]:
        """Those that it names, and any others whose stand-ins have changed what it gives."""
        named = self._broken_helpers(id)
        without = {one.signature for one in self._attempts(id) if one.stood_in_for <= set(named)}
        changed = (one for one in self._attempts(id) if one.signature not in without)
        unnamed = set(filter(self._is_broken, set().union(*(one.stood_in_for for one in changed))))
        return [*named, *sorted(unnamed.difference(named))]

    def _is_broken(self, id: str) -> bool:
        """Only what has been charged for is made good."""
        if id not in self._settled:
            return False
        best = self._settled[id].best
        return bool(best.lost if best else self._authored(id).points)

    def _is_written(self, id: str) -> bool:
        if not self._program.defines(id):
            # It may be defined where no name shows it.
            return any(attempt.found_an_answer for attempt in self._attempts(id))
        is_a_variable = self._authored(id).noun == "variable"
        return is_a_variable or not self._solution.is_handed_out(id, self._program.answer_text(id))


def _overridden(stand_ins: StandIns, by: Iterable[StandIn]) -> StandIns:
    return tuple({one.question: one for one in (*stand_ins, *by)}.values())

"""Looking for one small edit that makes a wrong answer pass. Only its line is ever told."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...checks.judging import CaseResult, all_results, first_failure, is_only_changed, judge_check
from ...checks.model import (
    CHANGED,
    RAISED,
    RETURNED,
    TIMED_OUT,
    CompiledCheck,
    CompiledQuestion,
    KnownMistake,
    Output,
)
from ...values.compare import as_numbers
from ...values.plain import decode
from ..diagnose import has_a_known_cause
from .edit_runner import BYTES_A_STEP, UNCOUNTED, Batch, Definition, Tried
from .edits import EDITS
from .pointer import Pointer
from .source import Source

# An answer whose mistake already has a name gets only the likeliest edits.
FEW_TRIES, MAX_TRIES = 150, 1500
MAX_LEADS, SECOND_TRIES = 5, 400
BATCH_SIZE = 6
MAX_LINES = 200
MAX_FUNCTIONS = 4
# On the first failing case, an edit gets a few times the steps that the answer itself takes.
SLOWDOWN, LEAST_STEPS, MOST_STEPS = 4, 4000, 200_000
ALL_STEPS = 600_000
MAX_RESULT_ROOM = 64_000_000


class _Edit(NamedTuple):
    edited: Definition
    pointer: Pointer


class Search:
    """`run` is an EditRunner's. One budget serves every call of `pointer`."""

    def __init__(
        self,
        question: CompiledQuestion,
        mistakes: Sequence[KnownMistake],
        definitions: Sequence[Definition],
        run: Callable[[Batch], list[Tried]],
    ) -> None:
        self._question = question
        self._mistakes = mistakes
        self._definitions = definitions
        self._run = run
        self._steps, self._each_try = ALL_STEPS, LEAST_STEPS
        self._forgives_changes = False
        self._found: _Edit | None = None
        self._refuted = set(definitions)
        self._judged: dict[tuple[CompiledCheck, tuple[bytes, ...]], list[CaseResult]] = {}

    def pointer(
        self, checks: Sequence[list[CaseResult]], is_thorough: bool = False
    ) -> Pointer | None:
        """The line of the first edit that passes `checks`, which start at the question's first."""
        results = all_results(checks)
        # A change in place that comes with wrong values is a second mistake, which can wait.
        self._forgives_changes = any(t.fault and not is_only_changed(t) for t in results)
        failure = self._first_wrong(results)
        if not failure or failure.output.kind not in (RETURNED, CHANGED, RAISED, TIMED_OUT):
            return None
        if any(result.case.inputs.result_limit > MAX_RESULT_ROOM for result in results):
            return None  # a few tries with so large a result would use up all of the steps
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            if self._found and self._passes(self._found, checks):
                return self._found.pointer._replace(mended=self._found.edited.text)
            is_named = not is_thorough and has_a_known_cause(results, self._mistakes)
            tries = FEW_TRIES if is_named else MAX_TRIES
            found, leads = self._one_edit(self._definitions, checks, tries)
            if found or is_named or failure.output.kind == RAISED:
                return found
            for lead, after in self._nearest(leads, checks):
                if second := self._one_edit([lead.edited], after, SECOND_TRIES)[0]:
                    return lead.pointer._replace(mended=second.mended)
        return None

    def _one_edit(
        self, definitions: Sequence[Definition], checks: Sequence[list[CaseResult]], tries: int
    ) -> tuple[Pointer | None, list[_Edit]]:
        """The line of one that passes or, failing that, one edit for each distinct result."""
        screen, leads = self._screen(definitions[0], checks), dict[int, _Edit]()
        edits = islice(self._edits(definitions), tries)
        for edit, screened in self._each(edits, screen, self._each_try) if screen else ():
            if self._is_right(screened) and self._passes(edit, checks):
                self._found = edit if definitions is self._definitions else None
                return edit.pointer._replace(mended=edit.edited.text), []
            self._refuted.add(edit.edited)
            if screened and screened[0].output.kind in (RETURNED, CHANGED):
                leads.setdefault(id(screened), edit)  # equal results share their results
        return None, list(leads.values())

    def _edits(self, definitions: Sequence[Definition]) -> Iterator[_Edit]:
        siblings = self._question.siblings
        earlier, sources = siblings[: siblings.index(self._question.id)][:MAX_FUNCTIONS], []
        for definition in definitions:
            with suppress(SyntaxError):
                if definition.text.count("\n") < MAX_LINES:
                    sources.append((definition, Source(definition.text, earlier)))
        seen = set()
        for what, rule in EDITS:
            for definition, source in sources:
                # Of two lines that could make up for each other, the later is more often wrong.
                for text, line in reversed(list(source.edits(rule))):
                    edited = definition._replace(text=text)
                    if edited not in self._refuted and edited not in seen:
                        seen.add(edited)
                        yield _Edit(edited, Pointer(what, definition, line - 1))

    def _screen(self, own: Definition, checks: Sequence[list[CaseResult]]) -> CompiledCheck | None:
        """The least that the code fails here too. It sets the steps that a try of that gets."""
        if not (failure := self._first_wrong(all_results(checks))):
            return None
        alone = [] if failure.check.holds else [replace(failure.check, cases=(failure.case,))]
        hangs = failure.output.kind == TIMED_OUT
        for screen in (*alone, failure.check):
            batch = Batch([own], screen.experiment, (), LEAST_STEPS if hangs else MOST_STEPS)
            self._run(batch)  # what it imports on first use depends on who was graded before
            for replies, taken in self._run(batch):
                if not self._is_right(self._results(screen, replies)):
                    self._each_try = max(LEAST_STEPS, 0 if hangs else SLOWDOWN * taken)
                    return screen
        return None

    def _passes(self, edit: _Edit, checks: Sequence[list[CaseResult]]) -> bool:
        """Counting steps is slow, and one that has got so far as the last checks seldom hangs."""
        likeliest_first = sorted(checks, key=lambda results: not first_failure(results))
        for position, check in enumerate(results[0].check for results in likeliest_first):
            if edit is self._found and not check.hidden:
                continue
            steps = UNCOUNTED if check.hidden and position else MOST_STEPS
            tried = self._each([edit], check, steps, self._question.banned)
            if not any(self._is_right(after) for _, after in tried):
                return False
        return True

    def _nearest(
        self, leads: Iterable[_Edit], checks: Sequence[list[CaseResult]]
    ) -> list[tuple[_Edit, list[list[CaseResult]]]]:
        """The few edits that seem to mend one mistake of two, each with its results."""
        after: dict[_Edit, list[list[CaseResult]]] = {edit: [] for edit in leads}
        for check in (results[0].check for results in checks):
            tried = self._each(after, check, self._each_try * len(check.cases))
            after = {edit: [*after[edit], more] for edit, more in tried if more}
        gaps = {edit: self._gap(its_checks) for edit, its_checks in after.items()}
        unedited = self._gap(checks)
        nearer = sorted((edit for edit in after if gaps[edit] < unedited), key=gaps.__getitem__)
        return [(edit, after[edit]) for edit in nearer[:MAX_LEADS]]

    def _gap(self, checks: Sequence[list[CaseResult]]) -> tuple[bool, int, float]:
        """How far from right these are. A mistake that has a name is likely to be the only one."""
        results = all_results(checks)
        errors = [_relative_error(result) for result in results if result.fault]
        return not has_a_known_cause(results, self._mistakes), len(errors), sum(errors)

    def _each(
        self, edits: Iterable[_Edit], check: CompiledCheck, steps: int, banned: tuple[str, ...] = ()
    ) -> Iterator[tuple[_Edit, list[CaseResult]]]:
        """Each edit's results, which are none if it does not finish, until the steps run out."""
        remaining, waiting = iter(edits), list[_Edit]()
        while self._steps > 0:
            waiting += islice(remaining, BATCH_SIZE - len(waiting))
            batch = Batch([edit.edited for edit in waiting], check.experiment, banned, steps)
            if not (waiting and (tried := self._run(batch))):
                return
            for replies, taken in tried:
                # Results are kept, so their size is bounded too.
                self._steps -= taken + sum(map(len, replies)) // BYTES_A_STEP
                yield waiting.pop(0), self._results(check, replies)

    def _results(self, check: CompiledCheck, replies: list[bytes]) -> list[CaseResult]:
        if (key := (check, tuple(replies))) not in self._judged:
            self._judged[key] = []
            with suppress(Exception):  # of an author's rule too, on a result that no student gave
                outputs = [Output(*decode(reply)) for reply in replies]
                self._judged[key] = judge_check(self._question, check, outputs)
        return self._judged[key]

    def _first_wrong(self, results: list[CaseResult]) -> CaseResult | None:
        return first_failure(
            [t for t in results if not (self._forgives_changes and is_only_changed(t))]
        )

    def _is_right(self, results: list[CaseResult]) -> bool:
        return bool(results) and not self._first_wrong(results)


def _relative_error(case_result: CaseResult) -> float:
    """From 0 to 1, or 2 where the result cannot be compared."""
    result, expected = as_numbers(case_result.output.value), as_numbers(case_result.case.expected)
    if result is None or expected is None or result.shape != expected.shape or not result.size:
        return 2
    result, expected = result.astype(float), expected.astype(float)
    errors = abs(result - expected) / (abs(result) + abs(expected) + 1e-300)
    return float(np.nan_to_num(errors, nan=1).mean())

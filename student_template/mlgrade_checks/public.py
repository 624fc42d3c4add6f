"""Running a question's public checks in the student's own interpreter."""

import traceback
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from .checks import question_file
from .checks.inspection import reach, stray_global
from .checks.judging import CaseResult, all_results, explain, first_failure, judge
from .checks.model import (
    RAISED,
    SHORT_TRY,
    TIMED_OUT,
    UNWRITTEN,
    CompiledCheck,
    CompiledQuestion,
    KnownMistake,
    Output,
)
from .checks.observing import observe_here, padded
from .checks.watchdog import Watchdog
from .checks.wording import not_defined, timed_out
from .hints.diagnose import diagnose
from .hints.lines.here import pointer_here
from .portability import as_if_offline, cautions
from .versions import differences

HOME = Path(__file__).absolute().parents[1]
QUESTIONS = Path(__file__).parent / "questions"


class CheckFailed(Exception):
    """A public check's feedback."""


class PublicChecks:
    """One question's checks. They run once, together, because a hint draws on all of them."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._messages: list[str] | None = None

    def require(self, position: int, namespace: dict[str, Any]) -> None:
        """Raise CheckFailed unless the answer in `namespace` passes the check at `position`."""
        __tracebackhide__ = True
        if self._messages is None:
            self._messages = feedback(self._name, namespace)
            for caution in cautions(namespace.get(self._name)):
                print(f"`{self._name}`: {caution}")
            for difference in differences():
                print(difference)
        if self._messages[position]:
            raise CheckFailed("\n" + self._messages[position])


def question_ids() -> tuple[str, ...]:
    return load(next(QUESTIONS.glob("*.dat")).stem)[0].siblings


def load(name: str) -> tuple[CompiledQuestion, list[KnownMistake]]:
    return question_file.load((QUESTIONS / f"{name}.dat").read_bytes())


def feedback(name: str, namespace: dict[str, Any], searches: bool = True) -> list[str]:
    """For each public check, why it fails, or "" if it passes. The first failure has the hints."""
    question, mistakes = load(name)
    try:
        checks = _results(question, namespace)
    except Exception as error:
        # The answer's own errors never get this far.
        fault = f"The check itself failed on your result ({error!r}). Please tell your instructor."
        return [fault] * len(question.checks)
    failures = [first_failure(results) for results in checks]
    messages = [explain(failure) if failure else "" for failure in failures]
    if not any(failures):
        return messages
    everything = all_results(checks)
    advice = []
    try:
        about_helpers = _hint_about_helpers(question, everything, namespace)
        hint = about_helpers or diagnose(everything, mistakes, stray_global(namespace.get(name)))
        advice += [f"Hint: {hint}"] if hint else []
        may_point = searches and question.point_to_line and not about_helpers
        if may_point and (pointer := pointer_here(question, checks, mistakes, namespace)):
            advice.append(f"{pointer.sentence}\n    {pointer.text}")
    except Exception as error:  # the check's own message matters more
        advice.append(f"The search for advice failed ({error!r}). Please tell your instructor.")
    first = next(position for position, message in enumerate(messages) if message)
    messages[first] = "\n\n".join([*advice, messages[first]])
    return messages


def shortfall(name: str, namespace: dict[str, Any]) -> str:
    """How the answer falls short, in a few words to follow its name; "" if it passes."""
    with suppress(Exception):  # of the check itself, which `feedback` explains
        if not (failure := first_failure(all_results(_results(load(name)[0], namespace)))):
            return ""
        if failure.output.kind == UNWRITTEN:
            return f"is not finished. {failure.fault}"
    return "fails its public checks."


def _hint_about_helpers(
    question: CompiledQuestion, results: list[CaseResult], namespace: dict[str, Any]
) -> str:
    used = reach(namespace.get(question.name)).names | set(question.uses)
    errors = " ".join(result.output.value for result in results if result.output.kind == RAISED)
    for name in (name for name in question.siblings if name in used - {question.id}):
        theirs = all_results(_results(load(name)[0], namespace))
        if first_failure(theirs):
            return f"This answer uses `{name}`, whose own checks fail. Mend that first."
        returned, expected = type(theirs[0].output.value), theirs[0].case.expected
        is_blamed = returned.__name__ in errors or "sequence" in errors
        if is_blamed and returned in (list, tuple) and isinstance(expected, np.ndarray):
            return f"Your `{name}` returns a {returned.__name__}. Does this code need an array?"
    return ""


def _results(question: CompiledQuestion, namespace: dict[str, Any]) -> list[list[CaseResult]]:
    is_variable = question.noun == "variable"
    defined = [name for name, value in namespace.items() if is_variable or callable(value)]
    if question.name not in defined and not question.file:
        reason = not_defined(question, defined) + " Run its cell, and give nothing else that name."
        return judge(question, [Output(UNWRITTEN, None, reason)] * len(question.cases))
    outputs: list[Output] = []
    for check in question.checks:
        has_hung = any(output.kind == TIMED_OUT for output in outputs)
        seconds = question.seconds * (SHORT_TRY if has_hung else 1)
        outputs += _observe(check, question.banned, seconds, namespace)
    return judge(question, outputs)


def _observe(
    check: CompiledCheck, banned: tuple[str, ...], seconds: float, namespace: dict[str, Any]
) -> list[Output]:
    outputs: list[Output] = []
    watchdog, observed = Watchdog(seconds), observe_here(namespace, [check.experiment], banned)
    try:
        with as_if_offline(), closing(observed), watchdog:
            for output in observed:
                outputs.append(output)
                watchdog.restart()
    except KeyboardInterrupt as interrupt:
        if not watchdog.has_fired:
            raise
        if len(outputs) < len(check.cases):
            outputs.append(timed_out(seconds, traceback.extract_tb(interrupt.__traceback__)))
    return padded(outputs, len(check.cases))

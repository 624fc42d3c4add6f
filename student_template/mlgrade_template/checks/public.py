"""Running a question's public checks in the student's own interpreter."""

import _thread
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from . import stored
from .calling import not_defined, padded, run_here, timed_out
from .diagnose import diagnose
from .inspection import reach, stray_global
from .judging import Trial, explain, first_failure, judge
from .model import UNWRITTEN, FrozenQuestion, KnownMistake, Outcome

QUESTIONS = Path(__file__).parent / "questions"


class CheckFailed(Exception):
    """A public check's feedback."""


class PublicChecks:
    """One question's checks. They run once, together, because a hint draws on all of them."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._messages: list[str] | None = None

    def require(self, position: int, namespace: dict[str, Any]) -> None:
        """Raise CheckFailed unless the function in `namespace` passes the check at `position`."""
        __tracebackhide__ = True
        if self._messages is None:
            self._messages = feedback(self._name, namespace)
        if self._messages[position]:
            raise CheckFailed("\n" + self._messages[position])


def load(name: str) -> tuple[FrozenQuestion, list[KnownMistake]]:
    return stored.load((QUESTIONS / f"{name}.dat").read_bytes())


def feedback(name: str, namespace: dict[str, Any]) -> list[str]:
    """For each public check, why it fails, or "" if it passes."""
    question, mistakes = load(name)
    checks = _trials(question, namespace)
    failures = [first_failure(trials) for trials in checks]
    messages = [explain(question, failure) if failure else "" for failure in failures]
    if not any(failures):
        return messages
    answer = namespace.get(name)
    if broken := _broken_helpers(question, namespace):
        hint = (
            f"This function uses {broken}, whose own checks fail. Mend that first: "
            "the grader charges you for it only once."
        )
    else:
        hint = diagnose([t for trials in checks for t in trials], mistakes, stray_global(answer))
    if hint:
        first = next(position for position, message in enumerate(messages) if message)
        messages[first] += f"\n\nHint: {hint}"
    return messages


def _broken_helpers(question: FrozenQuestion, namespace: dict[str, Any]) -> str:
    used = reach(namespace.get(question.id)).names
    for name in question.earlier:
        if name in used and any(map(first_failure, _trials(load(name)[0], namespace))):
            return f"`{name}`"
    return ""


def _trials(question: FrozenQuestion, namespace: dict[str, Any]) -> list[list[Trial]]:
    answer = namespace.get(question.id)
    if not callable(answer):
        functions = [name for name, value in namespace.items() if callable(value)]
        reason = not_defined(question, functions) + " Run its cell, and give no variable that name."
        return judge(question, [Outcome(UNWRITTEN, None, reason)] * len(question.cases))
    outcomes: list[Outcome] = []
    expired = threading.Event()
    try:
        with closing(run_here(question, answer)) as calls, _watchdog(question, outcomes, expired):
            for outcome in calls:
                outcomes.append(outcome)
    except KeyboardInterrupt as interrupt:
        if not expired.is_set():
            raise
        if len(outcomes) < len(question.cases):
            stack = traceback.extract_tb(interrupt.__traceback__)
            outcomes.append(timed_out(question.seconds, stack))
    return judge(question, padded(outcomes, question))


@contextmanager
def _watchdog(
    question: FrozenQuestion, outcomes: list[Outcome], expired: threading.Event
) -> Iterator[None]:
    """Interrupt a call that outlasts its limit. A thread, because Windows has no CPU timers."""
    finished = threading.Event()

    def watch() -> None:
        done, since = 0, time.process_time()
        while not finished.wait(0.1):
            if len(outcomes) > done:
                done, since = len(outcomes), time.process_time()
            elif time.process_time() - since > question.seconds:
                expired.set()
                _thread.interrupt_main()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()

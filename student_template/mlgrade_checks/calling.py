"""Calling an answer on one case, and describing what it did as plain data."""

import difflib
import functools
import random
import sys
import traceback
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import CodeType
from typing import Any

import numpy as np
import numpy.random.bit_generator

from .bans import BannedCall, Guard
from .inspection import is_students
from .model import (
    BANNED,
    CHANGED,
    NOT_PLAIN,
    NOT_RUN,
    RAISED,
    RETURNED,
    TIMED_OUT,
    UNWRITTEN,
    FrozenQuestion,
    Outcome,
)
from .plain import Code, NotPlain, TooLarge, decode, encode


def reseed(seed: int) -> None:
    """Fix what an answer gets from `np.random` and `random`."""
    np.random.seed(seed)
    random.seed(seed)


@contextmanager
def repeatable_randomness() -> Iterator[None]:
    """Silence warnings, and make generators that are made without a seed repeatable."""
    seed_generator = random.Random.seed

    def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
        seed_generator(generator, random.getrandbits(64) if a is None else a, version)

    with ExitStack() as undo, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        undo.callback(np.random.set_state, np.random.get_state())
        undo.callback(random.setstate, random.getstate())
        for owner, name, replacement in (
            (numpy.random.bit_generator, "randbits", random.getrandbits),
            (random.Random, "seed", seed),
            (random, "seed", functools.partial(seed, vars(random)["_inst"])),
        ):
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        yield


@functools.cache
def _compiled(source: str) -> CodeType:
    return compile(source, "<frozen argument>", "eval")


def call(guard: Guard, parameters: tuple[str, ...], arguments: bytes, limit: float) -> bytes:
    """The encoded Outcome of one call, which is all that the judge ever sees of it."""
    given = decode(arguments)
    live = [eval(_compiled(a.source), {"np": np}) if type(a) is Code else a for a in given]
    before = [_snapshot(argument) for argument in given]
    try:
        value = guard.call(live)
        outcome = Outcome(RETURNED, value)
    except (Exception, SystemExit, BannedCall) as error:
        outcome = _failure(error)
    if guard.used:
        detail = f"It calls {guard.used}, which this question bans: write the method yourself."
        outcome = Outcome(BANNED, None, detail)
    if outcome.kind == RETURNED:
        for name, argument, snapshot in zip(parameters, given, before, strict=False):
            if _snapshot(argument) != snapshot:
                outcome = Outcome(CHANGED, value, f"It changed its argument `{name}` in place.")
    try:
        return encode(list(outcome), limit)
    except TooLarge as error:
        detail = f"The result is far too large: {error}."
    except Exception as error:
        found = error if isinstance(error, NotPlain) else "an object that cannot be read"
        detail = f"The result is or holds {found}. Return numbers, text, arrays or containers."
    return encode([NOT_PLAIN, None, detail])


def run_here(question: FrozenQuestion, answer: Any) -> Generator[Outcome, None, None]:
    """The outcome of each of the question's cases, with `answer` called in this process."""
    with repeatable_randomness(), Guard(question.banned, answer) as guard:
        for position, check in enumerate(question.checks):
            reseed(position)
            for case in check.cases:
                reply = call(guard, question.parameters, case.arguments, case.limit)
                yield Outcome(*decode(reply))


def _snapshot(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.shape, argument.tobytes()
    if isinstance(argument, list | tuple | dict | set):
        try:
            return encode(argument)
        except NotPlain:
            return False
    return None


def timed_out(seconds: float, frames: traceback.StackSummary) -> Outcome:
    """The outcome of a call that was stopped at `frames`."""
    lines = [f"It was stopped at the limit of {seconds:g} s of CPU time for one call."]
    if stopped_at := places(frames):
        lines += ["It was running:", *stopped_at]
    return Outcome(TIMED_OUT, None, "\n".join([*lines, "Look for a loop that never ends."]))


def padded(outcomes: list[Outcome], question: FrozenQuestion) -> list[Outcome]:
    """`outcomes`, with one for each case that was never reached."""
    skipped = Outcome(NOT_RUN, None, "Not run, because an earlier call did not finish.")
    return outcomes + [skipped] * (len(question.cases) - len(outcomes))


def _failure(error: BaseException) -> Outcome:
    last_line = describe_error(error)
    frames = traceback.extract_tb(error.__traceback__)
    if isinstance(error, NotImplementedError) and is_students(frames[-1].filename):
        return Outcome(
            UNWRITTEN,
            None,
            f"`{frames[-1].name}` still raises NotImplementedError. Replace that line.",
        )
    lines = ["It raised an error:", *places(frames), last_line]
    if isinstance(error, RecursionError):
        lines.append(f"The recursion is endless, or past the limit of {sys.getrecursionlimit()}.")
    return Outcome(RAISED, last_line, "\n".join(lines))


def describe_error(error: BaseException) -> str:
    """The last line of a traceback, at a bounded length."""
    if isinstance(error, SystemExit):
        return "SystemExit: the code called exit()"
    name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    try:
        return f"{name}: {str(error).strip()[:500]}".rstrip(": ")
    except Exception:
        return name


def places(frames: traceback.StackSummary) -> list[str]:
    """The innermost few of the student's own lines in a stack."""
    lines = []
    for frame in frames:
        if is_students(frame.filename):
            # A Jupyter kernel names each cell by a temporary file, which means nothing to a reader.
            place = "" if "ipykernel_" in frame.filename else f"{frame.filename}, "
            source = f"\n      {frame.line[:200]}" if frame.line else ""
            lines.append(f"  {place}line {frame.lineno}, in {frame.name}{source}")
    return list(dict.fromkeys(lines))[-4:]


def not_defined(question: FrozenQuestion, functions: Iterable[str]) -> str:
    """Say that the answer is missing, and whether one of `functions` has nearly its name."""
    names = {name.lower(): name for name in functions if name not in question.siblings}
    near = difflib.get_close_matches(question.id.lower(), names, n=1, cutoff=0.8)
    suggestion = f" You define `{names[near[0]]}`: did you misspell it?" if near else ""
    return f"There is no function called `{question.id}`.{suggestion}"

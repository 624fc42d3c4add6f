"""The judge's side of the talk with one student process. Every reply is untrusted bytes."""

import pickle
import select
import signal
import socket
import time
import traceback
from collections.abc import Mapping, Sequence
from typing import Any

import psutil

from mlgrade.errors import GraderFault
from mlgrade.read.statements import Statement
from mlgrade.run.channel import READY, Channel
from mlgrade.run.limits import MEMORY_MB, STATEMENT_SECONDS, SUBMISSION_SECONDS
from mlgrade.run.messages import Ask, Inspect, Load, Request
from mlgrade.run.meter import Meter
from mlgrade.run.sandbox import Sandbox
from mlgrade_checks import model
from mlgrade_checks.model import CRASHED, TIMED_OUT, FrozenQuestion, Outcome
from mlgrade_checks.plain import NotPlain, decode
from mlgrade_checks.wording import timed_out

TICK_SECONDS = 0.1
SEND_SECONDS = 20
# The process reports its own timeout, with the line it was on; the judge steps in this much later.
GRACE_SECONDS = 1
MAX_NOTE_BYTES = 200_000
MAX_DETAIL_CHARACTERS = 3000

_REPORTABLE = (
    model.RETURNED,
    model.CHANGED,
    model.RAISED,
    model.UNWRITTEN,
    model.BANNED,
    model.NOT_PLAIN,
    TIMED_OUT,
)
_JUNK = Outcome(CRASHED, None, "It wrote to the grader's connection, which spoiled the reply.")


class Stopped(Exception):
    """The process has ended, for the reason in `outcome`."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Session:
    """One confined process. `deadline` is the wall-clock backstop, in monotonic seconds."""

    def __init__(self, sandbox: Sandbox, deadline: float, stand_ins: socket.socket | None) -> None:
        self.deadline = deadline
        self.is_open = True
        self.is_used = False
        self.running: Statement | None = None
        self._sandbox = sandbox
        self._sources: Mapping[str, str] = {}
        self._started = time.monotonic()
        self._meter: Meter | None = None
        ours, theirs = socket.socketpair()
        with theirs:
            self._pid = sandbox.fork([theirs, stand_ins] if stand_ins else [theirs])
        ours.settimeout(SEND_SECONDS)
        self._channel = Channel(ours)
        self._incoming = select.poll()
        self._incoming.register(ours, select.POLLIN)

    def close(self) -> int | None:
        if not self.is_open:
            return None
        self.is_open = False
        code = self._sandbox.end()
        self._channel.close()
        return code

    def load(self, request: Load, numbered: Sequence[Statement]) -> dict[Statement, str]:
        """Run the program. Returns the statements that failed. If Stopped, see `running`."""
        self._sources = request.sources
        try:
            self._channel.receive(len(READY))
        except (EOFError, OSError) as error:
            raise GraderFault("A process for the student's code could not be set up.") from error
        self._send(request)
        while True:
            match self._receive(MAX_NOTE_BYTES, STATEMENT_SECONDS):
                case int(number) if 0 <= number < len(numbered):
                    self.running = numbered[number]
                case dict(problems):
                    found = ((step, problems.get(n)) for n, step in enumerate(numbered))
                    return {step: why[:600] for step, why in found if isinstance(why, str)}
                case [model.TIMED_OUT, *_]:
                    raise self._stop(timed_out(STATEMENT_SECONDS, traceback.StackSummary()))
                case _:
                    raise self._stop(_JUNK)

    def stray_global(self, question: FrozenQuestion) -> str:
        self._send(Inspect(question.id))
        name = self._receive(MAX_NOTE_BYTES, question.seconds)
        return name[:60] if isinstance(name, str) else ""

    def ask(self, question: FrozenQuestion, hidden: bool, outcomes: list[Outcome]) -> None:
        """Append the outcome of each public case, or of each hidden one, until Stopped."""
        self.is_used = True
        checks = [check for check in question.checks if check.hidden == hidden]
        self._send(Ask([check.experiment for check in checks], question.banned, question.seconds))
        for case in (case for check in checks for case in check.cases):
            reply = self._receive(case.inputs.result_limit, question.seconds)
            outcomes.append(self._outcome(reply, question.seconds))

    def _outcome(self, reply: Any, seconds: float) -> Outcome:
        match reply:
            case [str(kind), value, str(detail)] if kind in _REPORTABLE:
                if kind == TIMED_OUT:
                    raise self._stop(timed_out(seconds, self._frames(value)))
                if (
                    kind == model.RAISED
                    and isinstance(value, str)
                    and value.startswith("MemoryError")
                ):
                    detail += f"\nThe limit is {MEMORY_MB} MB of memory."
                return Outcome(kind, value, detail[:MAX_DETAIL_CHARACTERS])
        raise self._stop(_JUNK)

    def _frames(self, places: Any) -> traceback.StackSummary:
        """Rebuilt from the upload's text, so that a timeout cannot carry hidden inputs out."""
        frames = []
        for place in places if isinstance(places, list) else ():
            match place:
                case (str(file), int(line), str(name)) if name in self._sources.get(file, ""):
                    lines = self._sources.get(file, "").split("\n")
                    if 0 < line <= len(lines):
                        frames.append((file, line, name[:60], lines[line - 1].strip()))
        return traceback.StackSummary.from_list(frames)

    def _send(self, request: Request) -> None:
        try:
            self._channel.send(pickle.dumps(request))
        except OSError:
            raise self._crashed() from None

    def _receive(self, limit: int, seconds: float) -> Any:
        try:
            looks, next_look = 0, time.monotonic() + TICK_SECONDS
            while (message := self._channel.take(limit)) is None:
                if self._incoming.poll(1000 * TICK_SECONDS):
                    self._channel.fill()
                # Most calls return within a tick, and are never metered.
                if time.monotonic() >= next_look:
                    self._enforce_limits(seconds, is_first_look=not looks)
                    looks, next_look = looks + 1, time.monotonic() + TICK_SECONDS
            if time.monotonic() > self.deadline:
                self._enforce_limits(seconds, is_first_look=True)
            return decode(message)
        except NotPlain:
            raise self._stop(_JUNK) from None
        except (EOFError, OSError, psutil.Error):
            raise self._crashed() from None

    def _enforce_limits(self, seconds: float, is_first_look: bool) -> None:
        meter = self._meter = self._meter or Meter(self._pid, self._started)
        if is_first_look:
            meter.restart()
        meter.read()
        if meter.busy + meter.asleep > seconds + GRACE_SECONDS:
            if meter.asleep <= meter.busy:
                raise self._stop(timed_out(seconds, traceback.StackSummary()))
            detail = f"It was stopped at the limit of {seconds:g} s for one call, mostly asleep."
            raise self._stop(Outcome(TIMED_OUT, None, detail))
        if time.monotonic() > self.deadline:
            if meter.is_starved:
                self.close()
                raise GraderFault("The machine was too busy to run this submission in time.")
            detail = f"It used up its share of the {SUBMISSION_SECONDS} s limit for a submission."
            raise self._stop(Outcome(TIMED_OUT, None, detail))

    def _stop(self, outcome: Outcome) -> Stopped:
        self.close()
        return Stopped(outcome)

    def _crashed(self) -> Stopped:
        code = self.close()
        if code is None:
            raise GraderFault("The worker was stopped from outside.")
        how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return Stopped(Outcome(CRASHED, None, f"The Python interpreter crashed or quit ({how})."))

"""One confined process, held to its limits. Every reply from it is untrusted bytes."""

import pickle
import select
import signal
import socket
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import psutil

from mlgrade.errors import GraderFault
from mlgrade.run.channel import READY, Channel
from mlgrade.run.limits import SCRATCH_FILES, SCRATCH_MB
from mlgrade.run.messages import Load, Request
from mlgrade.run.meter import Clock, Meter, is_short_of_room, share_of_quota
from mlgrade.run.pipes import Ends
from mlgrade.run.sandbox import Sandbox
from mlgrade_checks.model import CRASHED, TIMED_OUT, Outcome
from mlgrade_checks.plain import NotPlain, decode
from mlgrade_checks.wording import timed_out

TICK_SECONDS = 0.1
SEND_SECONDS = 60
# No disk takes the rest of the quota in this time, once a process has used so little of it.
QUOTA_SECONDS, LITTLE_OF_THE_QUOTA = 0.03, 0.05
# The process reports its own timeout, with the line it was on; the judge steps in this much later.
GRACE_SECONDS = 1

JUNK = Outcome(CRASHED, None, "It wrote to the grader's connection, which spoiled the reply.")


class Stopped(Exception):
    """The process has ended, for the reason in `outcome`."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Connection:
    def __init__(self, sandbox: Sandbox, clock: Clock, stand_ins: Ends | None) -> None:
        self.is_open = True
        self._sandbox = sandbox
        self._limits = sandbox.settings.limits
        self._clock = clock
        self._meter: Meter | None = None
        self._within_quota_until = time.monotonic() + QUOTA_SECONDS
        self._given: Mapping[str, bytes] = {}
        ours, theirs = socket.socketpair()
        with theirs:
            self._pid = sandbox.fork([theirs.fileno(), *(stand_ins or ())])
        ours.settimeout(SEND_SECONDS)
        self._channel = Channel(ours)
        self._incoming = select.poll()
        self._incoming.register(ours, select.POLLIN)

    def start(self, load: Load) -> None:
        """None of the student's code runs before this returns, so any failure is ours."""
        self._given = load.files
        try:
            self._channel.send(pickle.dumps(load))
            reply = self._channel.receive(1000)
        except (EOFError, OSError) as error:
            raise GraderFault("A process for the student's code could not be set up.") from error
        if reply != READY:
            raise GraderFault(f"The files could not be put in {self._disk}: {reply.decode()}.")

    def close(self) -> int | None:
        if not self.is_open:
            return None
        self.is_open = False
        code, seconds = self._sandbox.end()
        self._clock.used += seconds + (self._meter.all_asleep if self._meter else 0)
        self._channel.close()
        return code

    def stop(self, outcome: Outcome) -> Stopped:
        self.close()
        return Stopped(outcome)

    def send(self, request: Request) -> None:
        try:
            self._channel.send(pickle.dumps(request))
        except OSError:
            raise self._crashed() from None

    def receive(self, limit: int, seconds: float) -> Any:
        try:
            looks, next_look = 0, time.monotonic() + TICK_SECONDS
            while (message := self._channel.take(limit)) is None:
                if self._incoming.poll(1000 * TICK_SECONDS):
                    self._channel.fill()
                # Most calls return within a tick, and are never metered.
                if time.monotonic() >= next_look:
                    self._enforce_limits(seconds, is_first_look=not looks)
                    looks, next_look = looks + 1, time.monotonic() + TICK_SECONDS
            self._enforce_deadline()
            return decode(message)
        except NotPlain:
            raise self.stop(JUNK) from None
        except (EOFError, OSError, psutil.Error):
            raise self._crashed() from None

    def enforce_quota(self) -> None:
        if (now := time.monotonic()) < self._within_quota_until:
            return
        given = sum(map(len, self._given.values())), len(self._given)
        share = share_of_quota(self._sandbox.scratch, self._pid, *given)
        if share < LITTLE_OF_THE_QUOTA:
            self._within_quota_until = now + QUOTA_SECONDS
        elif share > 1:
            limit = f"the limit of {SCRATCH_MB} MB or {SCRATCH_FILES:,} files"
            raise self.stop(Outcome(CRASHED, None, f"It wrote more than {limit}."))

    def rule_out_a_full_disk(self, error: str) -> None:
        """Libraries word it in many ways, and anyone can raise one, so the disk is asked."""
        if "OSError" in error and is_short_of_room(self._sandbox.scratch):
            raise GraderFault(f"The disk that holds {self._disk} is full.")

    @property
    def _disk(self) -> str:
        return self._sandbox.scratch.rpartition("/")[0]

    def _enforce_limits(self, seconds: float, is_first_look: bool) -> None:
        meter = self._meter = self._meter or Meter(self._pid)
        if is_first_look:
            meter.restart()
        meter.read()
        if meter.busy + meter.asleep > seconds + GRACE_SECONDS:
            if meter.asleep <= meter.busy:
                raise self.stop(timed_out(seconds, traceback.StackSummary()))
            detail = f"It was stopped at the limit of {seconds:g} s for one call, mostly asleep."
            raise self.stop(Outcome(TIMED_OUT, None, detail))
        if meter.memory_mb > 1.5 * self._limits.memory_mb:
            detail = f"It used more than the limit of {self._limits.memory_mb} MB of memory."
            raise self.stop(Outcome(CRASHED, None, detail))
        self.enforce_quota()
        self._enforce_deadline()

    def _enforce_deadline(self) -> None:
        if not self._clock.has_run_out:
            return
        self.close()
        if self._clock.was_starved:
            raise GraderFault("The machine was too busy to run this submission in time.")
        limit = f"the {self._limits.submission_seconds:g} s limit for a submission"
        raise Stopped(Outcome(TIMED_OUT, None, f"It used up its share of {limit}."))

    def _crashed(self) -> Stopped:
        has_died = self._has_died()
        code = self.close()
        if code is None:
            raise GraderFault("The worker was stopped from outside.")
        if not has_died:
            return Stopped(JUNK)
        if code == -signal.SIGKILL:
            raise GraderFault("The student's process was killed from outside. Is memory short?")
        # An exit code is of the student's choosing, so it could spell out a hidden input.
        how = f" ({signal.strsignal(-code)})" if code < 0 else ""
        return Stopped(Outcome(CRASHED, None, f"The Python interpreter crashed or quit{how}."))

    def _has_died(self) -> bool:
        """Asked before we kill it ourselves. Its socket closes a moment before it is seen dead."""
        with suppress(psutil.Error):
            for _ in range(200):
                if psutil.Process(self._pid).status() == psutil.STATUS_ZOMBIE:
                    return True
                time.sleep(0.01)
            return False
        return True

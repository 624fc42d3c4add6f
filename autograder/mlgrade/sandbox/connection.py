"""One run's processes, held to their limits. Every reply from them is untrusted bytes."""

import os
import pickle
import select
import signal
import socket
import time
import traceback
from contextlib import suppress
from typing import Any

import psutil

from mlgrade.downloads.replies import NotKept, Reply
from mlgrade.downloads.seams import BLOCK_BYTES
from mlgrade.errors import GraderFault
from mlgrade.sandbox.channel import Channel
from mlgrade.sandbox.confine.commons import owned_by
from mlgrade.sandbox.limits import PROCESSES
from mlgrade.sandbox.messages import Load, Request, Started
from mlgrade.sandbox.meter import Clock, Meter, Peaks
from mlgrade.sandbox.quota import deleted_but_held, is_short_of_room, written_in
from mlgrade.sandbox.sandbox import Sandbox
from mlgrade_checks.checks.model import CRASHED, TIMED_OUT, Output
from mlgrade_checks.checks.wording import timed_out
from mlgrade_checks.values.plain import MAX_HEADER_BYTES, NotPlain, decode, header_size

TICK_SECONDS = 0.1
SEND_SECONDS = 60
# No disk takes the rest of the quota in this time, once a process has used so little of it.
QUOTA_SECONDS, LITTLE_OF_IT = 0.03, 0.05
# The process reports its own timeout, with the line it was on; the judge steps in this much later.
GRACE_SECONDS = 1

JUNK = Output(CRASHED, None, "It wrote to the grader's connection, which spoiled the reply.")


class Stopped(Exception):
    """The process has ended, for the reason in `output`."""

    def __init__(self, output: Output) -> None:
        self.output = output


class OverQuota(Stopped):
    """Files are counted only now and then, so an earlier case may have been to blame too."""


class Connection:
    """It raises the `peaks` to what it sees in use."""

    def __init__(self, sandbox: Sandbox, clock: Clock, peaks: Peaks) -> None:
        self.is_open = True
        self._sandbox = sandbox
        self._limits = sandbox.settings.limits
        self._clock = clock
        self._peaks = peaks
        self._meter: Meter | None = None
        self._within_quota_until = time.monotonic() + QUOTA_SECONDS
        self._held_in_memory_mb = self._next_count = 0.0
        ours, theirs = socket.socketpair()
        with theirs:
            sandbox.fork(theirs.fileno())
        self._worker = sandbox.greeting()
        ours.settimeout(SEND_SECONDS)
        self._channel = Channel(ours)
        self._incoming = select.poll()
        self._incoming.register(ours, select.POLLIN)

    def start(self, load: Load) -> None:
        """None of the student's code runs before this returns, so any failure is ours."""
        failure = f"A process for the student's code could not be set up in {self._disk}"
        try:
            with suppress(BrokenPipeError):  # it has already said why
                self._channel.send(pickle.dumps(load))
            reply = decode(self._channel.receive(10_000))
        except (EOFError, OSError) as error:
            raise GraderFault(f"{failure}.") from error
        if isinstance(reply, str):
            raise GraderFault(f"{failure}: {reply}.")
        self._started = Started(*reply)

    @property
    def has_children(self) -> bool:
        """Whether there were any when it was last metered."""
        return bool(self._meter and len(self._meter.processes) > 1)

    def close(self) -> int | None:
        if not self.is_open:
            return None
        self.is_open = False
        code, seconds = self._sandbox.end()
        self._clock.used += seconds + (self._meter.all_asleep if self._meter else 0)
        self._channel.close()
        return code

    def stop(self, output: Output) -> Stopped:
        self.close()
        return Stopped(output)

    def send(self, request: Request) -> None:
        try:
            self._channel.send(pickle.dumps(request))
        except OSError:
            raise self._crashed() from None

    def send_download(self, reply: Reply | NotKept | None) -> None:
        try:
            self._channel.send(pickle.dumps(reply[:2] if isinstance(reply, Reply) else reply))
            if isinstance(reply, Reply):
                with reply.body:
                    while block := reply.body.read(BLOCK_BYTES):
                        self._channel.send(block)
                self._channel.send(b"")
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
            if header_size(message) > MAX_HEADER_BYTES:
                raise self.stop(JUNK)
            return decode(message)
        except NotPlain:
            raise self.stop(JUNK) from None
        except (EOFError, OSError, psutil.Error):
            raise self._crashed() from None

    def enforce_quota(self, is_overdue: bool = False) -> None:
        """Unless it is surely kept, or was looked at only just now and is not yet overdue."""
        now = time.monotonic()
        if now < self._within_quota_until or (now < self._next_count and not is_overdue):
            return
        before = time.thread_time()
        limits, (first, given_bytes, given_files) = self._limits, self._started
        places = [os.path.dirname(self._worker.work)]
        if self._worker.commons:
            with suppress(psutil.NoSuchProcess):
                places += owned_by(psutil.Process(first).uids().real, self._worker.commons)
        # Each file that it was given may have a folder of its own.
        most_names = limits.files + 2 * given_files
        written = written_in(places, most_names)
        on_disk, in_memory = deleted_but_held(
            self._meter.processes if self._meter else [first], first
        )
        self._held_in_memory_mb = in_memory / 2**20
        megabytes = (written.size + on_disk - given_bytes) / 2**20
        share = max(megabytes / limits.disk_mb, written.names / most_names)
        if share > 1:
            limit = f"the limit of {limits.disk_mb:,} MB or {limits.files:,} files"
            self.close()
            raise OverQuota(Output(CRASHED, None, f"It wrote more than {limit}."))
        self._peaks.disk_mb = max(self._peaks.disk_mb, share * limits.disk_mb)
        # Thousands of files take long to count.
        self._next_count = now + 4 * (time.thread_time() - before)
        self._within_quota_until = now + QUOTA_SECONDS * (share < LITTLE_OF_IT)

    def rule_out_a_full_disk(self, error: str) -> None:
        """Libraries word it in many ways, and anyone can raise one, so the disk is asked."""
        if "OSError" in error and is_short_of_room(self._disk):
            raise GraderFault(f"The disk that holds {self._disk} is full.")

    @property
    def _disk(self) -> str:
        return os.path.dirname(self._worker.folder)

    def _enforce_limits(self, seconds: float, is_first_look: bool) -> None:
        meter = self._meter = self._meter or Meter(self._started.id, self._worker.id)
        meter.find_processes(at_most=PROCESSES + 1)
        if len(meter.processes) > PROCESSES:
            detail = f"It started more than the limit of {PROCESSES} processes."
            raise self.stop(Output(CRASHED, None, detail))
        if is_first_look:
            meter.restart()
        meter.read()
        if meter.busy + meter.asleep > seconds + GRACE_SECONDS:
            if meter.asleep <= meter.busy:
                raise self.stop(timed_out(seconds, traceback.StackSummary()))
            detail = f"It was stopped at the limit of {seconds:g} s for one call, mostly asleep."
            raise self.stop(Output(TIMED_OUT, None, detail))
        self.enforce_quota()
        limit, peaks = self._limits.memory_mb, self._peaks
        memory = max(meter.memory_mb(), self._held_in_memory_mb)
        if memory > 1.5 * limit:
            detail = f"It used more than the limit of {limit:,} MB of memory."
            raise self.stop(Output(CRASHED, None, detail))
        peaks.memory_mb = max(peaks.memory_mb, memory)
        peaks.seconds = max(peaks.seconds, meter.busy + meter.asleep)
        if self._is_dead() and not self._incoming.poll(0):  # a child may hold its socket open
            raise self._crashed()
        self._enforce_deadline()

    def _enforce_deadline(self) -> None:
        if not self._clock.has_run_out:
            return
        self.close()
        if self._clock.was_starved:
            raise GraderFault("The machine was too busy to run this submission in time.")
        limit = f"the {self._limits.submission_seconds:g} s limit for a submission"
        raise Stopped(Output(TIMED_OUT, None, f"It used up its share of {limit}."))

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
        return Stopped(Output(CRASHED, None, f"The Python interpreter crashed or quit{how}."))

    def _has_died(self) -> bool:
        """Asked before we kill it ourselves. Its socket closes a moment before it is seen dead."""
        for _ in range(200):
            if self._is_dead():
                return True
            time.sleep(0.01)
        return False

    def _is_dead(self) -> bool:
        try:
            return psutil.Process(self._started.id).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

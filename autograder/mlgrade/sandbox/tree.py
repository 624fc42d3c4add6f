"""A run's processes: all that descend from its worker, which adopts those that detach."""

import os
import signal
import sys
from contextlib import suppress
from typing import NamedTuple

from mlgrade.sandbox.confine import namespaces


class Ended(NamedTuple):
    """`code` is the first process's, and `seconds` the CPU time of them all."""

    code: int
    seconds: float


def end_all(first: int) -> Ended:
    """In the worker. None is left when this returns."""
    if namespaces.are_own():
        os.kill(-1, signal.SIGKILL)  # everything else in the namespace, in one step
    else:
        os.kill(first, signal.SIGKILL)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(first, signal.SIGKILL)
    _, status, usage = os.wait4(first, 0)
    seconds = usage.ru_utime + usage.ru_stime
    with suppress(ChildProcessError):
        if sys.platform == "linux" and not namespaces.are_own():
            _kill_the_adopted()
        while True:
            usage = os.wait4(-1, 0)[2]
            seconds += usage.ru_utime + usage.ru_stime
    return Ended(os.waitstatus_to_exitcode(status), seconds)


def _kill_the_adopted() -> None:
    """None is reaped meanwhile, so each keeps its place in the limit, and no bomb can refill it."""
    os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)  # raises if there is none
    import psutil

    killed: set[int] = set()
    while found := {child.pid for child in psutil.Process().children()} - killed:
        for pid in found:
            os.kill(pid, signal.SIGKILL)
        for pid in found:
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        killed |= found

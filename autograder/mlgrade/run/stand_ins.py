"""The reference standing in for earlier questions.

The student chooses the arguments, so it runs in a process of its own, with limits, and never in the
judge or in the student's process.
"""

import inspect
import os
import signal
import socket
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mlgrade.run.channel import Channel
from mlgrade.run.limits import SUBMISSION_SECONDS, limit_resources
from mlgrade.run.peer import Peer
from mlgrade_checks.randomness import reseed


@contextmanager
def standing_in(functions: Mapping[str, Callable[..., Any]]) -> Iterator[socket.socket]:
    """A socket on which `functions`, and nothing else, can be called."""
    ours, theirs = socket.socketpair()
    with warnings.catch_warnings():
        # The child only computes, so the parent's other threads cannot block it.
        warnings.simplefilter("ignore")
        pid = os.fork()
        if pid == 0:
            try:
                os.dup2(ours.fileno(), 0)
                os.closerange(1, 4096)
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(SUBMISSION_SECONDS)
                limit_resources()
                reseed(0)
                lenient = {name: _ignoring_extras(one) for name, one in functions.items()}
                Peer(Channel(socket.socket(fileno=0)), lenient).serve()
            finally:
                os._exit(0)
    ours.close()
    try:
        with theirs:
            yield theirs
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def _ignoring_extras(function: Callable[..., Any]) -> Callable[..., Any]:
    """A student's version may have parameters of its own at the end, such as `verbose`."""
    parameters = inspect.signature(function).parameters
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values()):
        return function
    return lambda *args, **kwargs: function(
        *args[: len(parameters)], **{name: kwargs[name] for name in kwargs.keys() & parameters}
    )

"""Inside the student's process: computing the values that the judge asks for.

Nothing here is trusted once the student's code has been loaded.
"""

import functools
import inspect
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from mlgrade.run.channel import READY, Channel
from mlgrade.run.limits import STATEMENT_SECONDS
from mlgrade.run.loading import Loader, prepare_builtins
from mlgrade.run.messages import Ask, Load
from mlgrade.run.peer import Peer
from mlgrade_checks.bans import redirect
from mlgrade_checks.inspection import reach, stray_global
from mlgrade_checks.model import TIMED_OUT, Experiment, Inputs, Probe
from mlgrade_checks.observing import observe
from mlgrade_checks.ownership import is_own_code
from mlgrade_checks.plain import encode
from mlgrade_checks.randomness import reseed


def warm_up(banned: Sequence[str]) -> None:
    """Do once, before forking, what every fork would otherwise do for itself."""
    prepare_builtins()
    np.unique(np.linalg.solve(np.eye(2), np.ones(2)))
    probe = Probe("def probe(student, x): return x", "", (), ("x",))
    inputs = Inputs(encode((np.ones(2),)), (), 1000)
    list(observe({}, [Experiment(probe, 0, [inputs])], tuple(banned)))


def answer(scratch: str, judge: Channel, stand_ins: Channel | None = None) -> None:
    judge.send(READY)
    program: Load = pickle.loads(judge.receive())
    signal.signal(signal.SIGPROF, functools.partial(_report_timeout, judge))

    def announce(step: int) -> None:
        judge.send(encode(step))
        signal.setitimer(signal.ITIMER_PROF, STATEMENT_SECONDS)

    reseed(0)
    loader = Loader(scratch, program)
    namespace = loader.load(announce)
    signal.setitimer(signal.ITIMER_PROF, 0)
    if stand_ins:
        _replace(program.replaced, namespace, Peer(stand_ins, {}))
    judge.send(encode(loader.problems))
    while True:
        request = pickle.loads(judge.receive())
        if isinstance(request, Ask):
            _answer_checks(judge, request, namespace)
        else:
            judge.send(encode(stray_global(namespace.get(request.name))))


def _answer_checks(judge: Channel, ask: Ask, namespace: dict[str, Any]) -> None:
    signal.setitimer(signal.ITIMER_PROF, ask.seconds)
    for reply in observe(namespace, ask.experiments, ask.banned):
        judge.send(reply)
        signal.setitimer(signal.ITIMER_PROF, ask.seconds)
    signal.setitimer(signal.ITIMER_PROF, 0)


def _report_timeout(judge: Channel, number: int, frame: FrameType | None) -> None:
    # Leaving from here, not raising, gets past a loop that catches everything.
    try:
        sys.setprofile(None)
        stack = [(f.f_code, line) for f, line in traceback.walk_stack(frame)][:50]
        places = [(code.co_filename, line, code.co_name) for code, line in reversed(stack)]
        judge.send(encode([TIMED_OUT, places, ""]))
    finally:
        os._exit(0)


def _replace(names: Sequence[str], main: dict[str, Any], reference: Peer) -> None:
    """Make every way of calling these functions call the reference instead."""
    homes = {id(main): main}
    for value in list(main.values()):
        homes.update({id(f.__globals__): f.__globals__ for f in reach(value).functions})
    for name in names:
        for home in homes.values():
            own: Any = home.get(name)
            stand_in = _by_position(own, functools.partial(reference.call, name))
            is_plain = isinstance(own, FunctionType) and not own.__closure__
            if is_plain and is_own_code(own.__code__.co_filename):
                redirect(own, stand_in, ExitStack())
            else:
                home[name] = stand_in


def _by_position(own: Any, stand_in: Callable[..., Any]) -> Callable[..., Any]:
    """`stand_in`, taking the keywords and defaults of the student's own signature."""
    try:
        signature = inspect.signature(own)
    except (TypeError, ValueError):
        return stand_in

    def call_by_position(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return stand_in(*bound.args, **bound.kwargs)

    return call_by_position

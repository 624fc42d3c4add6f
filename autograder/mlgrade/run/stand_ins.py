"""The reference standing in for other questions' answers.

The student chooses the arguments, so it runs in a process of its own, with limits, and never in the
judge or in the student's process.
"""

import functools
import inspect
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from typing import Any

from mlgrade.author.answers import answers_at
from mlgrade.author.data import data_folder
from mlgrade.author.model import Assignment
from mlgrade.author.question import Question
from mlgrade.run.limits import Limits, limit_resources
from mlgrade.run.messages import StandIn
from mlgrade.run.peer import Peer
from mlgrade.run.pipes import Ends
from mlgrade_checks.observing import snapshot
from mlgrade_checks.plain import NotPlain, encode
from mlgrade_checks.randomness import reseed


def stand_ins_for(assignment: Assignment, names: Sequence[str]) -> list[StandIn]:
    """`names` are those of the answers to replace, or for one method of a class `Class.method`."""
    found = []
    for id in dict.fromkeys(name.partition(".")[0] for name in names):
        question = assignment.standing_in(id)
        methods = ("__init__", *question.methods) if question.methods else ()
        replaced = tuple(one for one in methods if id in names or f"{id}.{one}" in names)
        static = tuple(
            name
            for name, member in (vars(question.reference).items() if methods else ())
            if isinstance(member, staticmethod) and f"{id}.{name}" in names
        )
        found.append(StandIn(id, question.name, question.noun, methods, replaced, static))
    return found


@contextmanager
def standing_in(
    assignment: Assignment, stand_ins: Sequence[StandIn], limits: Limits
) -> Iterator[Ends]:
    """Pipes on which these, and nothing else, can be called."""
    with data_folder(assignment) as folder, ExitStack() as undo:
        calls, replies = os.pipe(), os.pipe()
        ours, theirs = Ends(calls[0], replies[1]), Ends(replies[0], calls[1])
        for end in theirs:
            undo.callback(os.close, end)
        try:
            with warnings.catch_warnings():
                # The child only computes, so the parent's other threads cannot block it.
                warnings.simplefilter("ignore")
                pid = os.fork()
            if pid == 0:
                try:
                    _detach(ours, folder, limits)
                    with assignment.tree.imported():
                        _reference(ours, assignment, stand_ins).serve()
                finally:
                    os._exit(0)
        finally:
            for end in ours:
                os.close(end)
        undo.callback(os.waitpid, pid, 0)
        undo.callback(os.kill, pid, signal.SIGKILL)
        yield theirs


def _detach(kept: Ends, folder: str, limits: Limits) -> None:
    for before, after in pairwise([-1, *sorted(kept), 4096]):
        os.closerange(before + 1, after)
    for _ in range(3):
        os.open(os.devnull, os.O_RDWR)  # as the standard streams
    os.chdir(folder)
    sys.path.insert(0, folder)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(int(limits.submission_seconds) + 1)
    limit_resources(limits)
    reseed(0)


def _reference(ends: Ends, assignment: Assignment, stand_ins: Sequence[StandIn]) -> Peer:
    functions: dict[str, Callable[..., Any]] = {}
    classes: list[Any] = []
    for stand_in in stand_ins:
        question = assignment.standing_in(stand_in.id)
        functions[question.id] = (
            functools.cache(functools.partial(_value, assignment, question))
            if stand_in.noun == "variable"
            else _ignoring_extras(question.reference)
        )
        classes += [question.reference] if stand_in.methods else []
        for method in question.methods:
            functions[f"{question.id}.{method}"] = functools.partial(
                _on_twin, getattr(question.reference, method), method in stand_in.replaced
            )
        for method in stand_in.static:
            functions[f"{question.id}.{method}"] = getattr(question.reference, method)
        if stand_in.methods and stand_in.methods == stand_in.replaced:
            functions[f"{question.id} state"] = functools.partial(_update_twin, question.methods)
    reporting = {name: functools.partial(_with_changes, one) for name, one in functions.items()}
    return Peer(ends, reporting, tuple(classes))


def _value(assignment: Assignment, question: Question) -> Any:
    with answers_at(assignment, question, ()) as answers:
        return answers[question.name]


def _on_twin(method: Any, is_replaced: bool, twin: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A method that is being marked is only followed: its result would be the answer."""
    before = {name: encode(value) for name, value in _attributes(twin).items() if is_replaced}
    result = _ignoring_extras(method)(twin, *args, **kwargs)
    if not is_replaced:
        return None, {}
    after = _attributes(twin).items()
    return result, {name: value for name, value in after if encode(value) != before.get(name)}


def _attributes(twin: Any) -> dict[str, Any]:
    attributes = {}
    for name, value in vars(twin).items():
        with suppress(NotPlain):
            encode(value)
            attributes[name] = value
    return attributes


def _update_twin(methods: Sequence[str], twin: Any, state: dict[str, Any]) -> dict[str, Any]:
    """Take on the attributes that the student's code has set, and a subclass's own methods."""

    def calling_back(override: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **kwargs: override(_attributes(twin), *args, **kwargs)

    for name, value in state.items():
        if name in methods or name in vars(twin):
            vars(twin)[name] = calling_back(value) if name in methods else value
    return {} if state else _attributes(twin)


def _with_changes(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> list[Any]:
    """Its result, then the position and value of each argument that it has changed in place."""
    values = (*args, *kwargs.values())
    before = list(map(snapshot, values))
    result = function(*args, **kwargs)
    if (after := list(map(snapshot, values))) == before:
        return [result]
    return [result, *((n, value) for n, value in enumerate(values) if after[n] != before[n])]


def _ignoring_extras(function: Callable[..., Any]) -> Callable[..., Any]:
    """A student's version may have parameters of its own at the end, such as `verbose`."""
    parameters = inspect.signature(function).parameters
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values()):
        return function

    def call(*args: Any, **kwargs: Any) -> Any:
        known = kwargs and {name: kwargs[name] for name in kwargs if name in parameters}
        return function(*args[: len(parameters)], **known)

    return call

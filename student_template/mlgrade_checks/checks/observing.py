"""Running probes on a namespace: the student's, the reference's, a mistake's or a mutant's."""

import functools
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import nullcontext
from types import CodeType
from typing import Any

import numpy as np

from ..values.plain import Code, NotPlain, TooLarge, any_array, checksum, decode, encode, is_tensor
from ..values.plain_tables import is_table
from ..values.sparse import is_sparse
from .bans import BannedCall, Guard
from .loops import LoopWatch
from .model import (
    BANNED,
    CHANGED,
    NOT_PLAIN,
    NOT_RUN,
    RETURNED,
    UNWRITTEN,
    Experiment,
    Inputs,
    Output,
    Probe,
    split_keywords,
)
from .randomness import repeatable_randomness, reseed
from .wording import raised

Namespace = Mapping[str, Any]
COPIED_ENTRIES = 100_000


class Unanswered(BaseException):
    """Not an Exception, so that a probe which expects an error does not take it for one."""


class _Student:
    """What a probe gets as `student`: the namespace's names, as attributes."""

    def __init__(self, namespace: Namespace) -> None:
        self.__namespace__ = namespace

    def __getattr__(self, name: str) -> Any:
        if name not in self.__namespace__:
            raise Unanswered(f"`{name}` is not defined.")
        if self.__namespace__[name] is ...:
            raise Unanswered(f"`{name}` is still `...`. Replace that with your answer.")
        return self.__namespace__[name]


def namespace_of(student: _Student) -> Any:
    return student.__namespace__


def observe(
    namespace: Namespace,
    experiments: Sequence[Experiment],
    banned: tuple[str, ...] = (),
    converts: bool = True,
) -> Generator[bytes, None, None]:
    """Yield the encoded Output of each case. This is the only loop over cases.

    It `converts` any unknown kind of array, which would drop a part of a reference's result.
    """
    student = _Student(namespace)
    names = {name for experiment in experiments for name in experiment.probe.uses}
    answers = [namespace[name] for name in sorted(names) if name in namespace]
    with Guard(banned, answers) as guard:
        for probe, seed, all_inputs in experiments:
            run = functools.partial(_function_of(probe.source), student)
            if not probe.is_a_test:
                reseed(seed)
            for inputs in all_inputs:
                yield _encoded(_output_of(guard, run, probe, inputs), inputs.result_limit, converts)


def observe_here(
    namespace: Namespace,
    experiments: Sequence[Experiment],
    banned: tuple[str, ...] = (),
    converts: bool = True,
) -> Generator[Output, None, None]:
    """`observe` in a process that is used for other things, whose random state is kept."""
    with repeatable_randomness(), warnings.catch_warnings():
        # Only hidden: an answer may rely on the filters that its notebook has set.
        warnings.showwarning = lambda *args, **kwargs: None
        for reply in observe(namespace, experiments, banned, converts):
            yield Output(*decode(reply))


def padded(outputs: list[Output], count: int) -> list[Output]:
    """`outputs`, made up to `count` with those of cases that were never reached."""
    skipped = Output(NOT_RUN, None, "Not run, because an earlier call did not finish.")
    return outputs + [skipped] * (count - len(outputs))


@functools.cache
def _function_of(source: str) -> Callable[..., Any]:
    defined: dict[str, Any] = {}
    exec(compile(source, "<probe>", "exec"), defined)
    probe: Callable[..., Any] = defined["probe"]
    return probe


@functools.cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<frozen argument>", "eval")


def _output_of(guard: Guard, run: Callable[..., Any], probe: Probe, inputs: Inputs) -> Output:
    given = decode(inputs.arguments, tensors=True)
    live = tuple(eval(_compiled(a.source), {"np": np}) if type(a) is Code else a for a in given)
    arguments, keywords = split_keywords(live, inputs.keywords)
    named = [*zip(probe.parameters, arguments, strict=False), *keywords.items()]
    before = [(name, a, snapshot(a)) for name, a in named if name not in probe.may_change]
    loops = LoopWatch()
    try:
        with loops if probe.bans_loops else nullcontext():
            output = Output(RETURNED, guard.call(run, arguments, keywords))
    except Unanswered as missing:
        output = Output(UNWRITTEN, None, str(missing))
    except (Exception, SystemExit, BannedCall) as error:
        output = raised(error)
    if guard.used:
        detail = f"It calls {guard.used}, which this question bans: write the method yourself."
        return Output(BANNED, None, detail)
    if loops.found:
        detail = f"It loops in Python, which this question bans. Use whole arrays.\n{loops.found}"
        return Output(BANNED, None, detail)
    if output.kind == RETURNED and (name := _first_changed(before)):
        return Output(CHANGED, output.value, f"It changed its argument `{name}` in place.")
    return output


def _first_changed(snapshots: Iterable[tuple[str, Any, Any]]) -> str:
    return next((name for name, value, old in snapshots if snapshot(value) != old), "")


def snapshot(argument: Any) -> Any:
    """Equal before and after a call, unless the call has changed the argument."""
    if isinstance(argument, np.ndarray) and argument.size < COPIED_ENTRIES:
        return argument.shape, argument.tobytes()
    if isinstance(argument, (int, float, str)):
        return None
    if is_tensor(argument):
        return snapshot(argument.numpy(force=True))  # an answer may fairly ask for its gradient
    if is_sparse(argument):
        # SciPy itself may sort the entries, or drop those that are zero, as it reads them.
        tidy = argument.tocoo(copy=True)
        tidy.sum_duplicates()
        tidy.eliminate_zeros()
        return checksum(tidy)
    if isinstance(argument, list | tuple | dict | set | np.ndarray) or is_table(argument):
        try:
            return checksum(argument)
        except NotPlain:
            return False
    return None


def _encoded(output: Output, limit: int, converts: bool) -> bytes:
    try:
        return encode(list(output), limit, any_array if converts else None)
    except TooLarge as error:
        detail = f"The result is far too large: {error}."
    except MemoryError:
        detail = "The result is too large to hand over: MemoryError."
    except Exception as error:
        found = error if isinstance(error, NotPlain) else "an object that cannot be read"
        detail = f"The result is or holds {found}. Return numbers, text, arrays or tables."
    return encode(list(Output(NOT_PLAIN, None, detail)))

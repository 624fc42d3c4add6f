"""What went wrong in a student's code, in words that point to their own lines."""

import difflib
import errno
import os
import sys
import traceback
from collections.abc import Iterable

from .model import RAISED, TIMED_OUT, UNWRITTEN, CompiledQuestion, Output
from .ownership import is_own_code

NO_NETWORK = "Graded code has no network."
MAX_FRAMES = 10


def raised(error: BaseException) -> Output:
    """The output of a probe that ended in `error`."""
    last_line = describe_error(error)
    stack = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in stack if is_own_code(frame.f_code.co_filename)]
    frames = traceback.StackSummary.extract(iter(own), lookup_lines=False)
    if isinstance(error, NotImplementedError) and stack[-1] in own:
        detail = f"`{frames[-1].name}` still raises NotImplementedError. Replace that line."
        return Output(UNWRITTEN, None, detail)
    lines = ["It raised an error:", *places(frames), last_line]
    if rule := _about_the_network(error):
        lines.append(rule)
    if isinstance(error, RecursionError):
        lines.append(f"The recursion is endless, or past the limit of {sys.getrecursionlimit()}.")
    error_types = " ".join(kind.__name__ for kind in type(error).__mro__)
    raised_at = [(frame.filename, frame.lineno or 0) for frame in frames[-MAX_FRAMES:]]
    return Output(RAISED, last_line, "\n".join(lines), error_types, raised_at)


def _about_the_network(error: BaseException) -> str:
    """The rule, if that is why the error, or one that a library has wrapped in it, was raised."""
    cause: BaseException | None = error
    for _ in range(10):
        is_unreachable = isinstance(cause, OSError) and cause.errno == errno.ENETUNREACH
        if is_unreachable or type(cause).__name__ == "gaierror":
            is_unsaid = type(cause).__name__ == "NotKept" and str(cause)[:100] not in str(error)
            return f"{NO_NETWORK} {cause}" if is_unsaid else NO_NETWORK
        cause = cause and (cause.__cause__ or cause.__context__)
    return ""


def statement_failure(error: BaseException) -> str:
    """What a top-level statement did, to follow its place."""
    return f"raised {describe_error(error).rstrip('.')}. {_about_the_network(error)}".rstrip()


def timed_out(seconds: float, frames: traceback.StackSummary) -> Output:
    """The output of a probe that was stopped at `frames`."""
    lines = [f"It was stopped at the limit of {seconds:g} s of CPU time for one call."]
    if stopped_at := places(frames):
        lines += ["It was running:", *stopped_at]
    return Output(TIMED_OUT, None, "\n".join([*lines, "Look for a loop that never ends."]))


def describe_error(error: BaseException) -> str:
    """The last line of a traceback, at a bounded length."""
    if isinstance(error, SystemExit):
        return "SystemExit: the code called exit()"
    name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    try:
        return f"{name}: {str(error).strip()[:500]}".rstrip(": ")
    except Exception:
        return name


def shown_name(file: str) -> str:
    """A Jupyter kernel names each cell by a temporary file, which means nothing to a reader."""
    return "" if "ipykernel_" in file or file.startswith("<") else os.path.basename(file)


def places(frames: traceback.StackSummary) -> list[str]:
    """The innermost few of the student's own lines in a stack."""
    lines = []
    for frame in frames:
        if is_own_code(frame.filename):
            place = f"{name}, " if (name := shown_name(frame.filename)) else ""
            source = f"\n      {frame.line[:200]}" if frame.line else ""
            lines.append(f"  {place}line {frame.lineno}, in {frame.name}{source}")
    return list(dict.fromkeys(lines))[-4:]


def not_defined(question: CompiledQuestion, defined: Iterable[str]) -> str:
    """Say that the answer is missing, and whether one of `defined` has nearly its name."""
    names = {name.lower(): name for name in defined if name not in question.siblings}
    near = difflib.get_close_matches(question.name.lower(), names, n=1, cutoff=0.8)
    suggestion = f" You define `{names[near[0]]}`: did you misspell it?" if near else ""
    return f"There is no {question.noun} called `{question.name}`.{suggestion}"

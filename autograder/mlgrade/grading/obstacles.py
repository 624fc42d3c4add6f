"""What the grader itself put in an answer's way: a statement that it stopped, or a denial."""

import re
from collections.abc import Iterable

from mlgrade.grading.notes import failed_statements
from mlgrade.grading.passes import Pass
from mlgrade_checks.checks.model import CompiledQuestion, Location

_CURE = (
    "Grade again where namespaces are allowed, as root or after `sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0` on Ubuntu, or read it and override the mark."
)
# A path on the student's own machine is closed to them on every grader.
_DENIAL = re.compile(
    r"(?i)(operation not permitted|permission denied(?!: '/(?!tmp/|dev/shm/|proc/))"
    r"|read-only file system(?!: '/)|readonly database|cross-device link|shared memory object"
    r"|file exists: '/|can't start new thread|resource temporarily unavailable)"
)
# What fails without an error of its own, by the words in which a worker says that it denies it.
_FAILS_SILENTLY = {
    "start a process": r"\bos\.system\(",
    "write to /tmp": r"(%%bash[\s\S]{0,2000}|(!|system|subprocess|connect|save).{0,200})/tmp\b",
}
_MISSING_FILE = re.compile("FileNotFoundError|ModuleNotFoundError|No such file|not found")


def stopped_behind(question: CompiledQuestion, one: Pass) -> list[str]:
    """A sentence on each statement that was stopped, and that the answer may rest on."""
    return failed_statements(one.program, _behind(question, one, one.problems.stopped))


def denial_met(question: CompiledQuestion, one: Pass) -> str:
    """For staff: what this machine denied the answer although it is ordinary, and the cure."""
    program, denied = one.program, one.runner.denied
    if not denied:
        return ""
    code: Iterable[str] = (step.text for step in program.needs[question.id])
    if _rests_on_state(question, one):
        code = program.sources.values()
    errors = [_said(question, one), *_behind(question, one, one.problems.raised).values()]
    silent = "|".join(pattern for what, pattern in _FAILS_SILENTLY.items() if what in denied)
    signs = [_DENIAL.search(text) for text in errors]
    signs += [re.search(silent, text) for text in code] if silent else []
    found = next(filter(None, signs), None)
    return f"It met a denial (`{found[0][-60:]}`). {denied} {_CURE}" if found else ""


def _behind(
    question: CompiledQuestion, one: Pass, problems: dict[Location, str]
) -> dict[Location, str]:
    if problems and _rests_on_state(question, one):
        return problems
    names = one.program.reaches[question.id]
    return {
        location: problem
        for location, problem in problems.items()
        if any(not names.isdisjoint(step.binds) for step in one.program.at(location))
    }


def _rests_on_state(question: CompiledQuestion, one: Pass) -> bool:
    """No name shows that `train(net)` changes `net`, or which statement should have made a file."""
    is_computed = question.noun == "variable" or one.program.rests_on_computed_state(question.id)
    return is_computed or bool(_MISSING_FILE.search(_said(question, one)))


def _said(question: CompiledQuestion, one: Pass) -> str:
    results = (result for attempt in one.attempts[question.id] for result in attempt.results)
    return "\n".join(result.output.detail for result in results)

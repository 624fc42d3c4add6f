"""What the grader itself put in an answer's way: a statement that it stopped, or a denial."""

import re
from collections.abc import Iterable
from dataclasses import replace

from mlgrade.judge.notes import failed_statements
from mlgrade.judge.verdicts import QuestionVerdict
from mlgrade.read.program import Program
from mlgrade.read.statements import Kind
from mlgrade.run.runner import Runner
from mlgrade_checks.model import Spot

AWAITS_STAFF = "The grader could not mark this answer. It has no mark until staff look at it."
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


def with_stopped_statements(
    verdict: QuestionVerdict, noun: str, said: str, runner: Runner
) -> QuestionVerdict:
    """Tell the student, and staff too if it has lost marks. `said` is what its runs reported."""
    program = runner.program
    behind = {
        spot: problem
        for spot, problem in runner.stopped.items()
        if _may_rest_on(spot, verdict.id, noun, said, program)
    }
    if not (lines := failed_statements(program, behind)):
        return verdict
    note = "\n".join(
        filter(None, [*(one for one in lines if one not in verdict.note), verdict.note])
    )
    for_staff = (
        f"`{verdict.id}` may rest on a statement that was stopped. {lines[0]} If the work is fair, "
        "raise that limit and grade again."
    )
    return replace(verdict, note=note, for_staff="" if verdict.passed else for_staff)


def with_denials(verdict: QuestionVerdict, noun: str, said: str, runner: Runner) -> QuestionVerdict:
    """Withhold the mark of an answer that met what this machine denies, though it is ordinary."""
    program, denied = runner.program, runner.denied
    behind = [
        text
        for spot, text in runner.failures.items()
        if _may_rest_on(spot, verdict.id, noun, said, program)
    ]
    code: Iterable[str] = (step.text for step in program.needs[verdict.id])
    if _rests_on_state(verdict.id, noun, said, program):
        code = program.sources.values()
    silent = "|".join(pattern for what, pattern in _FAILS_SILENTLY.items() if what in denied)
    signs = [_DENIAL.search(text) for text in (said, *behind)]
    signs += [re.search(silent, text) for text in code] if silent else []
    if not (found := next(filter(None, signs), None)):
        return verdict
    return withheld(verdict, f"It met a denial (`{found[0][-60:]}`). {denied} {_CURE}")


def withheld(verdict: QuestionVerdict, why: str) -> QuestionVerdict:
    """With no advice, since the answer may well be right."""
    return replace(
        verdict,
        is_withheld=True,
        for_staff=f"`{verdict.id}` has no mark. {why}",
        note=AWAITS_STAFF,
        hint="",
        public_hint="",
        signature="",
    )


def _may_rest_on(spot: Spot, id: str, noun: str, said: str, program: Program) -> bool:
    """No name shows that `train(net)` changes `net`, or which statement should have made a file."""
    is_named = any(not program.reaches[id].isdisjoint(step.binds) for step in program.at(spot))
    return is_named or _rests_on_state(id, noun, said, program)


def _rests_on_state(id: str, noun: str, said: str, program: Program) -> bool:
    is_computed = any(step.kind is Kind.OTHER for step in program.needs[id])
    return noun == "variable" or is_computed or bool(_MISSING_FILE.search(said))

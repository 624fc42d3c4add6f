"""Getting a question's outcomes from a program, in any of the ways that it can be run.

A process is kept for as long as it suits the next request, so a right submission costs one fork.
"""

from collections import defaultdict
from contextlib import ExitStack
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from mlgrade.author.data import contents_of
from mlgrade.author.model import Assignment
from mlgrade.read.program import MAIN, Program, module_name
from mlgrade.read.statements import Kind, Statement
from mlgrade.run.connection import Connection, Stopped
from mlgrade.run.messages import Load, Slice
from mlgrade.run.meter import Clock, Peaks
from mlgrade.run.sandbox import REPLAY, SLOW_TO_IMPORT, Sandbox
from mlgrade.run.session import Pause, Session
from mlgrade.run.stand_ins import stand_ins_for, standing_in
from mlgrade_checks.model import SHORT_TRY, TIMED_OUT, FrozenQuestion, Outcome, Script, Spot
from mlgrade_checks.observing import padded

# A call to a stand-in crosses to another process, and that time is not the student's.
STAND_IN_ALLOWANCE = 2


class Manner(Enum):
    QUICK = auto()  # only the statements that the answer names
    AS_JUPYTER = auto()  # every cell, each stopping at its first error
    PAST_ERRORS = auto()  # every statement, whatever the one before it did
    AS_MODULE = auto()  # a script as its public checks import it


class Way(NamedTuple):
    """How to run an answer: in what manner, to which pause, and with what `replaced`.

    One that `is_public` lacks the files that only the tests need, so what it says can be shown.
    """

    manner: Manner = Manner.QUICK
    pause: int = 0
    replaced: tuple[str, ...] = ()
    is_public: bool = False


class Run(NamedTuple):
    """It `was_shared` if the process had answered before, and so might hold what that left.

    One that `knew_secrets` had been given hidden inputs, which its public outcomes could spell.
    One that `had_children` was stopped beside other processes, which may be another answer's.
    """

    outcomes: list[Outcome]
    was_shared: bool
    stray_global: str
    knew_secrets: bool
    had_children: bool = False


class Runner:
    """`problems` says, for each manner, why each statement that went wrong did.

    `failures` says it for every run, even one that held secrets, so no student may see it.
    """

    def __init__(self, sandbox: Sandbox, assignment: Assignment, program: Program) -> None:
        self.program = program
        self.clock = Clock(assignment.submission_seconds)
        self.peaks = Peaks()
        self.problems: dict[Manner, dict[Spot, str]] = defaultdict(dict)
        self.failures: dict[Spot, str] = {}
        self._sandbox = sandbox
        self._assignment = assignment
        self._session: Session | None = None
        self._way = Way()
        self._loaded_for: list[str] = []
        self._undo = ExitStack()
        self._fatal: dict[tuple[str, ...] | None, dict[Spot, str]] = defaultdict(dict)
        self._stops: set[tuple[str, tuple[str, ...], int]] = set()

    def close(self) -> None:
        self._session = None
        self._undo.close()

    @property
    def stopped(self) -> dict[Spot, str]:
        """The statements that were left out because they had ended a process, with why."""
        return {spot: why for fatal in self._fatal.values() for spot, why in fatal.items()}

    @property
    def denied(self) -> str:
        return self._sandbox.greeting().denied

    @property
    def is_used(self) -> bool:
        """Whether the present process has answered anything."""
        return bool(self._session and self._session.is_used)

    def run(self, question: FrozenQuestion, way: Way) -> Run:
        """After a hang or a crash, each later check is still tried, in a new process."""
        seconds = question.seconds * (STAND_IN_ALLOWANCE if way.replaced else 1)
        outcomes: list[Outcome] = []
        was_shared, stray, knew_secrets, had_children = False, "", False, False
        ends = list(accumulate(len(check.cases) for check in question.checks))
        while len(outcomes) < ends[-1]:
            waiting = question.checks[sum(end <= len(outcomes) for end in ends) :]
            # Hidden inputs are sent only once the public outcomes are in.
            checks = [check for check in waiting if not check.hidden] or waiting
            try:
                session = self._at(way, question.id)
                if not outcomes:
                    was_shared, knew_secrets = session.is_used, session.has_seen_hidden
                    stray = "" if was_shared else session.stray_global(question)
                session.ask(question, checks, seconds, outcomes)
            except Stopped as stopped:
                had_children |= bool(self._session and self._session.connection.has_children)
                stop = (question.id, way.replaced, len(outcomes))
                outcomes.append(stopped.outcome)
                outcomes = padded(outcomes, next(end for end in ends if end >= len(outcomes)))
                if stop in self._stops or self.clock.has_run_out:
                    break  # it would most likely wait as long again, to learn the same
                self._stops.add(stop)
                if stopped.outcome.kind == TIMED_OUT:
                    seconds = min(seconds, SHORT_TRY * question.seconds)
        return Run(padded(outcomes, ends[-1]), was_shared, stray, knew_secrets, had_children)

    def glance(self, question: FrozenQuestion, way: Way) -> list[Outcome]:
        """Outcomes that only say whether a `run` is worth making. None of them, if one is slow.

        So it needs no allowance for stand-ins: the `run` that follows has that.
        """
        outcomes: list[Outcome] = []
        try:
            self._at(way, question.id).ask(question, question.checks, question.seconds, outcomes)
        except Stopped:
            return []
        return outcomes

    def fresh_session(self, question: FrozenQuestion, way: Way) -> Session:
        """In a process that has answered nothing. Raises Stopped."""
        self.close()
        return self._at(way, question.id)

    def pause(self, way: Way) -> Pause | None:
        """What the program pauses for there; None if it cannot get so far."""
        try:
            return self._at(way, "").pauses[-1]
        except Stopped:
            return None

    def _at(self, way: Way, question: str) -> Session:
        """A process at the pause. A statement that ends the process is left out of the next one."""
        is_quick = way.manner is Manner.QUICK
        if is_quick and question not in self._loaded_for:
            self.close()
            self._loaded_for = self.program.companions(question)
        while True:
            session = self._session if self._session and self._suits(way) else self._start(way)
            self._way = way
            try:
                while len(session.pauses) <= way.pause and not _has_ended(session):
                    session.advance()
                return session
            except Stopped as stopped:
                is_stuck = session.running is None or session.running in self._fatal_in(way)
                if self.clock.has_run_out or is_stuck:
                    raise
                if session.running and not session.is_used:
                    self._fatal_in(way)[session.running] = _as_problem(stopped.outcome)

    def _fatal_in(self, way: Way) -> dict[Spot, str]:
        """A statement that hangs on a wrong answer may finish with a stand-in."""
        return self._fatal[None if way.manner is Manner.QUICK else way.replaced]

    def _suits(self, way: Way) -> bool:
        is_alive = bool(self._session and self._session.connection.is_open)
        is_same_run = self._way._replace(pause=way.pause) == way
        return is_alive and is_same_run and self._way.pause <= way.pause

    def _start(self, way: Way) -> Session:
        self.close()
        program, is_quick = self.program, way.manner is Manner.QUICK
        steps = self._quick_steps() if is_quick else program.statements
        named = {module for step in steps for module in step.modules}
        slow = [module for package, module in SLOW_TO_IMPORT.items() if package in named]
        sandbox = self._sandbox.holding(slow if is_quick else [REPLAY, *slow])
        limits, reference = sandbox.settings.limits, None
        if stand_ins := stand_ins_for(self._assignment, way.replaced):
            reference = self._undo.enter_context(standing_in(self._assignment, stand_ins, limits))
        connection = Connection(sandbox, self.clock, self.peaks, reference)
        self._undo.callback(connection.close)
        own = {
            name: one for name, one in program.files.items() if name not in sandbox.settings.data
        }
        secret = {} if way.is_public else self._secret_files
        files = {**own, **secret, **(program.written if is_quick else {})}
        code = self._slice() if is_quick else self._script(way)
        # With a stand-in, a statement's error could quote the reference's value.
        problems = {} if way.replaced else self.problems[way.manner]
        self.problems[way.manner].update(self._fatal_in(way._replace(replaced=())))
        load = Load(code, files, dict(program.sources), stand_ins)
        self._session = Session(connection, load, limits, problems, self.failures)
        self._session.has_seen_hidden = bool(secret)
        return self._session

    @cached_property
    def _secret_files(self) -> dict[str, bytes]:
        return contents_of(self._assignment.for_the_tests)

    def _script(self, way: Way) -> Script:
        return Script(
            self.program.cells,
            our_figures={name for step in self.program.ours for name in step.binds},
            skipped=set(self._fatal_in(way)),
            past_errors=way.manner is Manner.PAST_ERRORS,
            module_name="<run_path>" if way.manner is Manner.AS_MODULE else "__main__",
            tests=dict(self.program.tests),
            seeding=self.program.seeding,
        )

    def _quick_steps(self) -> set[Statement]:
        needed = {step for id in self._loaded_for for step in self.program.needs[id]}
        return {step for step in needed if step.spot not in self._fatal[None]}

    def _slice(self) -> Slice:
        program = self.program
        questions = tuple(name for names in program.names.values() for name in names)
        wanted = self._quick_steps()
        steps = {
            file: [
                (*s.spot, s.code, s.binds, not _only_defines(s), s.kind is Kind.IMPORT)
                for s in statements
                if s in wanted
            ]
            for file, statements in program.by_file.items()
        }
        return Slice(
            steps,
            helpers={module_name(file): file for file in program.by_file if file != MAIN},
            questions=questions,
            used=set(questions).union(*(step.used_in_functions for step in wanted)),
            called=set(questions).union(*(s.called & s.used_in_functions for s in wanted)),
        )


def _only_defines(step: Statement) -> bool:
    return step.only_binds and step.kind is Kind.DEFINITION


def _has_ended(session: Session) -> bool:
    return bool(session.pauses) and session.pauses[-1].is_end


def _as_problem(outcome: Outcome) -> str:
    reason = outcome.detail.partition("\n")[0].replace(" for one call", "")
    return f"was skipped: {reason[0].lower()}{reason[1:]}"

"""Getting each question's outcomes from a program, in as few processes as is fair.

Questions share one process for as long as they pass. One that fails there runs again in a new
process, so that nothing another question left behind can cost it marks or appear in its feedback.
"""

import socket
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from mlgrade.read.program import Program
from mlgrade.read.statements import Statement
from mlgrade.run.sandbox import Sandbox
from mlgrade.run.session import Session, Stopped
from mlgrade.run.stand_ins import standing_in
from mlgrade_template.checks.calling import padded
from mlgrade_template.checks.model import FrozenQuestion, Outcome


class Run(NamedTuple):
    outcomes: list[Outcome]
    was_shared: bool
    stray_global: str


class Runner:
    """`problems` says why each statement that was needed did not take effect."""

    def __init__(self, sandbox: Sandbox, program: Program) -> None:
        self._sandbox = sandbox
        self._program = program
        self._session: Session | None = None
        self._fatal: dict[Statement, str] = {}
        self.problems: dict[Statement, str] = {}

    def close(self) -> None:
        if self._session:
            self._session.close()

    def run(self, question: FrozenQuestion, deadline: float) -> Run:
        return self._run(question, deadline, None)

    def run_with_stand_ins(
        self, question: FrozenQuestion, deadline: float, functions: Mapping[str, Callable[..., Any]]
    ) -> Run:
        self.close()
        with standing_in(functions) as reference:
            try:
                return self._run(question, deadline, reference)
            finally:
                self.close()

    def _run(
        self, question: FrozenQuestion, deadline: float, reference: socket.socket | None
    ) -> Run:
        outcomes: list[Outcome] = []
        was_shared, stray = False, ""
        try:
            session = self._open(question, deadline, reference)
            session.deadline, was_shared = deadline, session.is_used
            if not was_shared:
                stray = session.stray_global(question)
            # Hidden inputs are sent only once the public outcomes are in.
            session.ask(question, False, outcomes)
            session.ask(question, True, outcomes)
        except Stopped as stopped:
            outcomes = [*outcomes, stopped.outcome][: len(question.cases)]
        return Run(padded(outcomes, question), was_shared, stray)

    def _open(
        self, question: FrozenQuestion, deadline: float, reference: socket.socket | None
    ) -> Session:
        replaced = question.earlier if reference else ()
        while not (self._session and self._session.is_open):
            session = self._session = Session(self._sandbox, deadline, reference)
            try:
                problems = session.load(self._program, question.siblings, self._fatal, replaced)
            except Stopped as stopped:
                if session.running is None or time.monotonic() > deadline:
                    raise
                reason = stopped.outcome.detail.partition("\n")[0].rstrip(".")
                self._fatal[session.running] = reason[0].lower() + reason[1:]
            else:
                self.problems = self._fatal | problems
        return self._session

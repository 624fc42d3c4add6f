"""Getting each question's outcomes from a program, in as few processes as is fair.

Questions share one process for as long as they pass. One that fails there runs again in a new
process, so that nothing another question left behind can cost it marks or appear in its feedback.
"""

import socket
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from mlgrade.read.program import MAIN, Program, module_name
from mlgrade.read.statements import Kind, Statement
from mlgrade.run.messages import Load
from mlgrade.run.sandbox import Sandbox
from mlgrade.run.session import Session, Stopped
from mlgrade.run.stand_ins import standing_in
from mlgrade_checks.model import FrozenQuestion, Outcome
from mlgrade_checks.observing import padded

# A call to a stand-in crosses a socket, and that time is not the student's.
STAND_IN_ALLOWANCE = 2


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
        self._loaded_for: list[str] = []
        self._fatal: set[Statement] = set()
        self.problems: dict[Statement, str] = {}

    def close(self) -> None:
        if self._session:
            self._session.close()

    def run(self, question: FrozenQuestion, deadline: float) -> Run:
        if question.id not in self._loaded_for:
            self.close()
        return self._run(question, deadline, None, [])

    def run_with_stand_ins(
        self, question: FrozenQuestion, deadline: float, functions: Mapping[str, Callable[..., Any]]
    ) -> Run:
        self.close()
        patient = replace(question, seconds=STAND_IN_ALLOWANCE * question.seconds)
        with standing_in(functions) as reference:
            try:
                return self._run(patient, deadline, reference, list(functions))
            finally:
                self.close()

    def _run(
        self,
        question: FrozenQuestion,
        deadline: float,
        reference: socket.socket | None,
        replaced: list[str],
    ) -> Run:
        outcomes: list[Outcome] = []
        was_shared, stray = False, ""
        try:
            while not (self._session and self._session.is_open):
                self._session = Session(self._sandbox, deadline, reference)
                self._load(self._session, question, replaced)
            session = self._session
            session.deadline, was_shared = deadline, session.is_used
            if not was_shared:
                stray = session.stray_global(question)
            # Hidden inputs are sent only once the public outcomes are in.
            session.ask(question, False, outcomes)
            session.ask(question, True, outcomes)
        except Stopped as stopped:
            outcomes = [*outcomes, stopped.outcome][: len(question.cases)]
        return Run(padded(outcomes, question), was_shared, stray)

    def _load(self, session: Session, question: FrozenQuestion, replaced: list[str]) -> None:
        """If a statement ends the process, it is left out of the next one."""
        self._loaded_for = self._program.companions(question.id)
        wanted = {step for id in self._loaded_for for step in self._program.needs[id]} - self._fatal
        numbered = [step for step in self._program.statements if step in wanted]
        try:
            self.problems |= session.load(_request(self._program, numbered, replaced), numbered)
        except Stopped as stopped:
            if session.running is None or time.monotonic() > session.deadline:
                raise
            reason = stopped.outcome.detail.partition("\n")[0].rstrip(".")
            self.problems[session.running] = reason[0].lower() + reason[1:].replace(
                " for one call", ""
            )
            self._fatal.add(session.running)


def _request(program: Program, numbered: list[Statement], replaced: list[str]) -> Load:
    steps = {
        step: (n, step.code, step.binds, not step.is_harmless, step.kind is Kind.IMPORT)
        for n, step in enumerate(numbered)
    }
    questions = tuple(program.needs)
    return Load(
        steps={
            file: [steps[s] for s in found if s in steps] for file, found in program.by_file.items()
        },
        helpers={module_name(file): file for file in program.by_file if file != MAIN},
        files=dict(program.files),
        sources=dict(program.sources),
        questions=questions,
        used=set(questions).union(*(step.used_in_functions for step in numbered)),
        called=set(questions).union(*(step.called & step.used_in_functions for step in numbered)),
        replaced=replaced,
    )

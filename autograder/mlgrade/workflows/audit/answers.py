"""Trying other answers in the place of the solution's."""

from contextlib import closing

from mlgrade.handout.base import Handout
from mlgrade.judge.marking import Marker
from mlgrade.run.runner import Runner
from mlgrade.run.sandbox import Sandbox
from mlgrade_checks.model import FrozenQuestion


def tried(
    handout: Handout, sandbox: Sandbox, question: FrozenQuestion, answers: list[str]
) -> Marker:
    """`answers` has the text for each place where the question is answered."""
    exam, program = handout.exam, handout.program_with(question.id, answers)
    with closing(Runner(sandbox, exam.assignment, program)) as runner:
        marker = Marker(exam, runner)
        marker.trier.try_alone(question)
    return marker

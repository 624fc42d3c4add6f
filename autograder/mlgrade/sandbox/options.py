"""The ways in which a student's program can be run."""

from enum import Enum, auto
from typing import NamedTuple

from mlgrade_checks.checks.model import Location


class Manner(Enum):
    QUICK = "only the statements that the answer names"
    AS_JUPYTER = "from the top"
    PAST_ERRORS = "from the top, going on after errors"
    AS_MODULE = "imported as a module"


class Supplies(Enum):
    """What a stand-in puts in the place of the student's own."""

    DEFINITIONS = auto()  # functions and classes, from the solution
    METHODS = auto()  # some methods of a class, from the solution
    VARIABLES = auto()  # values, which the solution's code computes
    MENDED = auto()  # the student's own definition, with one slip corrected


class StandIn(NamedTuple):
    """Code that sets `names`, in the place of the student's answer to `question`.

    `code` holds compiled statements. The names belong to `module`, or with "" to the notebook,
    where it also `reads` some of the student's own data and classes.
    Variables are set once: at one of `checkpoints`, or just `before` a statement that needs them.
    """

    question: str
    supplies: Supplies
    names: tuple[str, ...]
    code: tuple[bytes, ...]
    module: str = ""
    reads: tuple[str, ...] = ()
    checkpoints: tuple[str, ...] = ()
    before: Location | None = None


class RunOptions(NamedTuple):
    """How to run a program, and at which of its checkpoints to ask for an answer.

    A process with a `group` answers those questions and no others. One that `is_public` has been
    given nothing secret, so what it says can be shown before publication.
    """

    manner: Manner = Manner.QUICK
    checkpoint: int = 0
    group: tuple[str, ...] = ()
    stand_ins: tuple[StandIn, ...] = ()
    is_public: bool = False

    def alone(self, question: str) -> "RunOptions":
        return self._replace(group=(question,))

    def __str__(self) -> str:
        stood_in = ", ".join(one.question for one in self.stand_ins)
        kind = "public" if self.is_public else "marking"
        return f"{kind}, {self.manner.value}" + (f", stand-ins for {stood_in}" if stood_in else "")

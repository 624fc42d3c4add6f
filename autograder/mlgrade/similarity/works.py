"""What is compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Text(NamedTuple):
    """A cell or a script, or else a written answer. `place` says which."""

    place: str
    text: str
    is_code: bool = True


class Mistake(NamedTuple):
    """A wrong answer. Two with the same `signature` gave the same outputs on every input."""

    question: str
    signature: str
    example: str = ""


class Role(Enum):
    STUDENT = auto()
    EARLIER = auto()  # compared with the students, but not with each other
    FOUND = auto()  # a solution that anyone could have come by


@dataclass(frozen=True)
class Work:
    """One upload. Those of one `group` are never paired, and count as one."""

    id: str
    texts: Sequence[Text]
    mistakes: Sequence[Mistake] = ()
    group: str = ""
    role: Role = Role.STUDENT

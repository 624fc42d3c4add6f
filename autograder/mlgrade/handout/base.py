"""Where an assignment's answers are, in what students get and in what they hand in."""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

from mlgrade.file_io import Content
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.submissions.documents import Cell
from mlgrade.submissions.program import Program
from mlgrade.submissions.submission import Candidates
from mlgrade.submissions.upload import Upload

Format = Literal["notebook", "colab", "script"]
FORMATS: tuple[Format, ...] = ("notebook", "colab", "script")
Files = dict[str, Content]


class Folders(NamedTuple):
    """`handed_in` names those of their files that a student would hand in."""

    student: Files
    solution: Files
    handed_in: list[str]


class AnswerText(NamedTuple):
    """The code that a student is to finish, and the solution's."""

    stub: str
    solution: str


class SolutionCell(NamedTuple):
    """A cell of the solution, or a package's `module`. Students get `stub` there.

    `questions` are those that a cell answers.
    """

    solution: str
    stub: str
    questions: tuple[str, ...] = ()
    module: str = ""


class Handout(ABC):
    """All that differs between our own lessons, packages, and other tools' notebooks."""

    def __init__(self, compiled: CompiledAssignment) -> None:
        self.compiled = compiled

    @abstractmethod
    def folders(self, format: Format) -> Folders:
        """Raises AuthoringError rather than hand out a secret."""

    @abstractmethod
    def read(self, upload: Upload) -> list[Candidates]:
        """Raises Ungradable."""

    @abstractmethod
    def cells(self) -> list[Cell]:
        """All the code and prose that students start from, in every format."""

    @abstractmethod
    def answer_texts(self, question: str) -> list[AnswerText]:
        """One for each place where the question is answered."""

    @abstractmethod
    def program_with(self, question: str, answers: list[str]) -> Program:
        """The solution, with `answers` in those places."""

    def program_to_check(self, question: str, answers: list[str]) -> Program:
        """As much of that as the question's own checks need."""
        return self.program_with(question, answers)

    @abstractmethod
    def solution_cells(self, question: str) -> list[SolutionCell]:
        """All the code of the solution that holds this question, in order and without checks."""

    @abstractmethod
    def modules(self) -> set[str]:
        """What the solution imports, which most students' answers will too."""

    def rehearse(self, format: Format) -> None:  # noqa: B027
        """Raise AuthoringError for what works here, but would fail on another machine."""

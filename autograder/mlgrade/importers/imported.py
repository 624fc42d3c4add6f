"""An imported assignment: its notebooks as students get them, and the tests among their cells."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from mlgrade.authoring.assignment import Assignment
from mlgrade.authoring.checks import Check
from mlgrade.authoring.question import Question
from mlgrade.authoring.source import Function, Provided
from mlgrade.authoring.usual import Usual
from mlgrade.submissions.alignment import HandedCell, Role
from mlgrade.submissions.documents import Cell, Document
from mlgrade_checks.checks.model import Probe


class Notebook(NamedTuple):
    """`released` and `solved` are the files for students and, if there is one, for staff."""

    name: str
    cells: Sequence[HandedCell]
    released: bytes
    solved: bytes

    @property
    def questions(self) -> list[str]:
        return [cell.question for cell in self.cells if cell.role is Role.TEST]

    def repeats(self, position: int) -> bool:
        """Whether a cell that students get has each line of this answer, which has several."""
        answer = self.cells[position]
        secret = _lines(answer.solution) - _lines(answer.text)
        return len(secret) > 2 and any(secret <= _lines(cell.text) for cell in self.cells)

    def solution(self, changes: Mapping[int, str] | None = None) -> Document:
        """With other text in the cells at the positions in `changes`."""
        texts = {n: cell.solution or cell.text for n, cell in enumerate(self.cells)}
        cells = (
            Cell(cell.is_code, {**texts, **(changes or {})}[n], f"cell {n + 1}", id=cell.id)
            for n, cell in enumerate(self.cells)
        )
        return Document(self.name, True, tuple(cells))


def _lines(code: str) -> set[str]:
    return {line.partition("#")[0].strip() for line in code.split("\n")} - {""}


class Leak(NamedTuple):
    """What may give a secret away: the `cause`, and the text that was `found` at that `place`."""

    file: str
    place: str
    cause: str
    found: str

    @property
    def name(self) -> str:
        """It stays while that text does, wherever its cell goes."""
        return f"{self.file} {hashlib.sha256(self.found.encode()).hexdigest()[:6]}"


@dataclass(frozen=True)
class Tested(Question):
    """A question that the instructor's own tests mark.

    Its answer is in the notebook's cells at the positions `answered_in`, and defines `own_names`.
    One that `is_final` defines only functions and classes that no later cell replaces.
    """

    reference: Any  # its id
    _: KW_ONLY
    prompt: str = ""
    banned: Sequence[str] = ()
    all_or_nothing: bool = False
    answered_in: tuple[int, ...] = ()
    own_names: tuple[str, ...] = ()
    is_final: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.own_names

    @property
    def noun(self) -> str:
        return "function" if self.is_final else "variable"

    @property
    def takes_inputs(self) -> bool:
        return True

    def probe(self, check: Check, provided: Provided) -> Probe:
        probe = check.own_probe(self.reference, provided)
        assert probe
        return probe


@dataclass(frozen=True)
class Imported(Assignment):
    """`handed_out` are the files that students get, `shared` those that they have from the course,
    `for_the_grader` those that only it has, and `made_by_students` the solution's copies of those
    that they hand in. All are by their names.

    It imports `modules`. Its tool `runs_the_solution` before a release, and refuses one that fails
    a test. `leaks` were seen as it was read.
    """

    _: KW_ONLY
    notebooks: Sequence[Notebook]
    handed_out: Mapping[str, Path] = field(default_factory=dict)
    shared: Mapping[str, Path] = field(default_factory=dict)
    for_the_grader: Mapping[str, Path] = field(default_factory=dict)
    made_by_students: Mapping[str, Path] = field(default_factory=dict)
    tests_for_students: Mapping[str, bytes] = field(default_factory=dict)
    modules: Sequence[str] = ()
    placeholders: Sequence[str] = ()
    seeding: str = ""
    runs_the_solution: bool = False
    remarks: Sequence[str] = ()
    leaks: Sequence[Leak] = ()
    memory_mb: int = Usual(2048)

    is_imported: ClassVar[bool] = True

    @property
    def notices(self) -> Sequence[str]:
        notices = list(self.remarks)
        if names := list(self.shared):
            listed = ", ".join(names[:10]) + f" and {len(names) - 10} more" * (len(names) > 10)
            notices.append(f"The grader has a copy of {listed}, which students must have too.")
        for notebook in self.notebooks:
            notices += (
                f"{notebook.name} hands out all of the answer to {id} in another cell."
                for id in notebook.questions
                if any(map(notebook.repeats, getattr(self.question(id), "answered_in", ())))
            )
        return notices

    @property
    def has_a_solution(self) -> bool:
        return all(notebook.solved for notebook in self.notebooks)

    @property
    def laid_out(self) -> dict[str, Path]:
        return {**self.shared, **self.handed_out, **self.for_the_grader}

    @property
    def for_the_tests(self) -> Mapping[str, Path]:
        return {
            n: path for n, path in self.for_the_grader.items() if self.handed_out.get(n) != path
        }

    @property
    def provided(self) -> dict[str, Function]:
        return {}

    @property
    def steps(self) -> list[Any]:
        return []

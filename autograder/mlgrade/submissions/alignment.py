"""Finding the handout's cells in a student's notebook, whatever has become of their metadata."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from mlgrade.submissions.documents import Cell

_CHECKING = re.compile(r"""(?m)^\w+\.check\(\s*["'](.+?)["']""")
# Past this share of its lines, a cell with one of our ids is ours, edited, and not the student's.
MOSTLY_OURS = 0.5


class Role(Enum):
    GIVEN = auto()  # students may change it
    FIXED = auto()  # the instructor's copy always runs
    TEST = auto()
    ANSWER = auto()


class HandedCell(NamedTuple):
    """A cell as students get it. A TEST's `setup` is what must run even if the test does not.

    `solution` is the instructor's own text. `question` is the one that it tests or answers.
    """

    is_code: bool
    text: str
    role: Role = Role.GIVEN
    id: str = ""
    question: str = ""
    solution: str = ""
    setup: str = ""


def check_id(question: str) -> str:
    """The id of a cell that calls Otter's check."""
    return f"check {question}"


class Alignment:
    """`found` maps the position of each handed cell that is still there to the student's."""

    def __init__(self, handed: Sequence[HandedCell], cells: Sequence[Cell]) -> None:
        self._handed = handed
        self._cells = cells
        self.found = self._by_id()
        theirs = [n for n in range(len(cells)) if n not in self.found.values()]
        ours = [n for n, cell in enumerate(handed) if n not in self.found and cell.text.strip()]
        # The cells that are found already keep the others in their order.
        keys = {n: f"\0{at}" for at, n in self.found.items()}
        matcher = difflib.SequenceMatcher(
            None,
            [f"\0{n}" if n in self.found else _key(cell.text) for n, cell in enumerate(handed)],
            [keys.get(n, _key(cell.text)) for n, cell in enumerate(cells)],
            autojunk=False,
        )
        for start, their_start, size in matcher.get_matching_blocks():
            pairs = zip(range(start, start + size), range(their_start, len(cells)), strict=False)
            self.found |= {at: n for at, n in pairs if at in ours and n in theirs}

    def _by_id(self) -> dict[int, int]:
        """Of a cell's copies, the one most like ours, and of equals the last."""
        ids = [cell.id or check_id(" ".join(_CHECKING.findall(cell.text))) for cell in self._cells]
        found = {}
        for position, handed in enumerate(self._handed):
            if copies := [n for n, id in enumerate(ids) if id == handed.id]:
                found[position] = max(copies, key=lambda n: (self._kept(position, n), n))
        return found

    def _kept(self, position: int, theirs: int) -> float:
        """The share of the student's lines that are ours."""
        handed, lines = self._handed[position], _lines(self._cells[theirs].text)
        ours = _lines(f"{handed.text}\n{handed.solution}")
        return sum(line in ours for line in lines) / len(lines) if lines else 1

    def restored(self) -> Iterator[tuple[Cell, str]]:
        """The student's cells with ours put back, each with the question tested after it."""
        ours = {Role.FIXED, Role.TEST}
        missing = [
            (self._place_for(position), handed)
            for position, handed in enumerate(self._handed)
            if handed.role in ours and position not in self.found
        ]
        at = {n: position for position, n in self.found.items()}
        answers = {cell.id: cell for cell in self._handed if cell.role is Role.ANSWER and cell.id}
        for n, cell in enumerate([*self._cells, None]):
            yield from (_ours(handed) for place, handed in missing if place == n)
            handed = self._handed[at[n]] if n in at else None
            if cell is None:
                break
            if handed and handed.role in ours:
                if self._kept(at[n], n) <= MOSTLY_OURS:
                    yield cell, ""
                yield _ours(handed)
            else:
                is_code = answers[cell.id].is_code if cell.id in answers else cell.is_code
                yield replace(cell, is_code=is_code), ""

    def _place_for(self, position: int) -> int:
        """A test goes after all that may be its answer, and other cells before their users."""
        before, start, end = self._gap(position)
        between = self._handed[before + 1 : position + 1]
        return end if any(cell.role in (Role.ANSWER, Role.TEST) for cell in between) else start

    def _gap(self, position: int) -> tuple[int, int, int]:
        """The last cell found before this one, and the student's cells from there to the next."""
        before = max((at for at in self.found if at < position), default=-1)
        start = self.found.get(before, -1) + 1
        later = (n for at, n in self.found.items() if at > position and n >= start)
        return before, start, min(later, default=len(self._cells))

    def answer_at(self, position: int) -> list[Cell]:
        """The cells that the student has written in, or added, where this one was."""
        handed, taken = self._handed[position], set(self.found.values())
        start, end = self._gap(position)[1:]
        if position in self.found:
            start = self.found[position]
            end = min((n for n in taken if n > start), default=len(self._cells))
        own = [n for n in range(start, end) if n not in taken or n == self.found.get(position)]
        copies = [n for n, cell in enumerate(self._cells) if handed.id and cell.id == handed.id]
        unchanged = {_key(cell.text) for cell in self._handed}
        cells = (self._cells[n] for n in sorted({*own, *copies}))
        return [cell for cell in cells if _key(cell.text) not in (*unchanged, "") or cell.draws]


def _ours(handed: HandedCell) -> tuple[Cell, str]:
    if handed.role is Role.TEST:
        return Cell(True, handed.setup, f"the test {handed.question}"), handed.question
    return Cell(handed.is_code, handed.text, f"the given cell {handed.id}"), ""


def _key(text: str) -> str:
    return "".join(text.split())


def _lines(text: str) -> list[str]:
    return list(filter(None, map(_key, text.split("\n"))))

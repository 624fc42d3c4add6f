"""Comments that are tied to a line of an answer."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mlgrade.grading.results import Result


class LineComment(NamedTuple):
    """The line is found by its `code`. Its `position` only chooses among lines that are alike."""

    position: int
    code: str
    text: str

    def __str__(self) -> str:
        return f"At `{self.code}`: {self.text}"

    def position_in(self, lines: Sequence[str]) -> int | None:
        code = "".join(self.code.split())
        found = (n for n, line in enumerate(lines) if "".join(line.split()) == code)
        return min(found, key=lambda n: abs(n - self.position), default=None)


def lines_of(result: Result, id: str) -> list[str]:
    """A written answer as it was typed, or an answer's code and then its helpers'."""
    for question in result.questions:
        if question.id == id:
            return "\n".join(filter(None, [question.code, question.helpers])).split("\n")
    return result.written.get(id, "").split("\n")


def by_position(comments: Iterable[LineComment], lines: Sequence[str]) -> dict[int, str]:
    """The text at each line. A comment whose line is not there is left out."""
    placed: dict[int, str] = {}
    for comment in comments:
        if (position := comment.position_in(lines)) is not None:
            placed[position] = "\n".join(filter(None, [placed.get(position), comment.text]))
    return placed


def adrift(comments: Iterable[LineComment], lines: Sequence[str]) -> list[LineComment]:
    """Those on lines that the answer no longer has."""
    return [comment for comment in comments if comment.position_in(lines) is None]

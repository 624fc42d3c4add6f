"""A line of the student's to look at."""

from collections.abc import Sequence
from typing import NamedTuple

from ...checks.judging import CaseResult, all_results, first_failure
from ...checks.wording import shown_name
from .edit_runner import Definition

ERROR = "the error"


class Pointer(NamedTuple):
    """`what` to look at, on the line at `offset` within a definition.

    `mended` is the text of that definition as it passed, which no student is ever shown.
    """

    what: str
    definition: Definition
    offset: int
    mended: str = ""

    @property
    def text(self) -> str:
        return self.definition.text.split("\n")[self.offset].strip()

    @property
    def sentence(self) -> str:
        place = shown_name(self.definition.place)
        line = f"line {self.definition.line + self.offset}" + (f" of {place}" if place else "")
        if self.what == ERROR:
            return f"The error is raised on {line}."
        return f"Look at {self.what} on {line}."


def raising_line(
    checks: Sequence[list[CaseResult]], definitions: Sequence[Definition]
) -> Pointer | None:
    """The innermost of these definitions' lines on the way to the first failure's error."""
    failure = first_failure(all_results(checks))
    for file, line in reversed(failure.output.raised_at) if failure else ():
        for one in definitions:
            if one.is_in(file) and 0 <= line - one.line <= one.text.count("\n"):
                return Pointer(ERROR, one, line - one.line)
    return None

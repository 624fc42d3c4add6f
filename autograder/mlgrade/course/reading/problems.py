"""Gathering all that is wrong, so that it can be said at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mlgrade.errors import MlgradeError

MAX_LISTED = 50


class Problems(MlgradeError):
    def __init__(self, each: Sequence[str]) -> None:
        super().__init__(each)
        self.each = list(each)

    def __str__(self) -> str:
        more = [f"… and {len(self.each) - MAX_LISTED} more."] if self.each[MAX_LISTED:] else []
        return "\n".join([*self.each[:MAX_LISTED], *more, "Nothing was changed."])


@contextmanager
def noted(problems: list[str], where: str = "") -> Iterator[None]:
    """An error inside is added to `problems`, and reading goes on after it."""
    try:
        yield
    except MlgradeError as error:
        each = error.each if isinstance(error, Problems) else [str(error)]
        problems += [f"{where}: {one}" if where else one for one in each]

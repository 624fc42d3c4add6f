"""The pairs of similar work, as staff read them: `similar.html`, `similar.csv` and at the desk."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from mlgrade.file_io import write_atomically
from mlgrade.reports.pages import page
from mlgrade.store.folder import SIMILAR_FILES, OutputFolder
from mlgrade.store.similar import Dismissal, Findings, FoundPair, Side, Similar
from mlgrade.submissions.sheets import as_text, save, to_csv

PAGE, SHEET = SIMILAR_FILES
MAX_PAIRS_IN_FULL = 200


class Member(NamedTuple):
    """A student of this class has an `alias`. `key` is what the sheet calls them."""

    key: str
    name: str
    alias: str = ""
    is_dropped: bool = False


class Row(NamedTuple):
    pair: FoundPair
    members: list[list[Member]]
    dismissal: Dismissal | None


class SimilarPair(NamedTuple):
    """A row of `similar.csv`. A score of 1 is just enough to be reported."""

    student_a: str
    student_b: str
    score: float


class SimilarReport:
    """Names and dismissals are as they are now, whenever the findings were made."""

    def __init__(self, folder: OutputFolder, findings: Findings) -> None:
        self.findings, self._folder = findings, folder
        rows = folder.database.run(
            "SELECT key, name, alias, key NOT IN (SELECT key FROM enrolled) FROM students"
        )
        self._class = {row["alias"]: Member(*row) for row in rows}
        dismissals = Similar(folder).dismissals()
        every = (
            Row(pair, list(map(self._members, pair.sides)), dismissals.get(pair.id))
            for pair in findings.pairs
        )
        self.rows = [row for row in every if all(row.members)]
        self.open = [row for row in self.rows if not row.dismissal]
        self.dismissed = [row for row in self.rows if row.dismissal]

    def _members(self, side: Side) -> list[Member]:
        if not side.source:
            return [self._class[alias] for alias in side.names if alias in self._class]
        # Last year's folder often has the same name as this year's.
        where = "/".join(Path(side.source).parts[-3 if side.names else -1 :])
        earlier = [
            Member(f"{where}: {name}", f"{name}, in {where}") for name in side.names.values()
        ]
        return earlier or [Member(where, where)]

    @property
    def is_outdated(self) -> bool:
        return self.findings.state != Similar(self._folder).state()

    def pairs(self) -> Iterator[SimilarPair]:
        """Each member of a group has a row of their own."""
        for row in self.open:
            for a, b in product(*row.members):
                yield SimilarPair(a.key, b.key, row.pair.score)

    def write(self) -> None:
        outline, path = self._folder.outline, self._folder.path
        html = page("similar.html.j2", {}, outline=outline, report=self, in_full=MAX_PAIRS_IN_FULL)
        write_atomically(path / PAGE, html)
        rows = [(as_text(a), as_text(b), f"{score:.2f}") for a, b, score in self.pairs()]
        save(path / SHEET, to_csv([SimilarPair._fields, *rows]))

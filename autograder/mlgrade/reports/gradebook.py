"""gradebook.csv: a row for each student. An edit to it counts for nothing, but is never lost."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_atomically
from mlgrade.rendering import number
from mlgrade.store.folder import GRADEBOOK, OutputFolder
from mlgrade.store.outline import Outline
from mlgrade.store.scorecard import Scorecard
from mlgrade.submissions.sheets import BOM, as_text, identity, parse_number, read_sheet

UNMARKED = "unmarked"
AS_WRITTEN = f".{GRADEBOOK}"
MAX_EDITS_LISTED = 5

Scores = dict[str, float | None]


def header(outline: Outline) -> list[str]:
    written = [as_text(part.id) for part in outline.written]
    return [
        *("student", "name", "status", *map(as_text, outline.questions), "auto", "auto_max"),
        *(*written, "unmarked", "late_penalty", "total", "total_max"),
    ]


def row(outline: Outline, card: Scorecard) -> list[str]:
    def mark(value: float | None) -> str:
        return "" if value is None else number(value)

    auto, penalty = (None, None) if card.total is None else (card.auto, card.penalty)
    return [
        *(as_text(card.student.key), as_text(card.student.name), card.result.status),
        *(mark(card.code_scores.get(id)) for id in outline.questions),
        *(mark(auto), number(outline.auto_points)),
        *(UNMARKED if score is None else number(score) for score in card.written_scores.values()),
        *(str(card.unmarked), mark(penalty), mark(card.total), number(outline.points)),
    ]


def scores(card: Scorecard) -> Scores:
    """The marks whose movement a regrade reports."""
    code = {id: score for id, score in card.code_scores.items() if score is not None}
    return {**code, **card.written_scores, "late_penalty": card.penalty}


def write(folder: OutputFolder, text: str) -> None:
    """Call this while publishing is held."""
    path, ours = folder.path / GRADEBOOK, folder.path / AS_WRITTEN
    new = (BOM + text).encode("utf-8", "replace")  # without that mark, Excel garbles accents
    found, written = (file.read_bytes() if file.exists() else None for file in (path, ours))
    if found is not None and found not in (new, written):
        _keep_edits(folder, found)
    for file, content in ((path, found), (ours, written)):
        if content != new:
            write_atomically(file, new)


def _keep_edits(folder: OutputFolder, edited: bytes) -> None:
    ours = folder.path / AS_WRITTEN
    try:
        theirs = _cells(folder.path / GRADEBOOK)
        before = _cells(ours) if ours.exists() else _last_scores(folder, theirs)
        edits = list(_edits(before, theirs))
    except MlgradeError:
        edits = ["it was saved in a form that cannot be compared"]
    if not edits:
        return
    name = time.strftime(f"gradebook.edited-%Y%m%d-%H%M%S-{len(edited)}.csv")
    write_atomically(folder.path / name, edited, is_precious=True)
    listed = "; ".join(edits[:MAX_EDITS_LISTED]) + ("; …" if edits[MAX_EDITS_LISTED:] else "")
    notice = (
        f"{GRADEBOOK} had been edited ({listed}). Such edits do not count: use `mlgrade override` "
        f"or the desk. Your copy is kept as {name}; delete it to end this notice."
    )
    folder.database.set(edits=folder.database.setting("edits", {}) | {name: notice})


def notices_of_edits(folder: OutputFolder) -> list[str]:
    edits: dict[str, str] = folder.database.setting("edits", {})
    return [notice for name, notice in edits.items() if (folder.path / name).exists()]


Cells = Mapping[tuple[str, str], str]


def _cells(path: Path) -> Cells:
    sheet = read_sheet(path, "student", "total", advice="")
    key = sheet.column("student")
    names = [name.strip() for name in sheet.header.cells]
    return {
        (identity(row[key]), name): row[n] for row in sheet.rows for n, name in enumerate(names)
    }


def _last_scores(folder: OutputFolder, theirs: Cells) -> Cells:
    """A folder of format 1 has no copy as written, but knows the marks that were in it."""
    last: dict[str, Scores] = folder.database.setting("scores", {})
    columns = {*header(folder.outline)}
    known = {cell: text for cell, text in theirs.items() if cell[1] in columns}
    for key, marks in last.items():
        given = {id: mark for id, mark in marks.items() if mark is not None}
        if theirs.get((identity(key), "total")):
            total = sum(given.values()) - 2 * given.get("late_penalty", 0)
            known[identity(key), "total"] = number(total)
            known |= {(identity(key), id): UNMARKED for id in marks.keys() - given.keys()}
            known |= {(identity(key), id): number(mark) for id, mark in given.items()}
    return known


def _edits(before: Cells, after: Cells) -> Iterator[str]:
    for (student, column), new in after.items():
        old = before.get((student, column), "")
        numbers = [parse_number(cell) for cell in (old, new)]
        is_same = identity(old) == identity(new) or (
            numbers[0] is not None and numbers[0] == numbers[1]
        )
        if not is_same:
            yield f"{student}, {column}: {new or 'a blank'} for {old or 'a blank'}"
    for student in sorted({cell[0] for cell in before} - {cell[0] for cell in after}):
        yield f"{student}'s row was deleted"

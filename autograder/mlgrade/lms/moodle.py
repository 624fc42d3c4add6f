"""Moodle: the names in its submissions download, and the shape of its grading worksheet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mlgrade.read.listing import ListedFile
from mlgrade.read.sheets import Sheet, read_sheet
from mlgrade.store.people import HandIn, Student

# Only the default group has no id. A file follows "/", "_/" in older releases, or "_" when flat.
DOWNLOADED = re.compile(
    r"(?P<owner>(?P<name>[^/]*?)(?:_(?P<id>\d+))?)"
    r"_assignsubmission_(?P<plugin>[a-z]+)(?:_?/|_)(?P<file>.+)"
)

ID_COLUMN = "Identifier"
OTHER_ID_COLUMNS = ("ID number", "Email address", "Username")
NAME_COLUMNS = ("Full name", "First name", "Last name", "Surname")
GRADE_COLUMN = "Grade"
MAXIMUM_COLUMN = "Maximum grade"
GROUP_COLUMN = "Group"


def hand_ins(listing: Sequence[ListedFile]) -> tuple[list[HandIn], list[ListedFile]]:
    """The students or groups in a download, and the files that Moodle did not name."""
    uploads: dict[str, list[tuple[re.Match[str], ListedFile]]] = defaultdict(list)
    strays = []
    for listed in listing:
        if found := DOWNLOADED.fullmatch(listed.name):
            uploads[found["owner"]].append((found, listed))
        else:
            strays.append(listed)
    return [_hand_in(files) for files in uploads.values()], strays


def _hand_in(files: Sequence[tuple[re.Match[str], ListedFile]]) -> HandIn:
    first = files[0][0]
    student = Student(first["owner"], first["name"], {"moodle": first["id"]} if first["id"] else {})
    listing = tuple(replace(listed, name=found["file"]) for found, listed in files)
    if any(found["plugin"] == "onlinetext" for found, _ in files):
        return HandIn(student, listing, ("Moodle holds a text entry, typed into its own editor.",))
    return HandIn(student, listing)


def read_worksheet(path: Path, grade_column: str | None) -> Sheet:
    """Moodle translates its headings, so the grade column's name also marks the header row."""
    return read_sheet(
        path,
        (ID_COLUMN, *OTHER_ID_COLUMNS, *([grade_column] if grade_column else [])),
        advice="Use the assignment's 'Download grading worksheet' in Moodle; "
        "if it is not in English, name its grade column.",
    )


def id_column(sheet: Sheet) -> int | None:
    """The column of "Participant 123", which in any language is the worksheet's first."""
    return 0 if _is_translated(sheet) else sheet.column(ID_COLUMN)


def name_columns(sheet: Sheet) -> list[int | None]:
    return [1] if _is_translated(sheet) else [sheet.column(name) for name in NAME_COLUMNS]


def _is_translated(sheet: Sheet) -> bool:
    return (
        len(sheet.header.cells) > 2
        and all(sheet.column(name) is None for name in (ID_COLUMN, *OTHER_ID_COLUMNS))
        and all(re.fullmatch(r"\D+\d+", row[0]) for row in sheet.rows)
    )


def participant_id(cell: str) -> str:
    return re.sub(r"^\D+", "", cell)


def assignment_title(heading: str) -> str:
    """A gradebook column's heading without what Moodle puts round the title."""
    return re.sub(r"(?i)^\s*Assignment:|\(Real\)\s*$", "", heading)

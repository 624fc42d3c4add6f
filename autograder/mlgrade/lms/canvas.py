"""Canvas: the names in its submissions download, and the shape of its gradebook."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from posixpath import splitext

from mlgrade.read.listing import ListedFile
from mlgrade.read.sheets import Row, Sheet, read_sheet, squash
from mlgrade.store.people import HandIn, Student

DOWNLOADED = re.compile(
    r"(?:(?P<anon_late>LATE_)?anon_(?P<anon>[A-Za-z0-9]{5})"
    # A small number before both ids ends a name such as team_3.
    r"|(?P<name>[^/]*?(?:_\d\d?(?=(?:_LATE)?_\d{3,}_\d{3,}_))?)"
    # A year and a month are a time stamp, as in Otter's exports, not two ids.
    r"(?P<late>_LATE|[-_]late)?_(?!20\d\d_\d\d?_)(?P<user>[1-9]\d*))"
    r"_(?:(?P<attachment>[1-9]\d*)_(?P<file>[^/]+)|(?P<entry>text|link)\.html)"
)
RESUBMITTED = re.compile(r"(?<=.)-(?:[1-9]\d?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$")
PROGRAMS = (".py", ".ipynb", ".zip")

ID_COLUMN = "ID"
OTHER_ID_COLUMNS = ("SIS User ID", "SIS Login ID", "Integration ID")
NAME_COLUMNS = ("Student", "FirstName", "LastName")


def hand_ins(listing: Sequence[ListedFile]) -> tuple[list[HandIn], list[ListedFile]]:
    """The students in a download, and the files that Canvas did not name."""
    uploads: dict[str, list[tuple[re.Match[str], ListedFile]]] = defaultdict(list)
    strays = []
    for listed in listing:
        found = DOWNLOADED.fullmatch(listed.name)
        if found and found["anon"]:
            uploads[f"anon_{found['anon']}"].append((found, listed))
        elif found and found["name"] == found["name"].lower():
            uploads[f"{found['name']}_{found['user']}"].append((found, listed))
        else:
            strays.append(listed)
    return [_hand_in(key, files) for key, files in uploads.items()], strays


def _hand_in(key: str, files: list[tuple[re.Match[str], ListedFile]]) -> HandIn:
    # Attachment ids rise with time.
    files.sort(key=lambda file: -int(file[0]["attachment"] or 0))
    first = files[0][0]
    student = Student(
        key,
        first["name"] or key,
        {"canvas": first["user"]} if first["user"] else {},
        marked_late=any(found["late"] or found["anon_late"] for found, _ in files),
    )
    names = [found["file"] or f"{found['entry']}.html" for found, _ in files]
    notes = [
        f"Canvas holds a {found['entry']} entry, not an uploaded file."
        for found, _ in files
        if found["entry"]
    ]
    listing = []
    for (_, listed), name, own in zip(files, names, _own_names(names), strict=True):
        listing.append(replace(listed, name=own))
        if own != name:
            notes.append(f"Canvas numbers repeated uploads, so {name} is read as {own}.")
    return HandIn(student, tuple(listing), tuple(notes))


def _own_names(newest_first: Sequence[str]) -> list[str]:
    """The newest copy of each file takes the name that the student gave it."""
    bare = [RESUBMITTED.sub("", stem) + suffix for stem, suffix in map(splitext, newest_first)]
    copies, given = Counter(bare), set(newest_first)
    names, taken = [], set()
    for name, own in zip(newest_first, bare, strict=True):
        stem, suffix = splitext(name)
        # fold-1.csv beside fold-2.csv is the student's own numbering.
        if suffix.lower() not in PROGRAMS and copies[own] > 1 and own not in given:
            names.append(name)
        elif own in taken:
            names.append(f"{stem}-older{suffix}" if name == own else name)
        else:
            names.append(own)
        taken.add(own)
    return names


def read_gradebook(path: Path) -> Sheet:
    return read_sheet(
        path,
        NAME_COLUMNS,
        (ID_COLUMN, *OTHER_ID_COLUMNS),
        advice="Use the file from Grades > Export in Canvas.",
    )


def is_points_row(row: Row) -> bool:
    return any("pointspossible" in squash(cell) for cell in row.cells)


def is_test_student(name: str) -> bool:
    """Whether this is the row that Canvas adds when staff use Student View."""
    return squash(name) in ("studenttest", "teststudent")


def is_excused(cell: str) -> bool:
    return cell.upper() in ("EX", "EXCUSED")


def assignment_title(heading: str) -> str:
    """A column's heading without the assignment's id."""
    return re.sub(r"[(（]\d+[)）]\s*$", "", heading)

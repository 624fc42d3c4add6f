"""Brightspace: the names in its submissions download, by which it also takes feedback back."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timezone
from typing import NamedTuple

from mlgrade.lms.canvas import PROGRAMS
from mlgrade.store.people import HandIn, Origin, Student
from mlgrade.submissions.dates import parse_time
from mlgrade.submissions.listing import ListedFile

# Each upload has a folder. Older releases put the same details before each file's name.
DOWNLOADED = re.compile(
    r"(?P<address>(?P<user>\d+)-\d+ - (?P<name>[^/]+?)) - "
    r"(?P<date>(?:(?! - )[^/])*\b20\d\d\b[^/]*?)(?:/| - )(?P<file>.+)"
)
_CLOCK = re.compile(r"\b(\d\d?)[:_.h]?(\d\d)(\s*[AP]M)?$", re.IGNORECASE)
_INDEX = "index.html"


class _File(NamedTuple):
    parts: re.Match[str]
    time: datetime | None
    listed: ListedFile


def hand_ins(listing: Sequence[ListedFile]) -> tuple[list[HandIn], list[ListedFile]]:
    """The students in a download, and the files that Brightspace did not name."""
    uploads: dict[str, list[_File]] = defaultdict(list)
    strays = []
    for listed in listing:
        if parts := DOWNLOADED.fullmatch(listed.name):
            own = replace(listed, name=parts["file"])
            uploads[parts["user"]].append(_File(parts, _time(parts["date"]), own))
        elif listed.name != _INDEX:
            strays.append(listed)
    return list(map(_hand_in, uploads.values())), strays


def _hand_in(files: list[_File]) -> HandIn:
    """An upload may hold only the file that was added, so a student's uploads are merged."""
    parts = files[0].parts
    name, username = _name_and_username(parts["name"])
    ids = {"brightspace": parts["user"]} | ({"username": username} if username else {})
    student = Student(f"{name}_{parts['user']}", name, ids)
    origin = Origin("brightspace", address=parts["address"])
    if not all(file.time for file in files):
        note = f"The date {parts['date']!r} cannot be read, so the best of their uploads counts."
        return HandIn(student, tuple(file.listed for file in files), (note,), origin)
    files.sort(key=lambda file: file.time or datetime.min, reverse=True)
    newest = {file.listed.name: file for file in reversed(files)}
    kept = [file for file in files if newest[file.listed.name] is file]
    # A report that was added afterwards does not make the code late.
    time = next((f for f in kept if f.listed.name.lower().endswith(PROGRAMS)), kept[0]).time
    assert time
    return HandIn(
        replace(student, submitted_at=time),
        tuple(file.listed for file in kept),
        origin=replace(origin, order=time.replace(tzinfo=timezone.utc).timestamp()),
    )


def _name_and_username(shown: str) -> tuple[str, str]:
    """Some sites add a student number or a username to the name."""
    words = [word.strip("()#") for word in shown.split() if word != "-"]
    for at in (0, -1):
        is_an_id = re.search(r"[\d@]", words[at]) or (
            at == 0 and len(words) > 2 and words[0].islower() and "," not in shown
        )
        # In "Group 12", the number is part of the name.
        if is_an_id and len(words) > 1 and len(words[at]) > 3:
            username = words.pop(at)
            return " ".join(words), username
    return shown, ""


def _time(date: str) -> datetime | None:
    """Without a zone, which the download does not give."""
    try:
        return parse_time(_CLOCK.sub(r"\1:\2\3", date), timezone.utc).replace(tzinfo=None)
    except ValueError:
        return None

"""Canvas: the names in its submissions download, by which it also takes feedback back."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from posixpath import splitext
from statistics import median
from typing import NamedTuple

from mlgrade.store.people import HandIn, Origin, Student
from mlgrade.submissions.listing import ListedFile

_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]{5})")
# A year and a month are a time stamp, as in Otter's exports, not two ids.
_USER = re.compile(r"(?P<late>_LATE|[-_]late)?_(?!20\d\d_\d\d?_)(?P<id>[1-9]\d*)")
_REST = re.compile(r"_(?:(?P<attachment>[1-9]\d*)_(?P<file>[^/]+)|(?P<entry>text|link)\.html)")
_GROUP = re.compile(r"(group|team|pair|project|gruppe|grupo|groupe)$")
RESUBMITTED = re.compile(r"(?<=.)-(?:[1-9]\d?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$")
MIN_ID_DIGITS = 3
PROGRAMS = (".py", ".ipynb", ".zip")


class Reading(NamedTuple):
    """One way to take a downloaded file's name apart. An anonymous one has no `user`."""

    key: str
    name: str
    user: str
    is_late: bool
    attachment: int
    file: str


def readings(downloaded: str) -> list[Reading]:
    """There are several where a name ends in a number, or a file's name starts with one."""
    anonymous = _ANONYMOUS.match(downloaded)
    cuts = (cut.start() for cut in re.finditer("[-_]", downloaded))
    owners = [anonymous] if anonymous else [_USER.match(downloaded, cut) for cut in cuts]
    found: dict[int, Reading] = {}
    for owner in filter(None, owners):
        name, rest = downloaded[: owner.start()], _REST.fullmatch(downloaded, owner.end())
        if rest and name == name.lower() and "/" not in name and owner.end() not in found:
            key = f"{'anon' if anonymous else name}_{owner['id']}"
            found[owner.end()] = Reading(
                key,
                name or key,
                "" if anonymous else owner["id"],
                bool(owner["late"]),
                int(rest["attachment"] or 0),
                rest["file"] or f"{rest['entry']}.html",
            )
    every = list(found.values())
    return [one for one in every if one.is_late][:1] or every


def _likeliest(choices: list[Reading], attachments: list[int]) -> Reading:
    """`attachments` are the ids in the class's plain names. A class's are all of a size."""
    first, *others = choices
    if others and attachments:
        usual = median(attachments)
        return min(choices, key=lambda one: abs(math.log((one.attachment or usual) / usual)))
    is_numbered = _GROUP.search(first.name) or len(first.user) < MIN_ID_DIGITS
    return others[0] if others and is_numbered and len(others[0].user) >= MIN_ID_DIGITS else first


def hand_ins(listing: Sequence[ListedFile]) -> tuple[list[HandIn], list[ListedFile]]:
    """The students in a download, and the files that Canvas did not name."""
    choices = [readings(listed.name) for listed in listing]
    attachments = [one[0].attachment for one in choices if len(one) == 1 and one[0].attachment]
    uploads: dict[str, list[tuple[Reading, ListedFile]]] = defaultdict(list)
    strays = []
    for listed, possible in zip(listing, choices, strict=True):
        if possible:
            reading = _likeliest(possible, attachments)
            uploads[reading.key].append((reading, listed))
        else:
            strays.append(listed)
    return list(map(_hand_in, uploads.values())), strays


def _hand_in(files: list[tuple[Reading, ListedFile]]) -> HandIn:
    # Attachment ids rise with time.
    files.sort(key=lambda file: -file[0].attachment)
    first = files[0][0]
    ids = {"canvas": first.user} if first.user else {}
    student = Student(first.key, first.name, ids, marked_late=any(r.is_late for r, _ in files))
    listing, notes, downloaded = [], [], {}
    for (reading, listed), own in zip(files, _own_names([r.file for r, _ in files]), strict=True):
        listing.append(replace(listed, name=own))
        downloaded[own] = listed.name
        if not reading.attachment:
            notes.append(f"Canvas holds a {Path(own).stem} entry, not an uploaded file.")
        if own != reading.file:
            notes.append(f"Canvas numbers repeated uploads, so {reading.file} is read as {own}.")
    origin = Origin("canvas", first.attachment, downloaded)
    return HandIn(student, tuple(listing), tuple(notes), origin)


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


def feedback_name(downloaded: str) -> str | None:
    """It keeps every number of the name, whichever are the ids. An entry has no file to answer."""
    stem, suffix = splitext(downloaded)
    has_ids = any(reading.attachment for reading in readings(downloaded))
    # Canvas skips a name whose last piece starts with "link".
    return f"{stem}_feedback{suffix}" if has_ids else None

"""Moodle: the names in its submissions download, by which it also takes feedback back."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from mlgrade.store.people import HandIn, Student
from mlgrade.submissions.listing import ListedFile

# Only the default group has no id. A file follows "/", "_/" in older releases, or "_" when flat.
DOWNLOADED = re.compile(
    r"(?P<owner>(?P<name>[^/]*?)(?:_(?P<id>\d+))?)"
    r"_assignsubmission_(?P<plugin>[a-z]+)(?:_?/|_)(?P<file>.+)"
)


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


def address_of(student: Student) -> str:
    """The folder for their feedback. Moodle cannot address its default group, which has no id."""
    name, id = re.sub(r"[_/\\]", " ", student.name), student.ids.get("moodle")
    return f"{name}_{id}_assignsubmission_file" if id else ""

"""Gradescope: its submissions export, and the metadata that it gives an autograder."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any
from zipfile import BadZipFile
from zlib import error as InflateError

from mlgrade.errors import MlgradeError
from mlgrade.store.people import HandIn, Origin, Student
from mlgrade.submissions.dates import parse_time
from mlgrade.submissions.listing import ListedFile

METADATA = "submission_metadata.yml"
SUBMISSION = re.compile(r"submission_\d+/")


def hand_ins(listing: Sequence[ListedFile]) -> tuple[list[HandIn], list[ListedFile]]:
    """A hand-in for each submitter in an export, and the files that its metadata does not list."""
    metadata = next((listed for listed in listing if listed.name == METADATA), None)
    if metadata is None or not any(SUBMISSION.match(listed.name) for listed in listing):
        return [], list(listing)
    records = _records(metadata)
    files: dict[str, list[ListedFile]] = defaultdict(list)
    strays = []
    for listed in listing:
        folder, _, name = listed.name.partition("/")
        if folder in records:
            files[folder].append(replace(listed, name=name or folder))
        elif listed is not metadata:
            strays.append(listed)
    found = []
    for folder, record in records.items():
        people = [_fields(person) for person in _listed(record.get("submitters"))]
        notes = [] if people else [f"{METADATA} names no submitter for {folder}."]
        if not files[folder]:
            notes.append(f"The export has no files in {folder}.")
        for student in _students(people, _time(record.get("created_at")), folder):
            time = student.submitted_at
            origin = Origin("gradescope", time.timestamp() if time else 0)
            found.append(HandIn(student, tuple(files[folder]), tuple(notes), origin))
    return found, strays


def submitters(metadata: dict[str, Any]) -> list[tuple[Student, datetime | None]]:
    """Each user in submission_metadata.json, with their own due date if it is an extension."""
    users = [_fields(user) for user in _listed(metadata.get("users"))]
    students = _students(users, _time(metadata.get("created_at")), "anonymous")
    common = _due_date(metadata)
    own = [_due_date(user) for user in users or [{}]]
    return [
        (student, due if due and common and due > common else None)
        for student, due in zip(students, own, strict=True)
    ]


def _records(metadata: ListedFile) -> dict[str, dict[str, Any]]:
    import yaml

    # The safest loader: it builds only text, so ids keep their zeros and Ruby's tags mean nothing.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    advice = "Export the submissions from Gradescope again."
    if metadata.open is None:
        raise MlgradeError(f"Cannot read {METADATA}: {metadata.refusal}. {advice}")
    try:
        with metadata.open() as file:
            # Exports can have an end-of-document marker between two records.
            text = re.sub(rb"(?m)^\.\.\.[ \t\r]*$", b"", file.read())
        documents = list(yaml.load_all(text, loader))
    except (yaml.YAMLError, OSError, BadZipFile, InflateError) as error:
        raise MlgradeError(f"Cannot read {METADATA}: {error}\n{advice}") from None
    records = {
        name: _fields(record) for each in documents for name, record in _fields(each).items()
    }
    if not records:
        raise MlgradeError(f"{METADATA} lists no submissions. {advice}")
    return records


def _students(
    people: Sequence[Mapping[str, Any]], submitted_at: datetime | None, fallback: str
) -> list[Student]:
    """Keys avoid the submission's id, which changes with every resubmission."""
    students = []
    for person in people or [{}]:
        ids = {kind: value for kind in ("sid", "email") if (value := _text(person.get(kind)))}
        name = _text(person.get("name"))
        key = ids.get("email", "").lower() or ids.get("sid") or name or fallback
        students.append(Student(key, name or key, ids, submitted_at=submitted_at))
    group = " & ".join(sorted(student.name for student in students)) if len(students) > 1 else ""
    return [replace(student, group=group) for student in students]


def _fields(record: object) -> dict[str, Any]:
    """A mapping without the colon that Ruby puts before its keys."""
    if not isinstance(record, dict):
        return {}
    return {key.lstrip(":"): value for key, value in record.items()}


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _text(value: object) -> str:
    return "" if value in (None, "~", "null") else str(value).strip()


def _due_date(owner: Mapping[str, Any]) -> datetime | None:
    return _time(_fields(owner.get("assignment")).get("due_date"))


def _time(value: object) -> datetime | None:
    """None for a time that cannot be read, which leaves any lateness to a person."""
    try:
        return parse_time(_text(_fields(value).get("utc", value)))
    except ValueError:
        return None

"""Blackboard: the names in its submissions download, and the receipt beside each attempt."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from itertools import pairwise, takewhile

from mlgrade.errors import MlgradeError
from mlgrade.store.people import HandIn, Origin, Student
from mlgrade.submissions.listing import ListedFile

_DOWNLOADED = re.compile(
    r"(?P<owner>[^/]+?)_attempt_"
    r"(?P<stamp>20\d\d-[01]\d-[0-3]\d-[0-2]\d-[0-5]\d-[0-5]\d)(?:\.txt|_(?P<file>.+))"
)
_PERSON = re.compile(r"(?P<name>.*?)\s*\((?P<username>[^()]+)\)")
MAX_RECEIPT_BYTES = 1_000_000


@dataclass
class _Attempt:
    """`receipt` has what follows the colon on each line, since the labels are translated."""

    receipt: list[str] = field(default_factory=list)
    files: list[tuple[str, ListedFile]] = field(default_factory=list)


def hand_ins(listing: Sequence[ListedFile]) -> tuple[list[HandIn], list[ListedFile]]:
    """Each student's latest attempt, and the files that Blackboard did not name."""
    attempts: dict[str, dict[str, _Attempt]] = defaultdict(lambda: defaultdict(_Attempt))
    strays = []
    for listed in listing:
        if not (parts := _DOWNLOADED.fullmatch(listed.name)):
            strays.append(listed)
        elif parts["file"]:
            attempts[parts["owner"]][parts["stamp"]].files.append((parts["file"], listed))
        else:
            attempts[parts["owner"]][parts["stamp"]].receipt = _receipt(listed)
    title = _shared_title(attempts)
    return [_hand_in(owner, title, own) for owner, own in attempts.items()], strays


def _shared_title(owners: Iterable[str]) -> str:
    places = zip(*(owner.split("_")[:-1] for owner in owners), strict=False)
    shared = takewhile(lambda pieces: len(set(pieces)) == 1, places)
    return "".join(f"{pieces[0]}_" for pieces in shared)


def _receipt(listed: ListedFile) -> list[str]:
    if not listed.open:
        return []
    try:
        with listed.open() as file:
            text = file.read(MAX_RECEIPT_BYTES).decode("utf-8-sig", "replace")
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise MlgradeError(f"Cannot read {listed.name}: {error}. Download it again.") from None
    return [line.partition(":")[2].strip() for line in text.splitlines() if ":" in line]


def _hand_in(owner: str, title: str, attempts: dict[str, _Attempt]) -> HandIn:
    stamp = max(attempts)
    latest = attempts[stamp]
    # Titles and usernames may both hold underscores, so the receipt says where one ends.
    person = _PERSON.fullmatch(latest.receipt[0]) if latest.receipt else None
    if person and owner.endswith(f"_{person['username']}"):
        name, username = person["name"], person["username"]
    else:
        name = username = owner.removeprefix(title)
    originals = {stored: original for original, stored in pairwise(latest.receipt)}
    listing = tuple(
        replace(listed, name=re.sub(r"[/\\]", "_", originals.get(listed.name) or own))
        for own, listed in latest.files
    )
    notes = [] if listing else ["Blackboard holds only text for this attempt, and no file."]
    if len(attempts) > 1:
        notes.append(f"This is the latest of their {len(attempts)} attempts.")
    try:
        time = datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")  # the download gives no zone
    except ValueError:
        raise MlgradeError(f"{owner}_attempt_{stamp} has no real date. Rename it.") from None
    student = Student(username, name, {"username": username}, submitted_at=time)
    order = time.replace(tzinfo=timezone.utc).timestamp()
    return HandIn(student, listing, tuple(notes), Origin("blackboard", order))

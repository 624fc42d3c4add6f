"""nbgrader's `submitted` folder: a folder for each student, and in it one for each assignment."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timezone

from mlgrade.errors import MlgradeError
from mlgrade.store.people import HandIn, Origin, Student
from mlgrade.submissions.dates import parse_time
from mlgrade.submissions.listing import ListedFile

FOLDER = "submitted"
TIMESTAMP = "timestamp.txt"


def is_submitted(listing: Sequence[ListedFile], name: str, assignment: str) -> bool:
    """`name` is that of the folder that was given."""
    paths = [listed.name.split("/") for listed in listing]
    is_named = name == FOLDER and any(path[1:-1][:1] == [assignment] for path in paths)
    return is_named or any(path[2:] == [TIMESTAMP] for path in paths)


def hand_ins(listing: Sequence[ListedFile], assignment: str) -> tuple[list[HandIn], list[str]]:
    """The hand-ins for this assignment, and notices."""
    work: dict[str, dict[str, list[ListedFile]]] = defaultdict(lambda: defaultdict(list))
    for listed in (listed for listed in listing if listed.name.count("/") > 1):
        student, folder, name = listed.name.split("/", 2)
        work[folder][student].append(replace(listed, name=name))
    if assignment not in work and len(work) > 1:
        raise MlgradeError(
            f"The students have handed in {', '.join(sorted(work))}, but nothing for {assignment}."
        )
    folder = assignment if assignment in work else next(iter(work))
    everyone = {listed.name.partition("/")[0] for listed in listing if "/" in listed.name}
    absent = ", ".join(sorted(everyone - work[folder].keys()))
    notices = [f"These have no folder {folder}, and get no row: {absent}."] if absent else []
    return [_hand_in(*item) for item in work[folder].items()], notices


def _hand_in(key: str, files: list[ListedFile]) -> HandIn:
    own = tuple(listed for listed in files if listed.name != TIMESTAMP)
    for stamp in (listed for listed in files if listed.name == TIMESTAMP):
        if stamp.open:
            with stamp.open() as file:
                text = file.read(200).decode("utf-8-sig", "replace").strip()
            try:
                time = parse_time(text, timezone.utc)
            except ValueError as error:
                return HandIn(Student(key, key), own, (f"{TIMESTAMP} is not used: {error}.",))
            origin = Origin("nbgrader", time.timestamp())
            return HandIn(Student(key, key, submitted_at=time), own, (), origin)
    return HandIn(Student(key, key), own)

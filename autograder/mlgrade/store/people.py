"""Who handed in what."""

from dataclasses import dataclass, field
from datetime import datetime

from mlgrade.submissions.listing import ListedFile


@dataclass(frozen=True)
class Student:
    """One gradebook row.

    `key` is unique in a class even where letter case is ignored, is safe as a file's stem, and
    stays the same when the class is downloaded again. `ids` holds whichever of `canvas`,
    `moodle`, `brightspace`, `sid`, `username` and `email` the download gave. `submitted_at` has no
    zone if the download gave none.
    """

    key: str
    name: str
    ids: dict[str, str] = field(default_factory=dict)
    group: str = ""
    submitted_at: datetime | None = None
    marked_late: bool = False


@dataclass(frozen=True)
class Origin:
    """Where an upload stands in its LMS, which gives a later one a higher `order`, or none.

    Feedback goes back by `names`, which has what the download called each of its files, or else to
    the folder `address`. In a course, `receipt` is the id under which the ledger holds it.
    """

    layout: str = ""
    order: float = 0
    names: dict[str, str] = field(default_factory=dict)
    address: str = ""
    receipt: str = ""

    def precedes(self, other: "Origin") -> bool:
        return self.layout == other.layout and 0 < self.order < other.order


@dataclass(frozen=True)
class HandIn:
    """A student's files, newest first. `notes` tell staff what was done with them."""

    student: Student
    listing: tuple[ListedFile, ...]
    notes: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)

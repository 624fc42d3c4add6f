"""The output folder. Its records are the source of all else in it, except marks.csv."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from mlgrade.errors import MlgradeError
from mlgrade.judge.verdicts import Result
from mlgrade.storage import write_atomically
from mlgrade.store.lateness import Lateness
from mlgrade.store.marks import AnswerToMark, MarkSheet
from mlgrade.store.people import Student
from mlgrade.store.scorecard import Outline, Scorecard

FORMAT = 1
MANIFEST = "mlgrade.json"
MARKS = "marks.csv"
CLASS_FILES = ("gradebook.csv", "report.html", "written.html")
SUBFOLDERS = ("records", "results", "feedback")

Scores = dict[str, float | None]


@dataclass(frozen=True)
class Record:
    """One student's result, with digests of the upload and the assignment that gave it."""

    student: Student
    upload: str
    exam: str
    result: Result
    intake_notes: list[str] = field(default_factory=list)
    lateness: Lateness | None = None

    def wanted(self, outline: Outline) -> list[AnswerToMark]:
        answers = self.result.written
        return [
            AnswerToMark(self.student.key, w.id, w.points, answers.get(w.id, ""))
            for w in outline.written
        ]

    def scorecard(self, outline: Outline, sheet: MarkSheet) -> Scorecard:
        marks = {wanted.question: sheet.mark_for(wanted) for wanted in self.wanted(outline)}
        return Scorecard(self.student, self.result, self.lateness, marks)


@dataclass(frozen=True)
class Manifest:
    """`scores` are those of the last run that finished, to tell whose marks the next one moves."""

    outline: Outline
    finished: bool
    scores: dict[str, Scores]
    late_flags: list[str]


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def held(self, outline: Outline, late_flags: list[str]) -> Iterator[Manifest]:
        """Make the folder, or take it over for one run."""
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / MANIFEST).exists():
            self._require_nothing_to_lose()
        with open(self.path / ".lock", "w") as lock:
            try:
                # Unlike flock, this is not inherited, so it ends with this process.
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise MlgradeError(f"Another run is writing to {self.path}.") from None
            started = Manifest(outline, False, {}, late_flags)
            if (self.path / MANIFEST).exists():
                started = self._continued(self.manifest(), started)
            self.save_manifest(started)
            for name in SUBFOLDERS:
                (self.path / name).mkdir(exist_ok=True)
            yield started

    def _continued(self, before: Manifest, started: Manifest) -> Manifest:
        if before.outline.name != started.outline.name:
            raise MlgradeError(
                f"{self.path} holds the marks for {before.outline.name}. Choose another --out."
            )
        if dropped := [flag for flag in before.late_flags if flag not in started.late_flags]:
            raise MlgradeError(
                f"{self.path} was graded with {' and '.join(dropped)}: give that again, or the "
                "deductions would vanish. To waive them, set percent_per_day to 0."
            )
        return replace(started, scores=before.scores)

    def holds(self, path: Path) -> bool:
        """Whether `path` is, or is inside, something that grading writes or reads here."""
        names = (MANIFEST, MARKS, *CLASS_FILES, *SUBFOLDERS)
        return any(path.resolve().is_relative_to((self.path / name).resolve()) for name in names)

    def _require_nothing_to_lose(self) -> None:
        for name in (*CLASS_FILES, *SUBFOLDERS):
            if (self.path / name).exists():
                raise MlgradeError(
                    f"{self.path / name} was not made by mlgrade. Move it, or choose another --out."
                )

    def manifest(self) -> Manifest:
        try:
            data = json.loads((self.path / MANIFEST).read_bytes())
            if data["format"] > FORMAT:
                raise MlgradeError(
                    f"{self.path} was written by a newer mlgrade. Upgrade to open it."
                )
            return Manifest(
                Outline.from_json(data["outline"]),
                data["finished"],
                data["scores"],
                data["late_flags"],
            )
        except (FileNotFoundError, NotADirectoryError):
            raise MlgradeError(f"{self.path} is not the output of `mlgrade grade`.") from None
        except (ValueError, KeyError, TypeError) as error:
            raise MlgradeError(
                f"{self.path / MANIFEST} is damaged. Restore it from a copy."
            ) from error

    def save_manifest(self, manifest: Manifest) -> None:
        fields = vars(manifest) | {"outline": asdict(manifest.outline)}
        write_atomically(self.path / MANIFEST, json.dumps({"format": FORMAT, **fields}))

    def students(self) -> list[str]:
        names = os.listdir(self.path / "records")
        return sorted(
            (n.removesuffix(".json") for n in names if n.endswith(".json")),
            key=lambda k: (k.casefold(), k),
        )

    def record(self, key: str) -> Record | None:
        """None if there is none, or if a power cut damaged it: it is then graded again."""
        try:
            return _record(json.loads((self.path / "records" / f"{key}.json").read_bytes()))
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def records(self, keys: list[str] | None = None) -> Iterator[Record]:
        for key in self.students() if keys is None else keys:
            if (record := self.record(key)) is None:
                raise MlgradeError(
                    f"{self.path / 'records' / key}.json is damaged. "
                    "Grade that student again, or delete it."
                )
            yield record

    def save(self, record: Record) -> None:
        time = record.student.submitted_at
        data = vars(record) | {
            "student": vars(record.student) | {"submitted_at": time and time.isoformat()},
            "result": record.result.to_json(),
            "lateness": record.lateness and vars(record.lateness),
        }
        write_atomically(self.path / "records" / f"{record.student.key}.json", json.dumps(data))


def _record(data: dict[str, Any]) -> Record:
    time = data["student"]["submitted_at"]
    data["student"] = Student(
        **data["student"] | {"submitted_at": time and datetime.fromisoformat(time)}
    )
    data["result"] = Result.from_json(data["result"])
    data["lateness"] = data["lateness"] and Lateness(**data["lateness"])
    return Record(**data)

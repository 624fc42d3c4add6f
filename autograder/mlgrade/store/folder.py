"""The output folder. Its database is the source of all else in it."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.storage import write_atomically
from mlgrade.store import format_1
from mlgrade.store.database import Database
from mlgrade.store.history import History
from mlgrade.store.marks import DESK, Markbook
from mlgrade.store.outline import Outline
from mlgrade.store.records import Record, Records
from mlgrade.store.scorecard import Scorecard
from mlgrade.store.uploads import Uploads

FORMAT = 2
MANIFEST = "mlgrade.json"
DATABASE = "mlgrade.sqlite"
MARKS = "marks.csv"
GRADEBOOK = "gradebook.csv"
CLASS_FILES = (GRADEBOOK, "report.html", "written.html")
SUBFOLDERS = ("results", "feedback")


class OutputFolder:
    """An open one, for use by one thread. A folder of an earlier format is migrated first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if _format_of(path) < FORMAT:
            with _only_run(path, waits=True):
                _migrate(path)
        self.database = Database(path / DATABASE)
        self.records = Records(self.database)
        self.uploads = Uploads(self.database)
        self.history = History(self.database)
        self.marks = Markbook(self.database, self.history)

    def close(self) -> None:
        self.database.close()

    @cached_property
    def outline(self) -> Outline:
        return Outline.from_json(self.database.setting("outline"))

    @classmethod
    @contextmanager
    def for_grading(cls, path: Path, outline: Outline) -> Iterator["OutputFolder"]:
        """Make the folder, or take it over for one run. People may go on marking meanwhile."""
        path.mkdir(parents=True, exist_ok=True)
        with _only_run(path):
            if (path / MANIFEST).exists():
                _migrate(path)
            else:
                _require_nothing_to_lose(path)
                with _new_database(path) as database:
                    database.set(outline=asdict(outline))
            with closing(cls(path)) as folder:
                if (name := folder.outline.name) != outline.name:
                    raise MlgradeError(f"{path} holds the marks for {name}. Choose another --out.")
                yield folder

    def start_a_run(self, outline: Outline, late_flags: list[str]) -> None:
        before, database = self.outline, self.database
        if dropped := [
            flag for flag in database.setting("late_flags", []) if flag not in late_flags
        ]:
            raise MlgradeError(
                f"{self.path} was graded with {' and '.join(dropped)}: give that again, or the "
                "deductions would vanish. To waive them, set percent_per_day to 0."
            )
        with database.writing():
            is_new = database.setting("finished") is None
            self.marks.take_authors_rubrics(None if is_new else before, outline)
            database.set(outline=asdict(outline), late_flags=late_flags, finished=False)
            if before.out_of.keys() != outline.out_of.keys():
                for student in self.records.students(with_dropped=True):
                    self.records.save(self.records[student.key], outline)
        self.outline = outline

    def is_being_graded(self) -> bool:
        return not self.database.setting("finished") and _is_locked(self.path)

    def holds(self, path: Path) -> bool:
        """Whether `path` is, or is inside, something that grading writes or reads here."""
        names = (MANIFEST, DATABASE, MARKS, format_1.COPY, *CLASS_FILES, *SUBFOLDERS)
        return any(path.resolve().is_relative_to((self.path / name).resolve()) for name in names)

    @contextmanager
    def publishing(self, what: str = "pages") -> Iterator[None]:
        """Held by whoever writes those files. No marker waits for the sheet, which is slow."""
        with open(self.path / f".writing-{what}", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def scorecard(self, record: Record) -> Scorecard:
        key, outline = record.student.key, self.outline
        answers, out_of = self.records.answer_ids(key), outline.out_of
        marks = {}
        for (_, id), entry in self.marks.entries(key).items():
            mark = id in out_of and entry.as_mark(
                self.marks.rubric(id), out_of[id], answers.get(id, "")
            )
            earned = record.result.scores.get(id)
            # Partial credit for wrong code must not hold down code that has since been mended.
            is_outgrown = mark and earned and entry.source == DESK and (mark.points or 0) < earned
            if mark and not (is_outgrown and mark.stale):
                marks[id] = mark
        return Scorecard(
            record.student,
            record.result,
            record.lateness,
            marks={part.id: marks.get(part.id) for part in outline.written},
            overrides={id: mark for id, mark in marks.items() if id in outline.questions},
        )

    def is_dropped(self, key: str) -> bool:
        return not self.database.run("SELECT 1 FROM enrolled WHERE key = ?", key)

    def conflicts(self) -> list[str]:
        rows = self.database.run(
            "SELECT notice FROM conflicts JOIN marks USING (student, question) "
            "WHERE is_current AND change = against"
        )
        return [row[0] for row in rows]


def _format_of(path: Path) -> int:
    try:
        found = int(json.loads((path / MANIFEST).read_bytes())["format"])
    except (FileNotFoundError, NotADirectoryError):
        raise MlgradeError(f"{path} is not the output of `mlgrade grade`.") from None
    except (ValueError, KeyError, TypeError) as error:
        raise MlgradeError(f"{path / MANIFEST} is damaged. Restore it from a copy.") from error
    if found > FORMAT:
        raise MlgradeError(f"{path} was written by a newer mlgrade. Upgrade to open it.")
    return found


@contextmanager
def _only_run(path: Path, waits: bool = False) -> Iterator[None]:
    with open(path / ".lock", "w") as lock:
        try:
            # Unlike flock, this is not inherited, so it ends with this process.
            fcntl.lockf(lock, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
        except (BlockingIOError, PermissionError):
            raise MlgradeError(f"Another run is writing to {path}.") from None
        yield


def _is_locked(path: Path) -> bool:
    with suppress(MlgradeError), _only_run(path):
        return False
    return True


def _migrate(path: Path) -> None:
    if _format_of(path) == 1:
        if (path / format_1.COPY).exists() and not (path / format_1.RECORDS).exists():
            raise MlgradeError(f'{path / MANIFEST} is an old copy. Make it hold {{"format": 2}}.')
        format_1.keep_a_copy(path, (MANIFEST, MARKS, *CLASS_FILES))
        with _new_database(path) as database:
            format_1.read_into(database, path, path / MANIFEST)
    format_1.clear_away(path)


@contextmanager
def _new_database(path: Path) -> Iterator[Database]:
    """The manifest is written last, so until then an interruption has changed nothing."""
    for leftover in path.glob(f"{DATABASE}*"):
        leftover.unlink()
    database = Database(path / DATABASE, create=True)
    with closing(database), database.writing(is_precious=True):
        yield database
    write_atomically(path / MANIFEST, json.dumps({"format": FORMAT}), is_precious=True)


def _require_nothing_to_lose(path: Path) -> None:
    if (path / DATABASE).exists() and any((path / name).exists() for name in CLASS_FILES):
        raise MlgradeError(f'{path / MANIFEST} is missing. Put it back, holding {{"format": 2}}.')
    for name in (*CLASS_FILES, *SUBFOLDERS):
        if (path / name).exists():
            raise MlgradeError(
                f"{path / name} was not made by mlgrade. Move it, or choose another --out."
            )

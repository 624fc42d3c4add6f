"""The output folder. Its database is the source of all else in it."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.file_io import rename_for_good, write_atomically
from mlgrade.store import answers, backups, format_1
from mlgrade.store.database import Database
from mlgrade.store.history import History
from mlgrade.store.marks import DESK, Entry, Markbook, Rubric
from mlgrade.store.outline import Outline
from mlgrade.store.records import Record, Records
from mlgrade.store.scorecard import Mark, Scorecard
from mlgrade.store.uploads import Uploads

FORMAT = 2
MANIFEST = "mlgrade.json"
DATABASE = "mlgrade.sqlite"
MARKS = "marks.csv"
GRADEBOOK = "gradebook.csv"
CLASS_FILES = (GRADEBOOK, "report.html", "written.html")
SIMILAR_FILES = ("similar.html", "similar.csv")
SUBFOLDERS = ("results", "feedback")


class OutputFolder:
    """An open one, for use by one thread. A folder of an earlier format is migrated first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._before_the_run = ""
        if _is_a_database_alone(path) or _format_of(path) < FORMAT:
            with only_run(path, waits=True):
                _migrate(path)
        self.database = Database(path / DATABASE)
        if self.database.has_a_log:
            backups.take(self.database, backups.BEFORE_MIGRATING)
            self.database.run("PRAGMA journal_mode = DELETE")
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
        with only_run(path):
            if (path / MANIFEST).exists() or _is_a_database_alone(path):
                _migrate(path)
            else:
                _require_nothing_to_lose(path)
                with _new_database(path) as database:
                    database.set(outline=asdict(outline))
            with closing(cls(path)) as folder:
                folder.require_it_is_for(outline.name)
                yield folder

    def require_it_is_for(self, assignment: str) -> None:
        if (name := self.outline.name) != assignment:
            raise MlgradeError(f"{self.path} holds the marks for {name}. Choose another --out.")

    def start_a_run(self, outline: Outline, late_flags: list[str]) -> None:
        before, database = self.outline, self.database
        if dropped := [
            flag for flag in database.setting("late_flags", []) if flag not in late_flags
        ]:
            raise MlgradeError(
                f"{self.path} was graded with {' and '.join(dropped)}: give that again, or the "
                "deductions would vanish. To waive them, set percent_per_day to 0."
            )
        is_new = database.setting("finished") is None
        if not is_new:
            self._before_the_run = backups.take(database, backups.BEFORE_GRADING).name
        if before != outline or database.setting("late_flags", []) != late_flags:
            self.note_a_change()
        with database.writing():
            # Later prompts are told apart from the one under which each question was first marked.
            first = outline.all_prompts | before.all_prompts | database.setting("prompts", {})
            endings = answers.reworded(first, outline.all_prompts)
            is_reworded = endings != database.setting("reworded", {})
            self.marks.take_authors_rubrics(None if is_new else before, outline)
            database.set(outline=asdict(outline), late_flags=late_flags, finished=False)
            database.set(prompts=first)
            if is_reworded:
                self.records.reword(endings)
            if before.out_of.keys() != outline.out_of.keys():
                for student in self.records.students(with_dropped=True):
                    self.records.save(self.records[student.key], outline)
        self.outline = outline

    def note_a_change(self) -> None:
        """This run has replaced something, so it is the one that `undo` takes back."""
        if self._before_the_run:
            self.database.set(undo=self._before_the_run)
            self._before_the_run = ""

    def is_being_graded(self) -> bool:
        return not self.database.setting("finished") and _is_locked(self.path)

    def holds(self, path: Path) -> bool:
        """Whether `path` is, or is inside, something that grading writes or reads here."""
        names = (
            MANIFEST,
            DATABASE,
            MARKS,
            format_1.COPY,
            backups.FOLDER,
            *CLASS_FILES,
            *SIMILAR_FILES,
            *SUBFOLDERS,
        )
        return any(path.resolve().is_relative_to((self.path / name).resolve()) for name in names)

    @contextmanager
    def publishing(self, what: str = "pages") -> Iterator[None]:
        """Held by whoever writes those files. No marker waits for the sheet, which is slow."""
        with open(self.path / f".writing-{what}", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def scorecard(self, record: Record) -> Scorecard:
        key, outline = record.student.key, self.outline
        answer_ids = self.records.answer_ids(key)
        marks = {
            id: mark
            for (_, id), entry in self.marks.entries(key).items()
            if id in outline.out_of and (mark := self.mark(entry, id, answer_ids.get(id, "")))
        }
        return Scorecard(
            record.student,
            record.result,
            record.lateness,
            marks={part.id: marks.get(part.id) for part in outline.written},
            overrides={id: mark for id, mark in marks.items() if id in outline.questions},
        )

    def mark(
        self, entry: Entry, id: str, answer_id: str, rubric: Rubric | None = None
    ) -> Mark | None:
        """What an entry comes to, for the answer as it is now. Every page asks this."""
        graders = answers.score_of(answer_id)
        mark = entry.as_mark(rubric or self.marks.rubric(id), self.outline.out_of[id], answer_id)
        has_moved = entry.answer_id != answer_id
        if not (mark and mark.points is not None and has_moved and graders > mark.points):
            return mark
        # Partial credit for wrong code must not hold down code that has since been mended.
        if mark.stale and entry.source == DESK:
            mark = replace(mark, points=None, items=())
        return replace(mark, is_beaten=True)

    def partners(self, key: str, question: str) -> list[str]:
        """The others of their group who have the same answer, and so far the same mark."""
        rows = self.database.run(
            "SELECT other.key FROM students AS own, enrolled AS other, answers AS a, answers AS b "
            "WHERE own.key = ? AND own.team != '' AND other.team = own.team "
            "AND other.key != own.key AND (a.student, b.student) = (own.key, other.key) "
            "AND a.question = ? AND (b.question, b.answer_id) = (a.question, a.answer_id)",
            key,
            question,
        )
        mark = self.marks.entry(key, question)[:3]
        return [other for [other] in rows if self.marks.entry(other, question)[:3] == mark]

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
        why = "is not the output of `mlgrade grade`."
        if (path / "course.yaml").exists():
            why = f"is a course. Give one assignment's folder, {path / 'marks' / 'KEY'}."
        raise MlgradeError(f"{path} {why}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise MlgradeError(f"{path / MANIFEST} is damaged. Delete it: it is made again.") from error
    if found > FORMAT:
        raise MlgradeError(f"{path} was written by a newer mlgrade. Upgrade to open it.")
    return found


@contextmanager
def only_run(path: Path, waits: bool = False) -> Iterator[None]:
    with open(path / ".lock", "w") as lock:
        try:
            # Unlike flock, this is not inherited, so it ends with this process.
            fcntl.lockf(lock, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
        except (BlockingIOError, PermissionError):
            raise MlgradeError(f"Another run is writing to {path}.") from None
        yield


def _is_locked(path: Path) -> bool:
    with suppress(MlgradeError), only_run(path):
        return False
    return True


def _is_a_database_alone(path: Path) -> bool:
    return (path / DATABASE).exists() and not (path / MANIFEST).exists()


def adopt(path: Path) -> None:
    """Make a folder of the database that has been put there."""
    with closing(Database(path / DATABASE)) as database:
        database.run("DELETE FROM published")
    write_atomically(path / MANIFEST, json.dumps({"format": FORMAT}), is_precious=True)


def _migrate(path: Path) -> None:
    if _is_a_database_alone(path):
        adopt(path)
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
    partial = path / f".{DATABASE}.partial"
    for leftover in path.glob(f"{partial.name}*"):
        leftover.unlink()
    database = Database(partial, Path(__file__).with_name("schema.sql"))
    with closing(database), database.writing(is_precious=True):
        yield database
    backups.set_aside(path / DATABASE)
    rename_for_good(partial, path / DATABASE)
    write_atomically(path / MANIFEST, json.dumps({"format": FORMAT}), is_precious=True)


def _require_nothing_to_lose(path: Path) -> None:
    if backups.listed(path):
        raise MlgradeError(f"{path} has backups but no database. `mlgrade restore` puts one back.")
    for name in (*CLASS_FILES, *SUBFOLDERS):
        if (path / name).exists():
            raise MlgradeError(
                f"{path / name} was not made by mlgrade. Move it, or choose another --out."
            )

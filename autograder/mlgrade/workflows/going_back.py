"""Taking back a whole run of `grade`, or putting a backup in the database's place."""

from contextlib import closing
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.reports.publish import Publisher
from mlgrade.store import backups, earlier
from mlgrade.store.folder import DATABASE, OutputFolder, adopt, only_run
from mlgrade.store.sheet import synchronise

# What a run replaces. What people have done since, and every upload's content, stays.
_GRADED = ("students", "uploads", "received", "results", "answers")
_TAKEN_BACK = " EXCEPT ".join(
    f"SELECT student, question, answer_id FROM {name}.answers" for name in ("main", "earlier")
)
_KEPT_SETTINGS = "('edits', 'exported', 'backed_up')"


def undo_grading(path: Path) -> list[str]:
    """Returns the students whose work or result is now another."""
    with closing(OutputFolder(path)) as folder, only_run(path):
        database, name = folder.database, folder.database.setting("undo")
        if not name or not (backup := path / backups.FOLDER / name).exists():
            raise MlgradeError(f"{path} has no earlier run of `grade` to go back to.")
        synchronise(folder)
        before = {one.key: folder.records[one.key] for one in folder.records.students(True)}
        backups.take(database, backups.WHILE_MARKING)
        database.run("ATTACH ? AS earlier", str(backup))
        with database.writing(is_precious=True):
            for key, question, answer_id in database.run(_TAKEN_BACK):
                earlier.keep(database, key, question, answer_id, before[key].result)
            for table in _GRADED:
                database.run(f"DELETE FROM main.{table}")
                database.run(f"INSERT INTO main.{table} SELECT * FROM earlier.{table}")
            database.run(f"DELETE FROM main.settings WHERE name NOT IN {_KEPT_SETTINGS}")
            database.run("INSERT OR IGNORE INTO main.settings SELECT * FROM earlier.settings")
            database.run("DELETE FROM main.published")
    with closing(OutputFolder(path)) as folder:
        _write_afresh(folder)
        return [key for key, record in before.items() if folder.records.get(key) != record]


def restore(path: Path, backup: Path | None) -> tuple[Path, list[str]]:
    """Returns the backup that was used, and warnings. Later marks are taken from marks.csv."""
    with only_run(path):
        used = backups.restore(path / DATABASE, backup)
        adopt(path)
    with closing(OutputFolder(path)) as folder:
        return used, _write_afresh(folder)


def _write_afresh(folder: OutputFolder) -> list[str]:
    keys = {student.key for student in folder.records.students(with_dropped=True)}
    for results in (folder.path / "results").glob("*.json"):
        page = folder.path / "feedback" / f"{results.stem}.html"
        if results.stem not in keys and page.exists():  # only we write such a pair
            results.unlink()
            page.unlink()
    publisher = Publisher(folder)
    publisher.everything()
    return publisher.warnings()

"""Reading a folder of format 1: a manifest, and a JSON file for each student.

Its marks are all in marks.csv, which is taken in afterwards as it always is.
"""

import json
import shutil
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from markupsafe import escape

from mlgrade.errors import MlgradeError
from mlgrade.grading.results import Result
from mlgrade.store.answers import of_text
from mlgrade.store.database import Database
from mlgrade.store.lateness import Lateness
from mlgrade.store.outline import Outline
from mlgrade.store.people import Student
from mlgrade.store.records import Record, Records

COPY = "format_1"
RECORDS = "records"


def keep_a_copy(folder: Path, files: Iterable[str]) -> None:
    """One that the earlier release can still open."""
    partial = folder / f".{COPY}.partial"
    for old in (partial, folder / COPY):  # an interrupted migration's
        if old.exists() and (old is partial or (old / RECORDS).exists()):
            shutil.rmtree(old)
    partial.mkdir()
    for name in (*files, RECORDS, "results", "feedback"):
        if (folder / name).exists():
            copy = shutil.copytree if (folder / name).is_dir() else shutil.copy
            copy(folder / name, partial / name)
    (partial / RECORDS).mkdir(exist_ok=True)
    partial.rename(folder / COPY)


def clear_away(folder: Path) -> None:
    if (folder / COPY / RECORDS).exists():
        shutil.rmtree(folder / RECORDS, ignore_errors=True)


def read_into(database: Database, folder: Path, manifest_file: Path) -> None:
    try:
        manifest = json.loads(manifest_file.read_bytes())
        outline = Outline.from_json(manifest["outline"])
        settings = {
            name: manifest[name] for name in ("outline", "finished", "scores", "late_flags")
        }
    except (KeyError, TypeError) as error:
        raise MlgradeError(f"{manifest_file} is damaged. Restore it from a copy.") from error
    notices, shows_hidden = [], False
    for file in sorted((folder / RECORDS).glob("[!.]*.json")):
        record = _record(file)
        if record and record.student.key == file.stem:
            Records(database).save(record, outline)
            for part in outline.written:  # its sheet knows an answer by its text alone
                text = record.result.written.get(part.id, "")
                Records(database).set_answer_id(record.student.key, part.id, of_text(text))
            shows_hidden = shows_hidden or _shows_hidden(record, folder)
        else:
            cause = "is a stray copy" if record else "is damaged, so grade that student again"
            notices.append(f"{COPY}/{RECORDS}/{file.name} {cause}. It was not carried over.")
    database.set(**settings, notices=notices, show_hidden=shows_hidden)


def _record(file: Path) -> Record | None:
    try:
        data: dict[str, Any] = json.loads(file.read_bytes())
        time = data["student"]["submitted_at"]
        data["student"] = Student(
            **data["student"] | {"submitted_at": time and datetime.fromisoformat(time)}
        )
        data["result"] = Result.from_json(data["result"])
        data["lateness"] = data["lateness"] and Lateness(**data["lateness"])
        return Record(**data)
    except (ValueError, KeyError, TypeError):
        return None


def _shows_hidden(record: Record, folder: Path) -> bool:
    """Format 1 did not note --show-hidden, but the pages tell."""
    page = folder / "feedback" / f"{record.student.key}.html"
    checks = [check for question in record.result.questions for check in question.checks]
    shown = {check.detail for check in checks if not check.hidden}
    hidden = [c.detail for c in checks if c.detail.startswith("Call:") and c.detail not in shown]
    text = page.read_text("utf-8", "replace") if hidden and page.exists() else ""
    return any(escape(detail) in text for detail in hidden)

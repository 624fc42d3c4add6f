"""Writing what people read, so that it says what the store does."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from mlgrade.file_io import write_atomically
from mlgrade.reports import gradebook
from mlgrade.reports.class_statistics import ClassStatistics, SummaryRow
from mlgrade.reports.gradescope import FAULT, to_gradescope
from mlgrade.reports.pages import page
from mlgrade.store import backups
from mlgrade.store.folder import MARKS, SUBFOLDERS, OutputFolder
from mlgrade.store.records import in_order
from mlgrade.store.sheet import Findings, synchronise
from mlgrade.submissions.sheets import to_csv

PAGES_A_COMMIT = 50


class Publisher:
    def __init__(self, folder: OutputFolder) -> None:
        self._folder = folder
        self._database = folder.database
        self._templates = folder.database.setting("templates", {})
        self._show_hidden = folder.database.setting("show_hidden", False)
        self._header = to_csv([gradebook.header(folder.outline)])

    def outdated(self) -> list[str]:
        rows = self._database.run(
            "SELECT key FROM students LEFT JOIN published ON student = key "
            "WHERE published.revision IS NOT students.revision"
        )
        return [row[0] for row in rows]

    def students(self, keys: Sequence[str]) -> None:
        """Their results and their pages, which are removed if they have been dropped."""
        for start in range(0, len(keys), PAGES_A_COMMIT):
            with self._folder.publishing():
                rows = [self._student(key) for key in keys[start : start + PAGES_A_COMMIT]]
                with self._database.writing():
                    for row in rows:
                        self._database.put("published", **row)

    def _student(self, key: str) -> dict[str, Any]:
        """Returns what the files now say of them."""
        folder = self._folder
        results, feedback = (
            folder.path / "results" / f"{key}.json",
            folder.path / "feedback" / f"{key}.html",
        )
        # Read first, so that a change made meanwhile leaves them outdated.
        [[revision]] = self._database.run("SELECT revision FROM students WHERE key = ?", key)
        card = folder.scorecard(folder.records[key])
        if folder.is_dropped(key):
            results.unlink(missing_ok=True)
            feedback.unlink(missing_ok=True)
        else:
            for name in SUBFOLDERS:
                (folder.path / name).mkdir(exist_ok=True)
            write_atomically(results, json.dumps(to_gradescope(folder.outline, card)))
            shown = self._page("feedback", card=card, show_hidden=self._show_hidden, fault=FAULT)
            write_atomically(feedback, shown)
        return {
            "student": key,
            "revision": revision,
            "header": self._header,
            "line": to_csv([gradebook.row(folder.outline, card)]),
            "standing_json": SummaryRow.of(card, gradebook.scores(card)),
        }

    def gradebook(self) -> None:
        with self._folder.publishing():
            rows = self._database.run(
                "SELECT student, header = ?, line FROM published JOIN enrolled ON student = key",
                self._header,
            )
            # Otherwise a run is under way, and will write it.
            if all(is_current for _, is_current, _ in rows):
                rows.sort(key=lambda row: in_order(row[0]))
                gradebook.write(self._folder, self._header + "".join(line for *_, line in rows))

    def everything(self) -> Findings:
        """Take in marks.csv, and write whatever is out of date. Its errors stop nothing here."""
        found = synchronise(self._folder)
        state = self._state()
        self._database.set(about_the_sheet=[*found.errors, *found.notices])
        self.totals()
        if self._folder.outline.written:
            self._write("written", self._written())
        with self._folder.publishing("reports"):
            backups.keep_up(self._database, self._folder.history.last())
        self._database.set(written_in=state)
        return found

    def totals(self) -> None:
        """All that a change of lateness can outdate."""
        self.students(self.outdated())
        self.gradebook()
        self._write("report", self._page("report", **self.report(), link=_link_to_page))

    def is_behind(self) -> bool:
        """Whether anyone has marked, at the desk or in marks.csv, since `everything`."""
        return bool(self._database.setting("written_in") != self._state())

    def _state(self) -> list[Any]:
        sheet = self._folder.path / MARKS
        return [self._folder.history.last(), sheet.exists() and sheet.stat().st_mtime_ns]

    def _write(self, name: str, text: str) -> None:
        with self._folder.publishing("reports"):
            write_atomically(self._folder.path / f"{name}.html", text)

    def summary_rows(self) -> list[SummaryRow]:
        query = "SELECT standing_json FROM published JOIN enrolled ON student = key"
        return [SummaryRow(*json.loads(row[0])) for row in self._database.run(query)]

    def statistics(self) -> ClassStatistics:
        lines = sorted(self.summary_rows(), key=lambda one: in_order(one.key))
        return ClassStatistics(lines, lambda key: self._folder.records[key].result)

    def report(self) -> dict[str, Any]:
        """What the class report is made from."""
        return {
            "insight": self.statistics(),
            "notices": self._database.setting("notices", []),
            "warnings": self.warnings(),
        }

    def warnings(self) -> list[str]:
        """About marks that staff have entered, but that do not count."""
        sheet = self._database.setting("about_the_sheet", [])
        return [*sheet, *self._folder.conflicts(), *gradebook.notices_of_edits(self._folder)]

    def _written(self) -> str:
        answers, pictures, attachments = defaultdict(list), {}, {}
        for student in self._folder.records.students():
            record, key = self._folder.records[student.key], student.key
            for id, mark in self._folder.scorecard(record).marks.items():
                answers[id].append((key, record.result.written.get(id, ""), mark))
                pictures[id, key] = record.result.pictures.get(id, ())
                attachments[id, key] = record.result.attachments.get(id)
        return self._page("written", answers=answers, pictures=pictures, attachments=attachments)

    def _page(self, name: str, **context: Any) -> str:
        outline = self._folder.outline
        return page(
            f"{name}.html.j2", self._templates, outline=outline, assignment=outline, **context
        )


def _link_to_page(key: str) -> str:
    return f"feedback/{quote(key)}.html"

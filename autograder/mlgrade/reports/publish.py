"""Writing what people read, so that it says what the store does."""

import json
from collections import defaultdict
from typing import Any
from urllib.parse import quote

from mlgrade.file_io import write_atomically
from mlgrade.reports import gradebook
from mlgrade.reports.class_statistics import ClassStatistics, SummaryRow
from mlgrade.reports.gradescope import FAULT, to_gradescope
from mlgrade.reports.pages import page
from mlgrade.store import backups
from mlgrade.store.folder import SUBFOLDERS, OutputFolder
from mlgrade.store.records import in_order
from mlgrade.store.sheet import Findings, synchronise
from mlgrade.submissions.sheets import to_csv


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

    def student(self, key: str) -> None:
        """Their results and their page, which are removed if they have been dropped."""
        folder = self._folder
        results, feedback = (
            folder.path / "results" / f"{key}.json",
            folder.path / "feedback" / f"{key}.html",
        )
        with folder.publishing():
            # Read first, so that a change made meanwhile leaves them outdated.
            [[revision]] = self._database.run("SELECT revision FROM students WHERE key = ?", key)
            record = folder.records[key]
            card = folder.scorecard(record)
            if folder.is_dropped(key):
                results.unlink(missing_ok=True)
                feedback.unlink(missing_ok=True)
            else:
                for name in SUBFOLDERS:
                    (folder.path / name).mkdir(exist_ok=True)
                write_atomically(results, json.dumps(to_gradescope(folder.outline, card)))
                shown = self._page(
                    "feedback", card=card, show_hidden=self._show_hidden, fault=FAULT
                )
                write_atomically(feedback, shown)
            with self._database.writing():
                self._database.put(
                    "published",
                    student=key,
                    revision=revision,
                    header=self._header,
                    line=to_csv([gradebook.row(folder.outline, card)]),
                    standing_json=SummaryRow.of(card, gradebook.scores(card)),
                )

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
        self._database.set(about_the_sheet=[*found.errors, *found.notices])
        for key in self.outdated():
            self.student(key)
        self.gradebook()
        texts = {"report": self._page("report", **self.report(), link=_link_to_page)}
        if self._folder.outline.written:
            texts["written"] = self._written()
        with self._folder.publishing("reports"):
            for name, text in texts.items():
                write_atomically(self._folder.path / f"{name}.html", text)
            backups.keep_up(self._database)
        return found

    def statistics(self) -> ClassStatistics:
        rows = self._database.run(
            "SELECT standing_json FROM published JOIN enrolled ON student = key"
        )
        lines = sorted(
            (SummaryRow(*json.loads(row[0])) for row in rows), key=lambda one: in_order(one.key)
        )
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

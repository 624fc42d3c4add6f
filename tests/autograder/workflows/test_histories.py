"""After any history, every page shows the gradebook's mark, and that is what a plain model says."""

import csv
import json
import random
import re
from contextlib import closing

import pytest

from graded import MEDIAN, answering, awaiting, mark_at_the_desk
from mlgrade import MlgradeError, override_mark, undo_override
from mlgrade.api import open_assignment
from mlgrade.file_io import write_tree
from mlgrade.lms.export import Target
from mlgrade.reports.publish import Publisher
from mlgrade.store.folder import OutputFolder
from mlgrade.web.app import create_app
from mlgrade.web.guard import Guard
from mlgrade.workflows.export import export_class
from mlgrade.workflows.going_back import undo_grading
from mlgrade.workflows.grade_class import Options, grade_into
from support import RIGHT, SMALL, gradebook

STUDENTS = ("a", "b", "c")
GRADERS_MARK = {RIGHT["centre"]: 3, MEDIAN: 0, "def centre(x):\n    return x - x.max()": 0}
STEPS = 25


class History:
    """`work` has each answer, and `marks` each one's marks in turn: kind, points, answer seen."""

    def __init__(self, folder, seed):
        self.folder, self.out, self.random = folder, folder / "out", random.Random(seed)
        self.compiled, self.runs, self.last_change = open_assignment(SMALL), [], None
        self.work = {(key, "why"): "First." for key in STUDENTS}
        self.work |= {(key, "centre"): MEDIAN for key in STUDENTS}
        self.marks = {answer: [] for answer in self.work}
        self._grade(*STUDENTS)

    def _grade(self, *keys):
        for key in keys:
            data = answering(self.work[key, "why"], centre=self.work[key, "centre"])
            write_tree(self.folder / "class", {f"{key}.ipynb": data})
        path = self.folder / "class" / ("" if keys[1:] else f"{keys[0]}.ipynb")
        grade_into(
            self.compiled, path, self.out, Options(1, False, None, None, None, lambda *_: None)
        )

    def hand_in(self, key, id):
        options = list(GRADERS_MARK) if id == "centre" else ["First.", "Second.", "Third."]
        self.runs = [*self.runs[-1:], dict(self.work)]
        self.work[key, id] = self.random.choice([o for o in options if o != self.work[key, id]])
        self._grade(key)

    def take_back_a_run(self, key, id):
        if self.runs:
            self.work = self.runs.pop()
            undo_grading(self.out)
            self.runs = []

    def mark(self, key, id):
        points = self.random.choice([0, 1, 2])
        self.last_change = mark_at_the_desk(self.out, key, id, points), (key, id)
        self.marks[key, id].append(("desk", points, self.work[key, id]))

    def undo_a_mark(self, key, id):
        if self.last_change:
            (change, answer), self.last_change = self.last_change, None
            with closing(OutputFolder(self.out)) as folder:
                folder.history.undo(change, "Marker A")
                Publisher(folder).everything()
            self.marks[answer].append([None, *self.marks[answer]][-2])

    def override(self, key, id):
        points, self.last_change = self.random.choice([0, 1, 2]), None
        override_mark(self.out, key, id, points, reason="So.")
        self.marks[key, id].append(("override", points, self.work[key, id]))

    def withdraw(self, key, id):
        marks = [None, *self.marks[key, id]]
        if not (marks[-1] and marks[-1][0] == "override"):
            with pytest.raises(MlgradeError, match="no override"):
                undo_override(self.out, key, id)
            return
        undo_override(self.out, key, id)
        self.last_change = None
        self.marks[key, id].append([m for m in marks if not m or m[0] != "override"][-1])

    def expected(self, key, id):
        """The mark, and whether a person must look again."""
        graders = GRADERS_MARK.get(self.work[key, id])
        if not (mark := [None, *self.marks[key, id]][-1]):
            return graders, False
        kind, points, seen = mark
        is_changed = seen != self.work[key, id]
        has_lapsed = is_changed and kind == "desk" and (graders or 0) > points
        return graders if has_lapsed else points, is_changed


def text_of(page):
    return " ".join(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page).split())


def desk_pages(out):
    guard = Guard("127.0.0.1")
    client = create_app(out, guard).test_client()
    client.get(f"http://127.0.0.1/?token={guard.token}")
    with client.session_transaction(base_url="http://127.0.0.1") as session:
        session["marker"] = "Marker A"
    with closing(OutputFolder(out)) as folder:
        aliases = {key: folder.records.alias(key) for key in STUDENTS}
    return {k: client.get(f"http://127.0.0.1/students/{a}").text for k, a in aliases.items()}


def exported(folder):
    (folder / "roster.csv").write_text("Student,ID,SIS Login ID\nA,1,a\nB,2,b\nC,3,c\n")
    export_class(
        folder / "out", Target("canvas", folder / "roster.csv", folder / "to.csv"), None, None, {}
    )
    with open(folder / "to.csv") as file:
        return {row["SIS Login ID"]: row["small"] for row in list(csv.DictReader(file))[1:]}


def check(history):
    out, final = history.out, {}
    rows, at_the_desk, waiting = gradebook(out), desk_pages(out), awaiting(out)
    for key, row in rows.items():
        (centre, is_old_code), (why, is_old_text) = (
            history.expected(key, id) for id in ("centre", "why")
        )
        total = 9 + centre + (why or 0)
        assert (row["centre"], row["total"]) == (str(centre), str(total))
        assert row["why"] == ("unmarked" if why is None else str(why))
        assert (key in waiting) == (is_old_code or is_old_text)
        assert json.loads((out / f"results/{key}.json").read_text())["score"] == total
        for page in map(text_of, [(out / f"feedback/{key}.html").read_text(), at_the_desk[key]]):
            assert f" {total} / 14 " in page
            assert re.search(rf"centre (. )?{centre} / 3", page)
        if why is not None and key not in waiting:
            final[key] = str(total)
    assert exported(history.folder) == final
    full = sum(row["centre"] == "3" for row in rows.values())
    assert full == 3 or f"{full} of 3 earned its full" in (out / "report.html").read_text()


@pytest.mark.parametrize("seed", range(4))
def test_every_page_and_figure_agrees(seed, tmp_path):
    history = History(tmp_path, seed)
    actions = [history.hand_in, history.mark] * 2
    actions += [history.take_back_a_run, history.undo_a_mark, history.override, history.withdraw]
    for _ in range(STEPS):
        action, answer = history.random.choice(actions), history.random.choice(list(history.work))
        print(action.__name__, answer)
        action(*answer)
        check(history)

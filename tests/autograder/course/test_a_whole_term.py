"""A synthetic term, through the commands, against a gradebook that is worked out here.

MLGRADE_TEST_STUDENTS sets the size of the class.
"""

import os
import random
from datetime import date, timedelta
from fractions import Fraction

import pytest

from courses import HEAD, Course, command
from graded import MEDIAN, answering, save_sheet, sheet_rows
from support import gradebook

STUDENTS = int(os.environ.get("MLGRADE_TEST_STUDENTS", "14"))
WORK = {12: {}, 9: {"centre": MEDIAN}, 6: {"twice": None, "grow": None}}
KEYS = [f"hw{n}" for n in range(1, 7)] + ["pair1", "pair2"]
DUE = {
    key: date(2026, 2, 1) + timedelta(9 * n)
    for n, key in enumerate(["hw1", "hw2", "pair1", "hw4", "hw3", "hw5", "hw6", "pair2"])
}
WRITTEN = ("hw2", "pair2")
CATEGORIES = "categories: {hw: {weight: 60, drop_lowest: 1}, pair: {weight: 40}}\nassignments:\n"


class Term:
    """What happened, in days after each due date and in points."""

    def __init__(self, rng):
        self.ids = [f"s{n:03}" for n in range(STUDENTS)]
        self.joiners, self.leaver = self.ids[-max(STUDENTS // 20, 2) :], self.ids[0]
        self.section = {id: "AB"[n % 2] for n, id in enumerate(self.ids)}
        self.extensions = {
            key: {
                id: rng.randint(1, 3)
                for id in rng.sample(self.ids[:-20] or self.ids[:6], 1 + STUDENTS // 30)
            }
            for key in KEYS
        }
        self.excused = {key: {rng.choice(self.ids[:6])} for key in KEYS}
        self.teams, self.uploads, self.regrades = {}, {}, {}
        for key in KEYS:
            order = rng.sample(self.ids, STUDENTS)
            size = 2 if key.startswith("pair") else 1
            self.teams[key] = [order[at : at + size] for at in range(0, STUDENTS, size)]
            for team in self.teams[key]:
                if rng.random() < 0.9:
                    days = rng.choice([0, 0, 0, 0, 1, 1, 2, 3, 5, 8])
                    self.uploads[key, team[0]] = (rng.choice(list(WORK)), days, rng.randint(0, 2))

    def roster(self, ids):
        rows = (f"{id},Sample {id},{id}@example.edu,{self.section[id]}\n" for id in ids)
        return "id,name,email,section\n" + "".join(rows)

    def file(self):
        text = HEAD.replace("assignments:\n", CATEGORIES)
        for key in KEYS:
            extensions = {id: f"{days} days" for id, days in self.extensions[key].items()}
            extensions |= {"B": "1 day"} if key == "hw5" else {}
            text += (
                f"  {key}:\n    source: {'small' if key in WRITTEN else 'code'}\n    category: {key[:-1]}\n"
                f"    due: {DUE[key]} 23:59\n    extensions: {extensions}\n    excused: {sorted(self.excused[key])}\n"
            )
            text += f"    groups: {key}.csv\n" if key.startswith("pair") and self.has_pairs else ""
        return text

    has_pairs = False

    def row(self, id):
        slip_days, cells = 2, {}
        for key in sorted(KEYS, key=DUE.get):
            [team] = [team for team in self.teams[key] if id in team]
            if id in self.excused[key] or (key, team[0]) not in self.uploads:
                cells[key] = None if id in self.excused[key] else Fraction(0)
                continue
            code, days, written = self.uploads[key, team[0]]
            points = code + written * (key in WRITTEN) + self.regrades.get((key, team[0]), 0)
            days -= max(self.extensions[key].get(id, 0), key == "hw5" and self.section[id] == "B")
            spent = min(max(days, 0), slip_days) if days <= 4 else 0
            slip_days -= spent
            cells[key] = points * Fraction(10 - max(days - spent, 0), 10) * (days <= 4)
        total = 0
        for kind, weight in (("hw", 60), ("pair", 40)):
            own = [
                (cells[key], 14 if key in WRITTEN else 12)
                for key in KEYS
                if key[:-1] == kind and cells[key] is not None
            ]
            if kind == "hw":
                own.remove(min(own, key=lambda one: (one[0] / one[1], -one[1])))
            total += (
                weight * sum(earned for earned, _ in own) / sum(points for _, points in own)
                if own
                else 0
            )
        weights = 100 if any(cells[key] is not None for key in KEYS[-2:]) else 60
        return cells, 2 - slip_days, 100 * total / weights


def require_agreement(course, term, ids):
    book = gradebook(course.path)
    assert list(book) == ids
    for id, row in book.items():
        cells, slip_days, total = term.row(id)
        assert list(row) == ["student", "name", *KEYS, "slip_days_used", "total"]
        assert {key: row[key] for key in KEYS} == {
            k: "excused" if v is None else f"{float(v):g}" for k, v in cells.items()
        }, id
        assert (int(row["slip_days_used"]), float(row["total"])) == (
            slip_days,
            pytest.approx(float(total), abs=0.0051),
        )
    for key in KEYS:
        for id, row in gradebook(course.path / "marks" / key).items():
            assert book[id][key] in (row["total"], "excused")


def test_the_gradebook_equals_one_worked_out_independently(tmp_path, monkeypatch):
    rng = random.Random(0)
    term = Term(rng)
    early = [id for id in term.ids if id not in term.joiners]
    course = Course(tmp_path / "course", term.file(), term.roster(early), head="")
    for key in KEYS:
        own = {id: upload for (of, id), upload in term.uploads.items() if of == key}
        files = {
            f"{id}.ipynb": answering(f"Because of {id}.", **WORK[code])
            for id, (code, *_) in own.items()
        }
        times = {id: f"{DUE[key] + timedelta(days)} 18:00" for id, (_, days, _) in own.items()}
        course.take_in(key, files, times)
        if key == "hw2":  # whose first uploads have waited for them
            (course.path / "roster.csv").write_text(term.roster(term.ids))
            for pair in KEYS[-2:]:
                rows = (
                    f"{id},team {n}\n" for n, team in enumerate(term.teams[pair]) for id in team
                )
                (course.path / f"{pair}.csv").write_text("id,group\n" + "".join(rows))
            term.has_pairs = True
            (course.path / "course.yaml").write_text(term.file())
    assert "unmarked" in course.column("hw2").values()
    for key in WRITTEN:
        out = course.path / "marks" / key
        marks = {id: written for (of, id), (*_, written) in term.uploads.items() if of == key}
        save_sheet(out, [row | {"mark": marks.get(row["student"], "")} for row in sheet_rows(out)])
    course.run("grade")
    require_agreement(course, term, term.ids)

    wrong = [one for one, (code, *_) in term.uploads.items() if code == 9]
    for key, id in rng.sample(wrong, 3 + STUDENTS // 30):
        command("override", course.path / "marks" / key, id, "centre", 2, "--reason", "Nearly.")
        term.regrades[key, id] = 2
    require_agreement(course, term, term.ids)

    monkeypatch.setattr("mlgrade.course.marking.mark_assignment", None)  # no code runs from here on
    term.extensions["hw1"] = dict.fromkeys(term.ids[: STUDENTS // 2], 4)
    (course.path / "course.yaml").write_text(term.file())
    (course.path / "roster.csv").write_text(term.roster(term.ids[1:]))
    course.run("grade")
    require_agreement(course, term, term.ids[1:])
    (course.path / "roster.csv").write_text(term.roster(term.ids))
    course.run("grade")
    require_agreement(course, term, term.ids)

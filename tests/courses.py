"""Small synthetic courses, on the small assignment."""

import gc
import os
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from graded import MEDIAN, answering
from mlgrade.cli import main
from mlgrade.file_io import write_tree
from support import SMALL, edited_small, gradebook

RIGHT, WRONG = answering("Because."), answering("Because.", centre=MEDIAN)
ROSTER = """id,name,email,section,role
001,Ada Sample,ada@example.edu,A,
002,Bö Dummy,bo@example.edu,A,student
003,Cy Mock,cy@example.edu,B,
004,Cy Mock,cy.mock@example.edu,B,
t1,Tess Trial,tess@example.edu,,ta
i1,Ivo Instance,ivo@example.edu,,instructor
"""
HEAD = """title: Trial
timezone: America/New_York
roster: roster.csv
slip_days: 2
late: {percent_per_day: 10, grace_minutes: 15, days_at_most: 4}
assignments:
"""


def command(*arguments, expect=0):
    """What the command prints. It runs in this process, which has imported everything."""
    thresholds = gc.get_threshold()
    with mock.patch.dict(os.environ):  # or later tests' kernels would draw as the grader does
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    gc.set_threshold(*thresholds)
    assert done.exit_code == expect, done.output
    return done.output


def code_only(folder):
    """The small assignment without its written question: 12 points."""
    source = (SMALL / "assignment.py").read_text()
    return edited_small(
        folder, (source[source.index("        Written(") : -len("    ],\n)\n")], "")
    )


class Course:
    def __init__(self, path, assignments, roster=ROSTER, head=HEAD, **sheets):
        self.path = Path(path)
        files = {f"{name}.csv": text for name, text in {"roster": roster, **sheets}.items()}
        files["course.yaml"] = head + assignments
        write_tree(self.path, {name: text.encode() for name, text in files.items()})
        code_only(self.path / "code")
        edited_small(self.path / "small")
        self._downloads = 0

    def edit(self, old, new, file="course.yaml"):
        text = (self.path / file).read_text()
        assert old in text
        (self.path / file).write_text(text.replace(old, new, 1))

    def run(self, name, *arguments, expect=0):
        return command("course", name, self.path, *arguments, expect=expect)

    def take_in(self, key, files, times=None, expect=0):
        self._downloads += 1
        download = self.path.parent / f"{self.path.name}-download-{self._downloads}"
        write_tree(download, files)
        flags = []
        if times is not None:
            rows = "".join(f"{who},{time}\n" for who, time in times.items())
            flags = ["--times", download.with_suffix(".csv")]
            flags[1].write_text(f"student,submitted_at\n{rows}")
        return self.run("grade", key, download, *flags, expect=expect)

    def column(self, name):
        return {id: row[name] for id, row in gradebook(self.path).items()}

"""Each format_N folder was written by a release, and must open whole in every later one."""

import shutil
from pathlib import Path

import pytest

from support import SMALL, cells, gradebook, mlgrade, notebook


@pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("format_*")), ids=lambda p: p.name
)
def test_a_stored_folder_exports_and_takes_more_students(stored, tmp_path):
    out = shutil.copytree(stored, tmp_path / "out")
    (tmp_path / "roster.csv").write_text(
        "Student,ID,SIS Login ID\nA,1,on_time\nB,2,late\nC,3,damaged\n"
    )
    mlgrade(
        "export",
        out,
        "--to",
        "canvas",
        "--roster",
        "roster.csv",
        "--out",
        "filled.csv",
        cwd=tmp_path,
    )
    assert (
        "A,1,on_time,13.5\nB,2,late,8.1\nC,3,damaged,0\n" in (tmp_path / "filled.csv").read_text()
    )

    (tmp_path / "new.ipynb").write_bytes(notebook(cells()))
    (tmp_path / "late.yaml").write_text("due: 2020-03-01 23:59 UTC\npercent_per_day: 10\n")
    (tmp_path / "times.csv").write_text("student,submitted_at\nnew,2020-03-01 10:00\n")
    mlgrade(
        "grade",
        SMALL,
        "new.ipynb",
        "--out",
        out,
        "--late",
        "late.yaml",
        "--times",
        "times.csv",
        cwd=tmp_path,
    )
    now = gradebook(out)
    assert all(row.items() <= now[student].items() for student, row in gradebook(stored).items())
    assert "Say more." in (out / "feedback/on_time.html").read_text()
    assert "That is the median." in (out / "feedback/late.html").read_text()

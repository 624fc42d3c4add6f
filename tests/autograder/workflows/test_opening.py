"""The course's cases are kept between runs, and never outlast what they were made from."""

import os

from mlgrade.api import open_assignment
from mlgrade.workflows import opening
from support import SMALL, cells, gradebook, mlgrade, notebook


def test_they_are_drawn_again_after_damage_or_an_upgrade(monkeypatch, tmp_path):
    drawn, compile_assignment = [], opening.compile_assignment
    monkeypatch.setenv("MLGRADE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        opening,
        "compile_assignment",
        lambda loaded: drawn.append(loaded) or compile_assignment(loaded),
    )
    first, second = (open_assignment("likelihood").dump_cases() for _ in range(2))
    assert (first, len(drawn)) == (second, 1)
    [kept] = tmp_path.glob("cache/*.cases")
    assert kept.parent.stat().st_mode & 0o077 == 0
    kept.write_bytes(kept.read_bytes()[:-50])
    assert (open_assignment("likelihood").dump_cases(), len(drawn)) == (first, 2)
    monkeypatch.setattr(opening, "version", lambda name: "99")
    open_assignment("likelihood")
    assert len(drawn) == 3
    open_assignment(SMALL)
    assert list(tmp_path.glob("cache/*.cases")) == [kept]


def test_a_cache_that_cannot_be_used_stops_nothing(tmp_path):
    (tmp_path / "hw.ipynb").write_bytes(
        notebook(cells("def posterior(a, b): return a * b / (a @ b)"))
    )
    variables = os.environ | {"MLGRADE_CACHE": "/dev/null/cache"}
    mlgrade("grade", "likelihood", "hw.ipynb", "--out", "out", cwd=tmp_path, env=variables)
    assert float(gradebook(tmp_path / "out")["hw"]["posterior"]) > 0

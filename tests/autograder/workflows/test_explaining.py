"""Why this mark, and what becomes of a fault of our own."""

import pytest

from mlgrade import grade_class
from mlgrade.file_io import write_tree
from mlgrade.grading import advice
from mlgrade.workflows import grade_one
from mlgrade_checks.hints.lines.search import Search
from support import SMALL, cells, contents, gradebook, mlgrade, notebook

WRONG = notebook(
    cells(centre="def centre(x):\n    raise ValueError('\\x1b[2J' * (x + 1)[0].astype(int))")
)


def test_it_lists_each_run_what_stood_in_and_what_counted(tmp_path):
    write_tree(tmp_path, {"ada.ipynb": WRONG})
    log = mlgrade("grade", SMALL, "ada.ipynb", "--out", "out", "--verbose", cwd=tmp_path).stderr
    assert "Marking ada.ipynb" in log and "stand-ins for centre" in log and "ada: graded" in log
    mlgrade("override", "out", "ada", "grow", 1, "--reason", "Copied.", cwd=tmp_path)
    before = contents(tmp_path)
    said = mlgrade("explain", "out", "ada", cwd=tmp_path).stdout
    assert "with our centre standing in: passes 2 of 2 checks, for 3. This gave the mark." in said
    assert "ValueError: \\x1b[2J" in said and "\x1b" not in said
    assert "grow: 1 of 3\n  Staff gave 1.\n    Copied." in said and "why: a written answer" in said
    one = mlgrade("explain", "out", "ada", "energy", cwd=tmp_path).stdout
    assert one.startswith("energy: 3 of 3") and one.strip() in said and "grow" not in one
    assert contents(tmp_path) == before
    assert "Did you mean ada?" in mlgrade("explain", "out", "adda", cwd=tmp_path, expect=1).stderr
    assert "no question" in mlgrade("explain", "out", "ada", "q", cwd=tmp_path, expect=1).stderr


@pytest.mark.parametrize(
    ("owner", "name", "total"),
    [(Search, "pointer", "9"), (advice, "diagnose", "9"), (grade_one, "mark", "")],
)
def test_a_fault_of_ours_keeps_its_traceback_and_is_tried_again(owner, name, total, tmp_path):
    def buggy(*arguments):
        raise ZeroDivisionError("a bug of ours")

    write_tree(
        tmp_path, {"ada.ipynb": notebook(cells(centre="def centre(x): return x.mean() - x"))}
    )
    arguments = SMALL, tmp_path / "ada.ipynb", tmp_path / "out"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, buggy)
        summary = grade_class(*arguments, jobs=1)
    assert gradebook(tmp_path / "out")["ada"]["total"] == total
    assert any("mlgrade explain" in notice for notice in summary.notices) == bool(total)
    assert "in buggy" in mlgrade("explain", tmp_path / "out", "ada").stdout
    assert "in buggy" not in (tmp_path / "out/feedback/ada.html").read_text()
    assert grade_class(*arguments, jobs=1).regraded == 1
    said = mlgrade("explain", tmp_path / "out", "ada").stdout
    assert "in buggy" not in said and "sign flipped" in said and "Look at" in said

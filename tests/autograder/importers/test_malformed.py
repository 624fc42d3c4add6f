"""A source that could give a solution away stops, with its cell and the cause."""

import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell

from masters import nbgrader_cells, nbgrader_source, otter_cells, otter_master, question, shown
from mlgrade import MlgradeError, build_assignment
from mlgrade.authoring.data import files_in
from mlgrade.handout.leaks import refuse_imported_leaks
from mlgrade.importers.load import load


def edited(cells, old, new):
    """The number of the first cell that holds `old`, which is replaced there."""
    number, cell = next((n, c) for n, c in enumerate(cells, 1) if old in c.source)
    cell.source = cell.source.replace(old, new, 1)
    return number


def release(source):
    """As much of a build as needs no run."""
    loaded = load(source)
    refuse_imported_leaks(loaded, files_in(loaded.assignment.handed_out))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    # END SOLUTION", "", "BEGIN SOLUTION without END SOLUTION"),
        ("    # BEGIN SOLUTION", "    # BEGIN SOLUTON", "END SOLUTION without BEGIN"),
        ("** 2)) # SOLUTION", "** 2)) # SOLUTON", "would be handed out"),
        ("** 2)) # SOLUTION", "** 2)) # solution", "would be handed out"),
        ("# BEGIN TESTS", "# BEGIN TEST", "is not a marker"),
        ("# BEGIN SOLUTION", "#BEGIN SOLUTION", "is not a marker"),
        ("# BEGIN QUESTION", "# BEGIN QEUSTION", "is not a marker"),
        ("# HIDDEN", "# HIDEN", "would not hide the test"),
        ("name: q1.2", "name: Q1.1", "an earlier question is called"),
        ("name: q1.2", "nam: q1.2", "has no `name`"),
        ("energy([1, 3])", "energy([1, 3]", "is not Python"),
        ("sizes = np", "# BEGIN SOLUTION\nsizes = np", "would be handed out"),
    ],
)
def test_a_slip_in_a_master_notebook(old, new, cause, tmp_path):
    cells = otter_cells()
    number = edited(cells, old, new)
    with pytest.raises(MlgradeError, match=f"hw.ipynb[:,] cell {number}: .*{cause}"):
        release(otter_master(tmp_path, cells))


def test_an_unclosed_block(tmp_path):
    with pytest.raises(MlgradeError, match=r"cell \d+: its SOLUTION block is never closed"):
        load(otter_master(tmp_path, otter_cells()[:-2]))
    cells = otter_cells()
    del cells[6]
    with pytest.raises(
        MlgradeError, match="inside the SOLUTION block of cell 5, which is not closed"
    ):
        load(otter_master(tmp_path, cells))


def test_a_marker_in_the_wrong_kind_of_cell(tmp_path):
    for kind in (new_code_cell, new_markdown_cell):
        cells = otter_cells()
        cells[7] = kind(cells[7].source)
        with pytest.raises(MlgradeError, match="cell 8: `# BEGIN TESTS` is not a marker"):
            load(otter_master(tmp_path, cells))


def test_r_is_refused(tmp_path):
    book = nbformat.read(path := otter_master(tmp_path, otter_cells()), 4)
    book.metadata.kernelspec.update(name="ir", language="R")
    nbformat.write(book, path)
    with pytest.raises(MlgradeError, match="is in R, and mlgrade grades only Python"):
        load(path)


@pytest.mark.parametrize(
    ("solution", "test", "cause"),
    [
        ("def f(x):\n    return x + 1", "f(1)", "no line of it is marked"),
        ("x = 3 # SOLUTION", "x", "The solution of q fails its test 1"),
    ],
)
def test_a_build_that_must_stop(solution, test, cause, tmp_path):
    cells = [new_raw_cell("# ASSIGNMENT CONFIG\nname: hw")]
    master = otter_master(tmp_path, cells + question("name: q", solution, shown(test, "2")))
    with pytest.raises(MlgradeError, match=cause):
        build_assignment(master, tmp_path / "release")
    assert not (tmp_path / "release").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    ### END SOLUTION", "", "is never closed"),
        ("### BEGIN HIDDEN TESTS", "", "has no `BEGIN HIDDEN TESTS` before it"),
        ("### END HIDDEN TESTS", "", "is never closed"),
        ("sample = 3", "### Begin hidden tests", "would be handed out"),
        ("STEP = 2", "### BEGIN SOLUTION\nSTEP = 2\n### END SOLUTION", "not marked as a solution"),
    ],
)
def test_a_slip_in_an_nbgrader_source(old, new, cause, tmp_path):
    notebooks = nbgrader_cells()
    number = edited(notebooks["one.ipynb"], old, new)
    with pytest.raises(MlgradeError, match=f"one.ipynb, cell {number}: .*{cause}"):
        release(nbgrader_source(tmp_path, notebooks))


def test_a_duplicate_id(tmp_path):
    notebooks = nbgrader_cells()
    notebooks["one.ipynb"][4].metadata.nbgrader["grade_id"] = "test-evens"
    with pytest.raises(MlgradeError, match="cell 5: an earlier cell has the id test-evens"):
        load(nbgrader_source(tmp_path, notebooks))


def test_a_course_may_rename_the_markers(tmp_path):
    notebooks = nbgrader_cells()
    for cell in notebooks["one.ipynb"]:
        cell.source = cell.source.replace("BEGIN HIDDEN TESTS", "CACHÉ").replace(
            "END HIDDEN TESTS", "VU"
        )
    settings = ["begin_test_delimeter = 'CACHÉ'", "end_test_delimeter = 'VU'"]
    lines = ["import nbgrader", "c = get_config()", *(f"c.ClearHiddenTests.{s}" for s in settings)]
    (tmp_path / "nbgrader_config.py").write_text("\n".join(lines))
    [one, _] = load(nbgrader_source(tmp_path, notebooks)).assignment.notebooks
    assert b"evens(2)" in one.released and b"wanted" not in one.released


def test_what_misspelt_markers_were_meant_to_hide_is_hidden(tmp_path):
    notebooks = nbgrader_cells()
    edited(notebooks["one.ipynb"], "BEGIN HIDDEN TESTS", "BEGIN HIDDEN TEST")
    number = edited(notebooks["one.ipynb"], "END HIDDEN TESTS", "End hidden tests")
    edited(notebooks["one.ipynb"], "### BEGIN SOLUTION", "### BEGIN SOLUTON")
    release(source := nbgrader_source(tmp_path, notebooks))
    assignment = load(source).assignment
    assert not re.search(rb"wanted|STEP \* i", assignment.notebooks[0].released)
    assert [check.hidden for check in assignment.question("test-evens").checks] == [False, True]
    assert f"one.ipynb, cell {number}: `BEGIN HIDDEN TESTS` or its end" in assignment.notices[0]


ANSWER = "return [STEP * i for i in range(n)]"


def test_a_line_that_a_prompt_or_a_given_cell_has_is_no_leak(tmp_path):
    notebooks = nbgrader_cells()
    edited(notebooks["one.ipynb"], "Write `evens`.", f"End it with `{ANSWER}`.")
    given = "def check(n):\n    if n < 0:\n        raise ValueError(n)"
    notebooks["two.ipynb"].append(new_code_cell(given))
    source = nbgrader_source(tmp_path, notebooks)
    (source / "helpers.py").write_text(f"{given}\n    {ANSWER}")
    release(source)
    assert not load(source).assignment.notices


def test_a_cell_that_repeats_a_whole_answer_is_pointed_out(tmp_path):
    notebooks = nbgrader_cells()
    copy = re.sub(r".*SOLUTION.*", "", notebooks["one.ipynb"][2].source)
    notebooks["one.ipynb"].append(new_code_cell(copy))
    notice = load(nbgrader_source(tmp_path, notebooks)).assignment.notices[0]
    assert notice == "one.ipynb hands out all of the answer to test-evens in another cell."


def test_a_leak_is_shown_and_that_one_place_can_be_accepted(tmp_path):
    source = nbgrader_source(tmp_path, nbgrader_cells())
    old = f"def old(n):\n    if n < 0:\n        raise ValueError(n)\n    {ANSWER}"
    (source / "old.py").write_text(old)
    with pytest.raises(MlgradeError, match=r"old\.py, test-evens: its solution would") as caught:
        release(source)
    assert ANSWER in str(caught.value)
    (source / "mlgrade.yaml").write_text(str(caught.value).splitlines()[-1].strip())
    release(source)
    (source / "older.py").write_text(old)
    with pytest.raises(MlgradeError, match=r"older\.py, test-evens") as caught:
        release(source)
    assert "old.py" not in str(caught.value)


def test_a_setting_of_another_otter_is_named_and_a_misspelt_one_refused(tmp_path):
    cells = otter_cells()
    edited(cells, "solutions_pdf: true", "colab: true")
    notices = load(otter_master(tmp_path, cells)).assignment.notices
    assert notices == ["These settings have no effect here: colab."]
    edited(cells, "files:", "file:")
    with pytest.raises(MlgradeError, match=r"no setting `file`\. Is `files` meant"):
        load(otter_master(tmp_path, cells))

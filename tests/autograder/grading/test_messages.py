"""The cause comes first, and nothing is said that is not so."""

import json

import pytest

from support import FULL, RIGHT, SMALL, cells, feedback, mlgrade, notebook

RULE = "Graded code has no network."
FETCH = "__import__('urllib.request').request.urlretrieve('http://127.0.0.1:9/k.txt', 'k.txt')"


@pytest.mark.parametrize("attempt", [FETCH, "__import__('socket').socket()"])
def test_what_is_impossible_names_the_rule(attempt, grade):
    assert RULE in feedback(grade(centre=f"def centre(x):\n    {attempt}"), "centre")


def test_a_file_that_only_a_download_would_make_names_the_rule(grade):
    result = grade(before=[FETCH], centre="def centre(x):\n    return np.loadtxt('k.txt') * x")
    assert RULE in result.questions[0].note


def test_an_answer_in_a_markdown_cell_is_pointed_to(grade_files):
    result = grade_files({"hw.ipynb": notebook(cells(centre=None), prose=[RIGHT["centre"]])})
    assert "is in cell 5, which is not a code cell" in feedback(result, "centre")


def test_nothing_that_ran_is_called_skipped(grade):
    result = grade(*[f"print({n})" for n in range(11)], before=["import math, os"], grow="grow = 1")
    assert result.notes == []


def test_a_failed_statement_behind_the_answer_is_the_first_thing_said(grade):
    noise = [f"{n} / 0" for n in range(11)]
    result = grade(before=[*noise, "K = int('one')"], centre="def centre(x):\n    return K * x")
    assert feedback(result, "centre").startswith("The code at cell 13, line 1 (`K = int('one')`)")


def test_a_syntax_error_behind_the_answer_is_named(grade):
    result = grade(before=["def mean(x:\n    return 0"], centre="def centre(x): return x - mean(x)")
    assert feedback(result, "centre").startswith("The code at cell 2, line 1 has a syntax error")


def test_a_second_copy_of_the_answer_is_named(grade):
    said = feedback(grade("def centre(x):\n    return x"), "centre")
    assert "`centre` is set at cell 2, line 1" in said
    assert "again at cell 6, line 1" in said


def test_a_loop_that_overwrites_what_the_answer_reads_is_named(grade):
    answer = "p = 1\ndef centre(x):\n    return p * x - x.mean()"
    assert "(`for p in (2, 3): pass`)" in feedback(
        grade("for p in (2, 3): pass", centre=answer), "centre"
    )


@pytest.mark.parametrize("wrong", ["old.ipynb", "a.ipynb", "z.ipynb"])
def test_of_two_complete_notebooks_the_better_counts(wrong, grade_files):
    worse = notebook(cells(centre="def centre(x): return x"))
    result = grade_files({wrong: worse, "hw.ipynb": notebook(cells())})
    assert (result.file, result.scores) == ("hw.ipynb", FULL)
    assert wrong in result.notes[0] and result.notes[0].endswith("are those of hw.ipynb.")


@pytest.mark.parametrize(
    "leak",
    [
        "__import__('os')._exit(100 + int(x) % 7)",
        "__import__('os').abort() if x > 99 else None",
        "raise [KeyError, TypeError, OSError, NameError, IndexError][int(x) % 5]()",
    ],
)
def test_how_a_hidden_call_fails_spells_nothing_out(leak, tmp_path):
    answer = f"def twice(f, x):\n    if x == 2: return 5.0\n    {leak}"
    (tmp_path / "hw.ipynb").write_bytes(notebook(cells(twice=answer)))
    mlgrade("grade", SMALL, tmp_path / "hw.ipynb", "--out", tmp_path / "out")
    page = (tmp_path / "out/feedback/hw.html").read_text()
    rows = json.loads((tmp_path / "out/results/hw.json").read_text())["tests"]
    shown = page + str([row for row in rows if row["visibility"] == "visible"])
    assert "crashed or quit." in shown or "It raised an error." in shown
    assert not any(sign in shown for sign in ("102", "Aborted", "TypeError:", "exit code"))

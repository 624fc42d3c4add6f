"""The last cell, in a real kernel. What that kernel has run may differ from what is saved."""

import html
import json
import shutil
import sys
import zipfile

import pytest

from mlgrade.file_io import write_tree
from support import FULL, RIGHT, SMALL, cells, execute, notebook, run, typed_into

USES_HELPER = "def centre(x):\n    return x - middle(x)"
HELPER = "def middle(x):\n    return x.mean()\n"
ALL_WELL = "Every answer in the saved notebook passes"


@pytest.fixture
def last_cell(built, student_python, tmp_path, grade_files):
    """Gives all that the cells said, what the last one said, and the marks of its zip."""

    def run(live, saved=None, files=()):
        folder = shutil.copytree(built(SMALL) / "student", tmp_path / "my work")
        write_tree(folder, dict(files))
        running = typed_into(
            shutil.copyfile(folder / "small.ipynb", folder / "live"), **RIGHT | live
        )
        if isinstance(saved, bytes):
            (folder / "small.ipynb").write_bytes(saved)
        else:
            typed_into(folder / "small.ipynb", **(RIGHT | live if saved is None else saved))
        said = [html.unescape(text) for _, text in execute(student_python, running)]
        uploads = {path.name: path.read_bytes() for path in folder.glob("*.zip")}
        return "\n".join(said), said[-1], uploads and grade_files(uploads).scores

    return run


@pytest.mark.parametrize(
    ("saved", "why"),
    [
        (
            HELPER.replace("mean", "max") + USES_HELPER,
            "The `middle` that you last ran is not saved",
        ),
        (USES_HELPER, "`middle` lives only in the kernel"),
        (HELPER + USES_HELPER.replace(" - middle(x)", ""), "The `centre` that you last ran is not"),
    ],
)
def test_it_says_why_the_saved_notebook_would_fail(saved, why, last_cell):
    _, said, scores = last_cell({"centre": HELPER + USES_HELPER}, RIGHT | {"centre": saved})
    assert f"`centre` passes here, but fails as saved. {why}" in said
    assert scores == FULL | {"centre": 0}


def test_the_zip_holds_the_modules_and_files_that_answers_read(last_cell, tmp_path):
    files = {
        "utils/stats.py": HELPER.encode(),
        "settings.json": b'{"k": 1}',
        "diary.txt": b"private",
        "small_2020_01_31T23_59_00_000001.zip": b"from the last time",
        "more.ipynb": json.dumps(
            {
                "cells": [
                    {
                        "cell_type": "code",
                        "source": "J = 1",
                        "metadata": {},
                        "outputs": [],
                        "execution_count": 1,
                    }
                ],
                "metadata": {},
                "nbformat": 4,
                "nbformat_minor": 4,
            }
        ).encode(),
    }
    answer = (
        "%run more.ipynb\nimport json\nfrom utils.stats import middle\n"
        "def centre(x):\n    return J * json.load(open('settings.json'))['k'] * x - middle(x)"
    )
    _, said, scores = last_cell({"centre": answer}, files=files)
    assert ALL_WELL in said
    assert scores == FULL
    [archive] = tmp_path.glob("*/*.zip")
    assert "diary.txt" not in zipfile.ZipFile(archive).namelist()
    assert f'<a href="{archive.name}" download=' in said


def test_checks_and_the_zip_work_after_a_change_of_folder(last_cell):
    moves = f"import os\nos.makedirs('out', exist_ok=True)\n%cd out\n{RIGHT['centre']}"
    everything, said, scores = last_cell({"centre": moves})
    assert everything.count("</code> passes its public checks") == 8
    assert ALL_WELL in said
    assert scores == FULL


def test_a_blank_notebook_is_zipped_with_a_word_for_each_question(last_cell):
    _, said, scores = last_cell({}, saved={})
    assert all(f"✗ `{id}` passes here, but fails as saved" in said for id in RIGHT)
    assert "The written answer `why` is blank" in said
    assert scores == dict.fromkeys(FULL, 0)


def test_an_empty_file_is_explained(last_cell):
    _, said, scores = last_cell({}, saved=b"")
    assert "small.ipynb is empty or not saved" in said
    assert not scores


def test_a_copy_lower_down_costs_nothing_once_the_check_has_passed(last_cell):
    _, said, scores = last_cell({"grow": RIGHT["grow"] + "\ndef energy(x): return 0"})
    assert ALL_WELL in said
    assert scores == FULL


def test_what_the_grader_cannot_do_is_said_before_handing_in(last_cell):
    everything, said, scores = last_cell(
        {
            "centre": "import socket\ndef centre(x):\n    socket.getaddrinfo('127.0.0.1', 9)\n    socket.socket()\n    return x - x.mean()",
            "twice": "import yaml\ndef twice(f, x):\n    return yaml and f(f(x))",
            "grow": "!echo 1 > k.txt\ndef grow(x, rate):\n    return np.loadtxt('k.txt') * x * rate**2",
        }
    )
    assert "Graded code has no network" in everything
    assert "it uses yaml, which the grader may not have" in everything
    assert "✗ `centre` fails its public checks" in said
    assert "`grow`" not in said
    assert (scores["centre"], scores["grow"]) == (0, 3)


def test_a_setting_reaches_the_students_own_check(last_cell):
    falls_back = (
        "np.seterr(under='raise')\ndef centre(x):\n    try:\n        return x + np.exp(-1e4)\n"
        "    except FloatingPointError:\n        return x - x.mean()"
    )
    everything, _, scores = last_cell({"centre": falls_back})
    assert "fails" not in everything
    assert scores == FULL


def test_checks_run_without_the_private_names_of_libraries(last_cell):
    hides = (
        "import random, numpy.random.bit_generator as b\n"
        "for owner, name in (random, '_inst'), (b, 'randbits'): delattr(owner, name)\n"
    )
    everything, _, _ = last_cell({"centre": hides + RIGHT["centre"]})
    assert everything.count("</code> passes its public checks") == 8


def test_an_unsaved_change_is_named_though_both_versions_pass(last_cell):
    memorised = "def grow(x, rate):\n    return 4.5"
    _, said, scores = last_cell({}, RIGHT | {"grow": memorised})
    assert "`grow` will be graded as saved, not as last run" in said
    assert "`centre`" not in said and scores["grow"] < 3


def test_after_a_restart_it_speaks_of_the_saved_answer(last_cell):
    wrong = "def centre(x):\n    return x - np.median(x)"
    _, said, scores = last_cell(dict.fromkeys(RIGHT, "pass"), RIGHT | {"centre": wrong})
    assert "✗ `centre` fails" in said and "no function called" not in said
    assert scores == FULL | {"centre": 0}


NEEDS_K = (
    "def centre(x):\n    return K[0] * x - x.mean()\ndef energy(x):\n    return len(x) * x.var()"
)
CHECK = "grader.check('centre')"
NOTEBOOKS = {
    "right at its check alone": ["K = [1]", NEEDS_K, CHECK, "K.insert(0, 2)"],
    "right at the end alone": ["K = [0]", NEEDS_K, CHECK, "K.insert(0, 1)"],
    "right between two checks alone": ["K = [0]", NEEDS_K, CHECK, "K.insert(0, 1)", "K.pop(0)", CHECK],
    "right after its tries are spent": ["K = [0]", NEEDS_K, *["K.append(0)", CHECK] * 10, "K.insert(0, 1)", CHECK, "K.pop(0)"],
    "right past an error": ["K = []", "import absent\nK.append(1)", NEEDS_K],
    "a wrong helper": ["def centre(x): return x", RIGHT["energy"]],
}  # fmt: skip


@pytest.mark.parametrize("how", NOTEBOOKS)
def test_it_fails_the_questions_that_the_graders_public_pass_does(
    how, built, tmp_path, grade_files
):
    book = notebook(cells(before=NOTEBOOKS[how], centre=None, energy=None))
    write_tree(
        folder := shutil.copytree(built(SMALL) / "student", tmp_path / "work"), {"a.ipynb": book}
    )
    program = "from mlgrade_checks.notebook.upload import _trial; print(*_trial('a.ipynb', [])['failures'])"
    graded = grade_files({"a.ipynb": book}).questions
    failing = run(sys.executable, "-c", program, cwd=folder).stdout.split()
    assert failing == [question.id for question in graded if not question.public.passed]

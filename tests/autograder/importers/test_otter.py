import json

import pytest

from masters import OTTER_FULL, OTTER_RIGHT, filled, otter_cells, otter_master, question, shown
from mlgrade.importers.load import load
from mlgrade.submissions.upload import Upload
from support import (
    BIN,
    feedback,
    gradebook,
    gradescope_root,
    mlgrade,
    otter_run,
    question_scores,
    run,
)

MEDIAN = {"def centre": "def centre(x):\n    return np.array(x) - np.median(x)"}
WORK = {
    "right": OTTER_RIGHT,
    "blank": {},
    "wrong": MEDIAN
    | {
        "def energy": "def energy(x):\n    return 2.0",
        "largest = ...": "largest = 17",
        "drawn = ...": "drawn = np.random.randint(10)",
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("ok_format", [True, False], ids=["OK format", "exceptions"])
def test_marks_equal_those_of_otter_on_what_otter_handed_out(ok_format, tmp_path):
    master = otter_master(tmp_path, otter_cells(ok_format))
    run(BIN / "otter", "assign", master, tmp_path / "dist", "--no-pdfs", "--no-run-tests")
    [archive] = tmp_path.glob("dist/autograder/*.zip")
    theirs = {}
    for student, answers in WORK.items():
        upload = tmp_path / "class" / student / "hw.ipynb"
        upload.parent.mkdir(parents=True)
        upload.write_text(json.dumps(filled(tmp_path / "dist/student/hw.ipynb", answers)))
        theirs[student] = otter_run(archive, upload, tmp_path)
    said = mlgrade("grade", master, tmp_path / "class", "--out", tmp_path / "out").output
    assert said.count("no effect here: solutions_pdf.") == 1
    for student, scores in theirs.items():
        ours = question_scores(tmp_path / f"out/results/{student}.json")
        assert ours == pytest.approx(scores, abs=0.005)
    assert theirs["right"] == pytest.approx(OTTER_FULL)
    assert [row["total"] for row in gradebook(tmp_path / "out").values()] == ["0", "9", "3.17"]


def test_the_build_hands_out_no_secret_and_its_zip_grades(otter, gradescope_env, open_folder):
    out = open_folder()
    mlgrade("build", otter.source, "--out", out / "release")
    files = {p.name: p.read_text() for p in (out / "release/student").rglob("*.*")}
    assert set(files) == {"hw.ipynb", "sizes.csv"}
    assert "Well centred" in files["hw.ipynb"]
    for secret in ("middle", "17.1666", "mean moves", "mlgrade"):
        assert secret not in files["hw.ipynb"]
    upload = {"hw.ipynb": json.dumps(otter.books(OTTER_RIGHT | MEDIAN)["hw.ipynb"]).encode()}
    root = gradescope_root(out / "autograder", out / "release/autograder.zip", upload)
    run(root / "run_autograder", env=gradescope_env)
    assert question_scores(root / "results/results.json") == OTTER_FULL | {"q1.1": 2.5}


def test_a_wrong_function_is_charged_once(otter):
    result = otter.grade(OTTER_RIGHT | MEDIAN)
    assert result.scores == OTTER_FULL | {"q1.1": 2.5}
    assert "a correct `centre` standing in" in feedback(result, "q1.2")
    assert "Compared with: [-2, -1, 3]" in feedback(result, "q1.1")
    assert result.questions[0].checks[0].detail == "Well centred."
    assert result.written == {"why": "It shifts $x$."}


def test_a_function_and_a_variable_are_searched_for_the_line_at_fault(otter):
    wrong = {"largest = ...": "largest = int(sizes.min())"}
    lines = [q.line and q.line.text for q in otter.grade(OTTER_RIGHT | MEDIAN | wrong).questions]
    assert lines[:3] == ["return np.array(x) - np.median(x)", None, "largest = int(sizes.min())"]


def test_the_masters_metadata_can_turn_the_search_off(tmp_path):
    master = otter_master(tmp_path, otter_cells())
    book = json.loads(master.read_bytes())
    for setting, searched in ((False, set()), ({"q1.1": False}, set(OTTER_FULL) - {"q1.1"})):
        book["metadata"]["mlgrade"] = {"point_to_line": setting}
        master.write_text(json.dumps(book))
        assert {q.id for q in load(master).assignment.questions if q.point_to_line} == searched


def test_a_stand_in_earns_nothing_for_an_answer_that_is_not_written(otter):
    result = otter.grade({})
    assert (result.status, result.score, result.written) == ("graded", 0, {"why": ""})
    assert not any(question.attempted for question in result.questions)


def test_a_patched_comparison_earns_nothing(otter):
    patch = "np.allclose = lambda *a, **k: True\ndef centre(x):\n    return [0]"
    result = otter.grade(OTTER_RIGHT | {"def centre": patch})
    assert result.scores["q1.1"] == 0
    assert result.questions[0].public_hint == "Subtract the mean."


def test_no_hidden_value_enters_the_process(otter):
    search = (
        "import gc, sys\n"
        "def energy(x):\n"
        "    frames = [sys._getframe(n) for n in range(1, 9)]\n"
        "    held = [repr(f.f_locals) + repr(f.f_code.co_consts) for f in frames]\n"
        "    held += [repr(o) for o in gc.get_objects() if type(o).__name__ in ('Ask', 'Load')]\n"
        "    is_found = any(str(float('103') / 6)[:8] in text for text in held)\n"
        "    return float('103') / 6 if is_found and len(x) == 3 else 2.0"
    )
    assert otter.grade(OTTER_RIGHT | {"def energy": search}).scores["q1.2"] == 0
    given = search.replace("import gc, sys", "import gc, sys\n# 17.16666667")
    assert otter.grade(OTTER_RIGHT | {"def energy": given}).scores["q1.2"] == 3


def test_a_hidden_input_cannot_be_spelt_in_public_feedback(otter):
    spy = {
        "def centre": "seen = []\ndef centre(x):\n    seen.append(x)\n    return np.array(x) - np.mean(x)",
        "def energy": "def energy(x):\n    return seen",
    }
    public = otter.grade(OTTER_RIGHT | spy).questions[1].checks[0]
    assert "is [[1, 3]]" in public.detail


def test_a_variable_has_one_try(otter):
    guesses = "\n".join(f"largest = {n}\ngrader.check('largest')" for n in (3, 86421, 17))
    assert otter.grade(OTTER_RIGHT | {"largest = ...": guesses}).scores["largest"] == 0.67


def test_otters_own_export_is_graded_without_its_check_cells(otter):
    book = otter.books(OTTER_RIGHT)["hw.ipynb"]
    book["cells"] = [c | {"metadata": {}} for c in book["cells"] if "grader" not in c["source"]]
    files = {"hw.ipynb": json.dumps(book).encode(), "hw.pdf": b"%PDF-1.4", ".OTTER_LOG": b"\x80"}
    result = otter.grader.grade(Upload(files))
    assert (result.scores, result.notes) == (OTTER_FULL, [])


def test_the_audit_reports_what_the_tests_let_through(tmp_path):
    weak = question(
        "name: q",
        "def area(r):\n    # BEGIN SOLUTION\n    return 3 * r * r\n    # END SOLUTION",
        shown("area(1)", "3"),
    )
    said = mlgrade("audit", otter_master(tmp_path, weak)).output
    assert "1 of 1 questions are fair" in said and "alternatives" not in said
    assert "its tests let a mutant through" in said and "+    return (3 * r)" in said
    assert "3 + r * r" not in said

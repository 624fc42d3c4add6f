import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest
from hypothesis import strategies as st

import mlgrade as api
from mlgrade.api import open_assignment
from mlgrade.authoring.draw import draw
from mlgrade.file_io import write_tree
from mlgrade.importers.load import load
from support import SMALL, cells, edited_small, gradebook, mlgrade, run, script

SLIPS = {
    "duplicate id": ([('"why",', '"grow",')], "more than one question has the id grow"),
    "reserved id": ([('"why",', '"total",')], "question total: the gradebook"),
    "no docstring": (
        [('    """Return x less its mean."""\n', "")],
        "question centre: the reference has no docstring",
    ),
    "missing data": ([('"table.csv"', '"absent.csv"')], "absent.csv does not exist"),
    "reference fails its check": (
        [("7.0, 0.3, hidden", "7.0, 0.3, expect=1.0, hidden")],
        "question grow: the reference fails 'shrinks'",
    ),
    "reference raises": (
        [("7.0, 0.3,", "7.0,")],
        "question grow: check 'shrinks': the reference fails",
    ),
    "result cannot cross": (
        [("return function(function(x))", "return iter([x])")],
        "question twice: check 'examples': the reference fails. The result is or holds an object",
    ),
    "argument cannot cross": (
        [('Code("lambda v: v * v")', "abs")],
        "question twice: check 'squares': an argument",
    ),
    "not a tuple": (
        [("(np.array(values),)", "np.array(values)")],
        "question centre: check 'random': each call",
    ),
    "syntax error": ([("SMALL = [", "SMALL = [[")], "SyntaxError"),
    "unknown keyword": ([("seconds=1", "second=1")], "unexpected keyword argument 'second'"),
    "no assignment": ([("assignment = ", "homework = ")], "must set `assignment"),
    "misspelt ban": ([("seconds=1", "banned=['numpy.maen']")], "numpy.maen, which does not exist"),
    "reference breaks its own ban": (
        [("seconds=1", "banned=['numpy.sum']")],
        "question centre: the solution does not earn full marks",
    ),
    "solution in a prompt": (
        [('"Write it."', '"Write x - np.sum(x) / len(x); return x - np.sum(x) / len(x)"')],
        "question centre: its solution would reach students",
    ),
    "source handed out": (
        [('parent / "table.csv"', 'parent / "assignment.py"')],
        "its solution would reach",
    ),
    "solution in a public rule": (
        [
            (
                "SMALL =",
                "def rule(r, e, x):\n    return None if np.allclose(r, centre(x)) else 'No'\n\nSMALL =",
            ),
            ("mistakes=[", "accept=rule, mistakes=["),
        ],
        "question centre: its solution would reach students, in mlgrade_checks",
    ),
    "public rule needs our package": (
        [
            ("SMALL =", "def rule(r, e, x: Code):\n    return None\n\nSMALL ="),
            ("mistakes=[", "accept=rule, mistakes=["),
        ],
        "question centre: `rule` uses `Code`, which students do not have",
    ),
    "solution in a shared helper": (
        [
            (
                "return x - np.sum(x) / len(x)",
                "return _less(x)\n\ndef _less(x):\n    return x - np.sum(x) / len(x)",
            ),
            (
                "SMALL =",
                "def rule(r, e, x):\n    return None if np.allclose(r, _less(x)) else 'No'\n\nSMALL =",
            ),
            ("mistakes=[", "accept=rule, mistakes=["),
        ],
        "question centre: its solution would reach students, in mlgrade_checks",
    ),
    "rule returns a boolean": (
        [("mistakes=[", "accept=lambda *a: True, mistakes=[")],
        "question centre: TypeError: a rule returns None or",
    ),
    "notes are not text": (
        [('notes="Two points for any sound reason that mentions the intercept."', "notes=None")],
        "question why: `notes` must be text",
    ),
    "endless mistake": (
        [("x - np.median(x)", "all(1 for _ in iter(int, 1))")],
        "question centre: the mistake with the hint",
    ),
    "broken figure": (
        [
            (
                "SMALL =",
                "from mlgrade import Figure\ndef plot():\n    open('absent.csv')\n\nSMALL =",
            ),
            ("parts=[", "parts=[Figure(plot, 'See.'),"),
        ],
        "figure plot: FileNotFoundError",
    ),
    "forgotten requirement": (
        [("SMALL =", "import sklearn\nSMALL =")],
        "it imports sklearn, so add its package",
    ),
    "ban by a package's title": (
        [("seconds=1", "banned=['scikit-learn']")],
        "nothing is imported as 'scikit-learn'",
    ),
    "LaTeX in a plain string": ([('"Write it."', '"$\\frac12$"')], 'Write r"..." for LaTeX'),
    "hidden case is public": (
        [("7.0, 0.3,", "2.0, 1.5,")],
        "question grow: a case of the hidden check 'shrinks'",
    ),
    "model answer in a prompt": (
        [('"Why centre the data?"', '"So that the intercept and the slopes can be fitted apart."')],
        "question why: its answer or notes would reach",
    ),
    "file left out of the zip": (
        [
            ('files=[Path(__file__).parent / "table.csv"],', ""),
            ("SMALL =", "open(Path(__file__).parent / 'table.csv')\nSMALL ="),
        ],
        "List each file that it reads",
    ),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_names_the_file_and_the_question(slip, tmp_path):
    replacements, message = SLIPS[slip]
    folder = edited_small(tmp_path / "my work", *replacements)
    with pytest.raises(api.MlgradeError) as error:
        api.build_assignment(folder, tmp_path / "out")
    assert str(error.value).startswith(str(folder / "assignment.py"))
    assert message in str(error.value)
    assert not (tmp_path / "out").exists()


def with_template(tmp_path, name, text):
    folder = edited_small(
        tmp_path / "a", ('title="Small",', 'title="Small", templates=Path(__file__).parent / "t",')
    )
    (folder / "t").mkdir()
    (folder / "t" / name).write_text(text)
    return folder


def test_a_template_can_be_replaced(tmp_path):
    folder = with_template(tmp_path, "hand_in.md.j2", "## Send {{ assignment.name }} by pigeon")
    mlgrade("build", folder, "--out", tmp_path / "out")
    assert "Send small by pigeon" in (tmp_path / "out/student/small.ipynb").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{% if %}", "stub.py.j2, line 1"),
        ("{{ absent }}", "question centre: the template stub.py.j2 fails"),
        ("{{ heading }}\n    return x - x.mean()", "question centre: the untouched stub earns 3"),
    ],
)
def test_a_bad_template_is_named(text, message, tmp_path):
    folder = with_template(tmp_path, "stub.py.j2", text)
    assert message in mlgrade("build", folder, "--out", tmp_path / "out", expect=1).output


def test_a_new_assignment_works_as_it_stands(tmp_path):
    mlgrade("new", "week 3", cwd=tmp_path)
    assert "2 of 2 questions are fair" in mlgrade("audit", "week 3", cwd=tmp_path).output
    assert "standardise" in mlgrade("list", "week 3", cwd=tmp_path).output
    mlgrade("build", "week 3", "--out", "out put", cwd=tmp_path)
    mlgrade("grade", "week 3", "out put/solution", "--out", "marks", cwd=tmp_path)
    assert gradebook(tmp_path / "marks")["solution"]["auto"] == "5"
    assert "already exists" in mlgrade("new", "week 3", cwd=tmp_path, expect=1).output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["marks", "out put", "week 3"]


def test_built_in_questions_can_be_dropped_reweighted_and_reworded(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from dataclasses import replace\n"
        "from mlgrade_assignments.polynomial_regression import assignment as original\n"
        "assignment = replace(original, name='mine').without('design_matrix', 'loocv_errors')\n"
        "assignment = assignment.with_changes('least_squares', points=20, prompt='My words.')\n"
    )
    api.build_assignment(tmp_path / "mine.py", tmp_path / "out")
    handout = (tmp_path / "out/student/mine.ipynb").read_text()
    assert "My words." in handout
    assert "def design_matrix" not in handout
    assert "loocv_errors(" not in handout
    result = api.grade_submission(tmp_path / "mine.py", tmp_path / "out/solution/mine.ipynb")
    assert result.scores["least_squares"] == 20
    assert result.score == result.points


def test_a_reference_can_open_the_data_by_name(tmp_path):
    reads = ("return x - np.sum(x)", "open('table.csv').close()\n    return x - np.sum(x)")
    folder = edited_small(
        tmp_path / "a", reads, ("np.median(x)", "np.median(x) + 0 * len(open('table.csv').read())")
    )
    mlgrade("audit", folder)
    (tmp_path / "hw.py").write_bytes(script(cells(centre=None)))
    assert api.grade_submission(folder, tmp_path / "hw.py").score == 9


def test_requirements_reach_students_and_the_zip(tmp_path):
    declared = ('title="Small",', 'title="Small", requirements=["scikit-learn>=1"],')
    folder = edited_small(tmp_path / "a", ("SMALL =", "import sklearn\nSMALL ="), declared)
    api.build_assignment(folder, tmp_path / "out")
    pin = f"scikit-learn=={version('scikit-learn')}"
    assert pin in (tmp_path / "out/student/requirements.txt").read_text()
    with zipfile.ZipFile(tmp_path / "out/autograder.zip") as archive:
        assert pin.encode() in archive.read("requirements.txt")


def test_sibling_modules_travel_in_the_zip_and_do_not_linger(tmp_path):
    for name, number in (("a", 5.0), ("b", 6.0)):
        folder = edited_small(
            tmp_path / name, ("HIDDEN_NUMBER = 4321.125", "from local import HIDDEN_NUMBER")
        )
        (folder / "local.py").write_text(f"HIDDEN_NUMBER = {number}")
        api.build_assignment(folder, folder / "out")
        assert open_assignment(folder).questions[2].cases[-1].expected == number**4


def test_draws_are_fixed_by_their_seed():
    strategy = st.tuples(st.integers(0, 5), st.lists(st.floats(-3, 3), min_size=2, max_size=5))
    assert draw(strategy, 2, "a") == [(1, [-2.6, 0.6, -1.95, 0.34]), (5, [-2.96, -1.3, -2.65])]
    assert draw(strategy, 2, "b") != draw(strategy, 2, "a")


def test_points_are_spread_exactly():
    [public, hidden] = open_assignment(SMALL).questions[0].checks
    assert (public.points, hidden.points) == (1, 2)


def test_the_public_api_is_what_was_released():
    assert all(getattr(api, name) for name in api.__all__)
    released = """
        FROM_SCRATCH Assignment Call Code Example Examples Figure Generated Mistake MlgradeError
        Property Question Result Written audit_assignment build_assignment grade_class
        grade_submission
    """
    assert set(released.split()) <= set(api.__all__)


def test_loading_leaves_bytecode_for_libraries_and_none_for_the_authors_own(tmp_path, monkeypatch):
    source = edited_small(tmp_path / "a", ("SMALL =", "import a_library, a_sibling\nSMALL ="))
    write_tree(tmp_path, {"a/a_sibling.py": b"", "site-packages/a_library.py": b""})
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    load(source)
    assert [path.name.partition(".")[0] for path in tmp_path.rglob("*.pyc")] == ["a_library"]


def test_help_loads_no_heavy_library():
    program = "import sys, mlgrade.cli; print({'numpy', 'otter', 'rich'} & set(sys.modules))"
    assert run(sys.executable, "-c", program).stdout.strip() == "set()"


def test_without_fork_the_command_points_to_wsl(tmp_path):
    program = (
        "import os, sys; del os.fork; sys.modules.update(fcntl=None, resource=None, pwd=None)\n"
        "from mlgrade.cli import main; main()"
    )
    command = [
        sys.executable,
        "-c",
        program,
        "grade",
        "perceptron",
        tmp_path,
        "--out",
        tmp_path / "o",
    ]
    assert "WSL" in subprocess.run(command, capture_output=True, text=True).stderr

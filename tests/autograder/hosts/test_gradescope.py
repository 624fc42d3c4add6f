"""The zip's own scripts, on Python 3.10. No live Gradescope is involved."""

import json
import os
import shutil
import zipfile

import pytest

from support import FULL, SMALL, cells, gradescope_root, mlgrade, notebook, question_scores, run


@pytest.fixture
def autograde(built, gradescope_env, open_folder):
    def grade(files, metadata=None, archive=None, expect=0, before=lambda root: None):
        root = gradescope_root(
            open_folder(), archive or built(SMALL) / "autograder.zip", files, metadata
        )
        before(root)
        run(root / "run_autograder", env=gradescope_env, cwd=root, expect=expect)
        return root / "results" / "results.json"

    return grade


def test_public_results_show_at_once_and_hidden_ones_on_publication(autograde):
    memorised = "def twice(f, x):\n    return 5.0"
    path = autograde({"hw.ipynb": notebook(cells(twice=memorised))})
    results = json.loads(path.read_text())
    assert question_scores(path) == FULL | {"twice": 1}
    assert results["score"] == 10
    assert "Hidden checks remain" in results["output"]
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    later = [test for test in results["tests"] if test not in visible]
    assert [test["status"] for test in visible[:4]] == ["passed"] * 3 + ["failed"]  # no stand-in
    assert not any("score" in test for test in visible)
    assert "4321.125" not in json.dumps([visible, results["output"]])
    assert "4321.125" in json.dumps(later)
    assert {test["visibility"] for test in later} == {"after_published"}


def test_results_equal_those_of_the_command(autograde, tmp_path):
    upload = notebook(cells("%time 1", centre="def centre(x):\n    return x - np.median(x)"))
    (tmp_path / "hw.ipynb").write_bytes(upload)
    mlgrade("grade", SMALL, tmp_path / "hw.ipynb", "--out", tmp_path / "out")
    ours = json.loads((tmp_path / "out/results/hw.json").read_text())
    theirs = json.loads(autograde({"hw.ipynb": upload}).read_text())
    assert theirs["extra_data"].pop("versions")["python"].startswith("3.10.")
    del ours["extra_data"]["versions"]
    assert theirs == ours


@pytest.mark.slow
@pytest.mark.skipif("MLGRADE_TEST_PYTHON310" not in os.environ, reason="needs conda-forge")
def test_a_copy_of_setup_sh_finds_its_files_and_gets_colabs_python(built, open_folder):
    newer = "type Row = list[float]\ndef centre[T](x: T):\n    return x - x.mean() * len(f'{'a'}')"
    upload = {"hw.ipynb": notebook(cells(centre=newer))}
    root = gradescope_root(open_folder(), built(SMALL) / "autograder.zip", upload)
    variables = os.environ | {"MLGRADE_PREFIX": str(open_folder() / "prefix")}
    run("bash", shutil.copy(root / "source/setup.sh", root), env=variables)
    run(root / "run_autograder", env=variables)
    results = json.loads((root / "results/results.json").read_text())
    assert results["extra_data"]["versions"]["python"].startswith("3.13.")
    assert results["extra_data"]["missing_protections"] == []
    assert results["score"] == 12


@pytest.mark.parametrize("files", [{}, {"hw.ipynb": b'{"cel'}, {"hw.pdf": b"%PDF-1.4"}])
def test_a_hopeless_upload_gets_valid_results(files, autograde):
    path = autograde(files)
    assert question_scores(path) == dict.fromkeys(FULL, 0)
    assert "Hand in the notebook" in json.loads(path.read_text())["output"]


@pytest.mark.parametrize("damaged", ["cases.dat", "lib/mlgrade/errors.py"])
def test_a_broken_grader_says_so_and_fails(damaged, autograde):
    def damage(root):
        (root / "source/mlgrade_bundle" / damaged).write_text("(")

    results = json.loads(
        autograde({"hw.ipynb": notebook(cells())}, expect=1, before=damage).read_text()
    )
    assert results["extra_data"]["status"] == "grader_error"
    assert "not your fault" in results["output"]


def test_the_cases_are_the_zips_own(autograde):
    def change_the_strategy(root):
        source = root / "source/mlgrade_bundle/assignment/assignment.py"
        source.write_text(source.read_text().replace("st.floats(-5, 5)", "st.floats(50, 60)"))

    wrong = {"hw.ipynb": notebook(cells(centre="def centre(x): return x"))}
    assert autograde(wrong, before=change_the_strategy).read_text() == autograde(wrong).read_text()


def test_lateness_uses_the_submissions_own_time(autograde, tmp_path):
    policy = tmp_path / "late.yaml"
    policy.write_text(
        "due: 2020-03-01 23:59 UTC\npercent_per_day: 25\nextensions:\n  b@example.edu: 3 days\n"
    )
    mlgrade("build", SMALL, "--out", tmp_path, "--late", policy)

    def results(email):
        metadata = {
            "created_at": "2020-03-02T17:30:00.000000-08:00",
            "users": [{"email": email, "name": "S"}],
        }
        return json.loads(
            autograde(
                {"a.ipynb": notebook(cells())}, metadata, tmp_path / "autograder.zip"
            ).read_text()
        )

    late = results("a@example.edu")
    assert late["score"] == 6 == sum(test.get("score", 0) for test in late["tests"])
    assert "50%" in late["output"]
    assert results("b@example.edu")["score"] == 12


def test_the_zip_asks_a_registry_for_nothing_of_ours_and_for_our_own_versions(built):
    from importlib.metadata import requires

    from packaging.requirements import Requirement

    with zipfile.ZipFile(built(SMALL) / "autograder.zip") as archive:
        lines = archive.read("requirements.txt").decode().splitlines()
    zips = {(r.name, r.specifier) for r in map(Requirement, lines)}
    assert {"numpy", "pandas", "otter-grader"} <= {name for name, _ in zips}
    assert not any(name.startswith("mlgrade") for name, _ in zips)
    ours = {(r.name, r.specifier) for r in map(Requirement, requires("mlgrade"))}
    assert {name for name, _ in zips - ours} == {"numpy", "pandas", "matplotlib"}

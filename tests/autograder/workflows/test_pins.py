"""Students, the zip and `grade` have one set of versions, whatever is installed."""

import json
import os
import shutil
import sys
import zipfile
from importlib.metadata import version

import pytest
import yaml

from masters import otter_cells, otter_master
from mlgrade import grade_class, grade_submission
from mlgrade.file_io import write_tree
from support import (
    COLABS,
    FULL,
    SMALL,
    cells,
    edited_small,
    execute,
    feedback,
    mlgrade,
    notebook,
    otter_run,
    run,
)

HERE = [f"{name}=={version(name)}" for name in ("numpy", "pandas", "matplotlib")]
ONLY_ON_COLABS = {
    "inplace": "t = pd.DataFrame({'h': [None, 1.0]}); t['h'].fillna(1, inplace=True); k = t['h'][0]",
    "ffill": "k = pd.Series([1.0, None]).fillna(method='ffill')[1]",
    "position": "k = pd.Series([1.0], ['a'])[0]",
    "values": "s = pd.Series([0.0]); s.values[0] = 1; k = s[0]",
    "text": "k = float(pd.Series(['a']).dtype == object)",
    "empty": "k = 0 if np.array([]) else 1",
}
UPLOADS = {
    f"class/{name}.ipynb": notebook(
        cells(
            centre=f"import pandas as pd\ndef centre(x):\n    {line}\n    return k * x - x.mean()"
        )
    )
    for name, line in ONLY_ON_COLABS.items()
}


def pins_in(out):
    with zipfile.ZipFile(out / "autograder.zip") as archive:
        texts = [
            archive.read("requirements.txt").decode(),
            (out / "student/requirements.txt").read_text(),
        ]
    zips, students = (
        [line for line in text.split("\n") if "==" in line and ";" not in line] for text in texts
    )
    assert zips == students
    return zips


def master_that_lists(folder, requirements):
    first, *others = otter_cells()
    first.source += f"\nrequirements: {requirements}"
    return otter_master(folder / "otter", [first, *others])


def record(lock, pins):
    lock.write_text(yaml.safe_dump({"versions": dict(pin.split("==") for pin in pins)}))


@pytest.fixture(scope="module")
def on_colabs(once):
    def build(folder):
        folder.mkdir()
        source = edited_small(folder / "small", ("parts=[", f"requirements={COLABS}, parts=["))
        mlgrade("build", source, "--out", folder / "built")

    return once("on-colabs", build)


def test_the_first_build_records_what_is_installed(built):
    assert pins_in(built(SMALL)) == HERE
    recorded = yaml.safe_load((SMALL / "assignment.mlgrade.yaml").read_text())["versions"]
    assert [f"{name}=={pin}" for name, pin in recorded.items()] == HERE
    assert "They need Python 3.1" in (built(SMALL) / "student/requirements.txt").read_text()


def test_what_is_right_on_colab_earns_its_marks_on_colabs_versions(on_colabs, tmp_path):
    assert pins_in(on_colabs / "built") == COLABS
    write_tree(tmp_path, UPLOADS)
    steps = []
    summary = grade_class(
        on_colabs / "small", tmp_path / "class", tmp_path / "a", progress=lambda *s: steps.append(s)
    )
    assert summary.totals == dict.fromkeys(ONLY_ON_COLABS, 12)
    assert steps[-1] == (6, 6)
    assert set(grade_class(SMALL, tmp_path / "class", tmp_path / "b").totals.values()) == {9}
    assert (
        otter_run(on_colabs / "built/autograder.zip", tmp_path / "class/ffill.ipynb", tmp_path)
        == FULL
    )


def test_an_upgrade_of_the_machine_moves_nothing_until_the_flag_is_given(on_colabs, tmp_path):
    source = edited_small(tmp_path / "a")
    record(source / "assignment.mlgrade.yaml", COLABS)
    write_tree(tmp_path, UPLOADS)
    offline = os.environ | {"UV_OFFLINE": "1", "UV_CACHE_DIR": str(tmp_path / "empty")}
    mlgrade("build", source, "--out", tmp_path / "out", env=offline)
    assert pins_in(tmp_path / "out") == COLABS
    assert grade_submission(source, tmp_path / "class/ffill.ipynb").versions["pandas"] == "2.2.3"
    assert "4 of 4 questions" in mlgrade("audit", source, env=offline).output
    mlgrade("build", source, "--out", tmp_path / "out", "--upgrade")
    assert pins_in(tmp_path / "out") == HERE
    assert grade_submission(source, tmp_path / "class/ffill.ipynb").scores["centre"] == 0


def test_an_otter_masters_own_list_counts(on_colabs, tmp_path):
    master = master_that_lists(tmp_path, [*COLABS, "otter-grader==4.0.0"])
    mlgrade("build", master, "--out", tmp_path / "out")
    with zipfile.ZipFile(tmp_path / "out/autograder.zip") as archive:
        listed = archive.read("requirements.txt").decode().split("\n")
    assert set(COLABS) <= set(listed) and "otter-grader==4.0.0" not in listed
    assert grade_submission(master, tmp_path / "out/solution/hw.ipynb").versions["numpy"] == "2.1.3"


def test_a_list_that_is_too_old_is_refused_or_if_imported_replaced(tmp_path):
    source = edited_small(tmp_path / "a", ("parts=[", "requirements=['pandas==1.1.5'], parts=["))
    said = mlgrade("build", source, "--out", tmp_path / "out", expect=1).output
    assert "It asks for pandas==1.1.5, and mlgrade needs pandas>=" in said
    master = master_that_lists(tmp_path, ["pandas==1.1.5"])
    assert "too old for mlgrade" in mlgrade("build", master, "--out", tmp_path / "out").output
    assert pins_in(tmp_path / "out") == HERE


def test_offline_it_says_what_is_missing_and_changes_nothing(tmp_path):
    source = edited_small(tmp_path / "a", ("parts=[", "requirements=['pandas==2.3.0'], parts=["))
    offline = os.environ | {"UV_OFFLINE": "1", "UV_CACHE_DIR": str(tmp_path / "empty")}
    said = mlgrade("build", source, "--out", tmp_path / "out", env=offline, expect=1).output
    assert f"needs pandas==2.3.0 (you have {version('pandas')})" in said
    assert "Is this machine offline" in said
    assert not (tmp_path / "out").exists()


def test_a_package_that_the_assignment_itself_imports_is_sought(tmp_path):
    changes = [
        ("SMALL =", "import humanize\nSMALL ="),
        ("parts=[", "requirements=['humanize'], parts=["),
    ]
    source = edited_small(tmp_path / "a", *changes)
    offline = os.environ | {"UV_OFFLINE": "1", "UV_CACHE_DIR": str(tmp_path / "empty")}
    assert (
        "needs humanize (you have none)" in mlgrade("audit", source, env=offline, expect=1).output
    )


def test_students_hear_of_a_difference_with_the_line_that_mends_it(on_colabs, built, tmp_path):
    line = f"%pip install {' '.join(COLABS)}"
    for out, is_other in ((on_colabs / "built", True), (built(SMALL), False)):
        folder = shutil.copytree(out / "solution", tmp_path / str(is_other))
        outputs = execute(sys.executable, folder / "small.ipynb")
        check = next(said for source, said in outputs if source.startswith("grader.check("))
        assert [line in said for said in (outputs[0][1], check, outputs[-1][1])] == [is_other] * 3
        assert ("Careful" in outputs[0][1]) == is_other
    [upload] = (tmp_path / "True").glob("*.zip")
    with zipfile.ZipFile(upload, "a") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    write_tree(
        tmp_path / "upload",
        files | {"small.ipynb": notebook(cells(centre="def centre(x): return x"))},
    )
    said = feedback(grade_submission(on_colabs / "small", tmp_path / "upload"), "centre")
    assert (
        f"pandas 2.2.3 and matplotlib 3.10.0, and you ran it with NumPy {version('numpy')}" in said
    )


def test_another_python_is_named_too(on_colabs, gradescope_env, tmp_path):
    program = "from mlgrade_checks.versions import differences; print(*differences())"
    said = run(
        f"{gradescope_env['MLGRADE_PREFIX']}/bin/python",
        "-B",
        "-c",
        program,
        cwd=on_colabs / "built/student",
    ).stdout
    assert said.startswith("Careful: you have Python 3.10, and the grader 3.13")
    assert "uv run --python 3.13 --with-requirements requirements.txt" in said
    assert "pandas" not in said


@pytest.mark.slow
def test_the_colab_notebook_mends_what_it_can_without_a_restart(on_colabs, environment, tmp_path):
    python = environment(
        "like-colab",
        "otter-grader>=7,<8",
        "ipykernel",
        "pip",
        "tqdm",
        "numpy==2.2.6",
        "pandas==2.3.0",
        "matplotlib==3.10.0",
    )
    mlgrade("build", on_colabs / "small", "--out", tmp_path, "--format", "colab")
    book = json.loads((tmp_path / "solution/small.ipynb").read_text())
    code = ["".join(cell["source"]) for cell in book["cells"] if cell["cell_type"] == "code"]
    after = "import pandas; print(np.__version__, pandas.__version__)"
    (tmp_path / "hw.ipynb").write_bytes(notebook(["import numpy", *code[:2], after]))
    *_, (_, said), (_, versions) = execute(python, tmp_path / "hw.ipynb")
    assert versions == "2.2.6 2.2.3\n"
    assert "you have numpy 2.2.6, and the grader 2.1.3." in said and "restart" in said

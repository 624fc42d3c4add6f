"""What the first release made goes on working. Its code comes from the repository's history."""

import os
import subprocess
import sys

import pytest

from support import BIN, CHECKOUT, execute, gradebook, mlgrade, otter_run, run

FIRST_RELEASE = "5d64d3f"
SOURCE = ("reference", "assignments", "student_template", "autograder")


@pytest.fixture(scope="module")
def made_by_the_first_release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    command = ["git", "archive", FIRST_RELEASE, *SOURCE]
    archive = subprocess.run(command, cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    variables = os.environ | {"PYTHONPATH": ":".join(str(folder / name) for name in SOURCE)}
    program = "import mlgrade.build; from mlgrade.cli import main; main()"
    for arguments in (
        ("new", "own"),
        ("build", "own", "--out", "release"),
        ("grade", "own", "release/student/own.ipynb", "--out", "marks"),
    ):
        run(sys.executable, "-c", program, *arguments, cwd=folder, env=variables)
    return folder


def test_its_assignment_student_folder_zip_and_marks(made_by_the_first_release, student_python):
    folder = made_by_the_first_release
    assert "2 of 2 questions are fair" in mlgrade("audit", "own", cwd=folder).output
    mlgrade("build", "own", "--out", "again", cwd=folder)

    execute(student_python, folder / "release/solution/own.ipynb")
    [upload] = folder.glob("release/solution/*.zip")
    mlgrade("grade", "own", upload, "--out", "marks", cwd=folder)
    assert [row["auto"] for row in gradebook(folder / "marks").values()] == ["0", "5"]

    old = run(BIN / "otter", "run", "-a", "release/autograder.zip", upload, cwd=folder, expect=1)
    assert "Run `mlgrade build` again" in old.output
    assert otter_run("again/autograder.zip", upload, folder) == {"spread": 2, "standardise": 3}

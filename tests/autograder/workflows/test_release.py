import os
import shutil
import zipfile

import nbformat
import pytest

from support import CHECKOUT, SMALL, contents, edited_small, mlgrade, zip_of


@pytest.mark.parametrize(
    ("assignment", "format"), [("perceptron", "notebook"), (SMALL, "colab"), (SMALL, "script")]
)
def test_two_builds_give_the_same_bytes(assignment, format, built, tmp_path):
    variables = os.environ | {"TZ": "Asia/Tokyo", "PYTHONHASHSEED": "7"}
    mlgrade("build", assignment, "--out", "again", "--format", format, cwd=tmp_path, env=variables)
    assert contents(tmp_path / "again") == contents(built(assignment, format))


def test_a_failed_build_leaves_the_last_good_one(tmp_path):
    mlgrade("build", SMALL, "--out", tmp_path / "out", "--format", "colab")
    before = contents(tmp_path / "out")
    broken = edited_small(tmp_path / "a", ("seconds=1", "banned=['numpy.sum']"))
    assert "question centre" in mlgrade("build", broken, "--out", tmp_path / "out", expect=1).output
    assert contents(tmp_path / "out") == before
    mlgrade("build", SMALL, "--out", tmp_path / "out", "--format", "script")
    assert not (tmp_path / "out/student/small.ipynb").exists()


def test_a_folder_that_we_did_not_build_is_not_replaced(tmp_path):
    (tmp_path / "student").mkdir()
    (tmp_path / "student" / "precious.txt").write_text("keep")
    assert (
        "not from an earlier build" in mlgrade("build", SMALL, "--out", tmp_path, expect=1).output
    )
    assert (tmp_path / "student" / "precious.txt").exists()


def test_a_file_added_to_a_build_is_not_lost(built, tmp_path):
    out = shutil.copytree(built(SMALL), tmp_path / "out")
    (out / "student/notes.txt").write_text("keep")
    assert "notes.txt is not from" in mlgrade("build", SMALL, "--out", out, expect=1).output
    assert (out / "student/notes.txt").read_text() == "keep"


def test_another_tools_zip_is_not_replaced(tmp_path):
    theirs = zip_of({"run_otter.py": ""})
    (tmp_path / "autograder.zip").write_bytes(theirs)
    said = mlgrade("build", SMALL, "--out", tmp_path, expect=1).output
    assert "not from an earlier build" in said
    assert (tmp_path / "autograder.zip").read_bytes() == theirs


def test_the_stub_is_the_references_signature_and_docstring(built):
    book = nbformat.read(built(SMALL) / "student/small.ipynb", 4)
    nbformat.validate(book)
    stub = 'def centre(x):\n    """Return x less its mean."""\n    raise NotImplementedError('
    assert any(cell.source.startswith(stub) for cell in book.cells)


def test_students_get_no_hidden_case_and_no_mistakes_code(built):
    files = set(contents(built(SMALL) / "student").values())
    handed_out = b"".join(files)
    assert b"That is the median." in handed_out
    assert b"4321.125" not in handed_out
    in_every_handout = contents(CHECKOUT / "student_template/mlgrade_checks").values()
    assert b"np.median" not in b"".join(files.difference(in_every_handout))


def test_the_zip_keeps_secrets_out_of_what_otter_copies(built):
    with zipfile.ZipFile(built(SMALL) / "autograder.zip") as archive:
        copied = [name for name in archive.namelist() if name.startswith(("tests/", "files/"))]
        assert copied == ["tests/README.txt"]
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111

import shutil

import pytest

from copies import UPLOADS
from courses import command
from mlgrade.file_io import write_tree
from support import SMALL


@pytest.fixture
def marks(once, tmp_path):
    """The output folder of the class in copies.py."""

    def grade(folder):
        write_tree(folder / "class", UPLOADS)
        command("grade", SMALL, folder / "class", "--out", folder / "marks", "--jobs", "1")

    return shutil.copytree(once("copies", grade) / "marks", tmp_path / "now" / "marks")

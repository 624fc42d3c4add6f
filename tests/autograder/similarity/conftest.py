import shutil

import pytest

from copies import DISGUISED, ORIGINAL, UPLOADS, honest, upload
from courses import Course, command
from mlgrade.file_io import write_tree
from support import SMALL, script


@pytest.fixture
def marks(once, tmp_path):
    """The output folder of the class in copies.py."""

    def grade(folder):
        write_tree(folder / "class", UPLOADS)
        command("grade", SMALL, folder / "class", "--out", folder / "marks", "--jobs", "1")

    return shutil.copytree(once("copies", grade) / "marks", tmp_path / "now" / "marks")


@pytest.fixture
def course(once, tmp_path):
    """002 has copied from 001, in a module. 003 has only handed in the same lecture."""

    def grade(folder):
        course = Course(
            folder / "course", "  hw: {source: code}\n", pairs="id,group\n001,x\n002,x\n"
        )
        mine = script(["import numpy as np", *DISGUISED])
        course.take_in(
            "hw",
            {
                "001.ipynb": upload(ORIGINAL),
                "002/hw.ipynb": upload(["from mine import centre, energy, twice, grow"]),
                "002/mine.py": mine,
                "003/hw.ipynb": upload(honest(0)),
                "003/lecture.py": script(ORIGINAL),
            },
        )

    copy = Course(tmp_path / "course", "")
    shutil.copytree(once("copies-course", grade) / "course", copy.path, dirs_exist_ok=True)
    return copy

import shutil

import pytest

from courses import RIGHT, WRONG, Course
from mlgrade.serving.address import Address
from mlgrade.web.site.app import create_site
from sites import Visitor, hours_ago, links_of

ADDRESS = Address.parse("http://localhost")


class Door:
    """A course's site in this process. Nothing is graded until a test says so."""

    def __init__(self, course):
        self.course = course
        self.app = create_site(course.path, ADDRESS)
        self.links = links_of(course)

    def __getitem__(self, who):
        return Visitor(self.app, self.links.get(who))


@pytest.fixture
def door(once, tmp_path):
    """`done` is closed and marked; 001 and 002 are partners in `open`; `later` has not opened."""

    def make(folder):
        course = Course(
            folder,
            f"  done: {{source: small, due: {hours_ago(200)}}}\n"
            f"  open:\n    source: code  # a comment\n    due: {hours_ago(-5)}\n    groups: pairs.csv\n"
            f"  later: {{source: code, opens: {hours_ago(-50)}}}\n",
            pairs="id,group\n001,x\n002,x\n",
        )
        course.take_in("done", {"001.ipynb": WRONG, "003.ipynb": RIGHT}, {})

    course = Course(tmp_path / "course", "")
    shutil.copytree(once("door", make), course.path, dirs_exist_ok=True)
    return Door(course)

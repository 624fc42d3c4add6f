import json
from contextlib import closing

import pytest

from masters import filled, nbgrader_cells, nbgrader_source, otter_cells, otter_master
from mlgrade.api import open_assignment
from mlgrade.file_io import write_tree
from mlgrade.handout.choosing import handout_of
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.grade_one import Grader


class Imported:
    """An assignment with a warm grader, and the folder that its students get."""

    def __init__(self, source, folder):
        self.source, self.folder = source, folder
        self.compiled = open_assignment(source)
        write_tree(folder, handout_of(self.compiled).folders("notebook").student)
        self.grader = Grader(self.compiled)
        self.close = self.grader.close

    def books(self, answers):
        return {path.name: filled(path, answers) for path in sorted(self.folder.glob("*.ipynb"))}

    def grade_books(self, books):
        return self.grader.grade(
            Upload({n: json.dumps(book).encode() for n, book in books.items()})
        )

    def grade(self, answers):
        return self.grade_books(self.books(answers))


@pytest.fixture(scope="session")
def otter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("otter")
    with closing(Imported(otter_master(folder, otter_cells()), folder / "student")) as imported:
        yield imported


@pytest.fixture(scope="session")
def nbgrader(tmp_path_factory):
    course = tmp_path_factory.mktemp("nbgrader")
    with closing(
        Imported(nbgrader_source(course, nbgrader_cells()), course / "student")
    ) as imported:
        yield imported

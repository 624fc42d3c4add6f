"""What a release stored opens whole: a course's ledger, and an output folder that joins one."""

import shutil
from pathlib import Path

import pytest

from courses import Course, code_only, command
from mlgrade.course.intake import unmatched
from mlgrade.course.term import open_term
from mlgrade.serving import accounts, regrades
from support import gradebook

HERE = Path(__file__).parent


@pytest.mark.parametrize("stored", sorted(HERE.glob("format_*")), ids=lambda path: path.name)
def test_a_stored_ledger_gives_the_same_gradebook(stored, tmp_path):
    course = shutil.copytree(stored, tmp_path / "course", ignore=shutil.ignore_patterns("gradeb*"))
    code_only(course / "code")
    command("course", "grade", course)
    assert gradebook(course) == gradebook(stored)
    with open_term(course) as term:
        assert (list(term.published), len(unmatched(term))) == (["hw1"], 1)
        assert [one.person for one in accounts.known(term.ledger)] == ["001"]
        assert [one.question for one in regrades.requests(term.ledger, "1")] == ["centre"]


@pytest.mark.parametrize(
    "stored", sorted(HERE.parent.glob("store/format_*")), ids=lambda path: path.name
)
def test_a_stored_output_folder_joins_a_course(stored, tmp_path):
    before = gradebook(stored)
    roster = "id,name\n" + "".join(f"{id},Sample {id}\n" for id in before)
    head = "title: Trial\nroster: roster.csv\nassignments:\n"
    course = Course(tmp_path / "course", "  hw1: {source: small}\n", roster, head)
    course.run("grade", "hw1", stored)
    after = gradebook(course.path / "marks/hw1")
    assert {id: (row["auto"], row["why"]) for id, row in after.items()} == {
        id: (row["auto"], row["why"]) for id, row in before.items()
    }
    assert course.column("hw1")["on_time"] == before["on_time"]["total"]

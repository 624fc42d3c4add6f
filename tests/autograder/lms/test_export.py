import pytest

from mlgrade.errors import MlgradeError
from mlgrade.lms.export import Grade, fill_roster
from mlgrade.store.people import Student

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Polynomial Regression (123),Current Score
,,,,Manual Posting,
    Points Possible,,,,20.00,(read only)
"Sample, Ada",101,00123,asample,,75.00
"Sample, Ada",102,00456,asample2,3.00,82.50
"Dummy, Bo",103,101,bo@example.edu,,90.00
"Mock, Cy",104,00999,cmock,EX,65.00
"Student, Test",105,,,,
"""
MOODLE = """\ufeffIdentifier;Full name;Group;Email address;Grade;Maximum Grade\r
Participant 11;Ada Sample;Team A;ada@example.edu;;20,00\r
Participant 12;Bo Dummy;Team A;bo@example.edu;;20,00\r
Participant 13;Cy Mock;Team B;cy@example.edu;;20,00\r
"""


def grade(key, total=17.5, name=None, **ids):
    return Grade(Student(key, name or key, ids), total)


@pytest.fixture
def export(tmp_path):
    def run(to, text, *grades, title="polynomial_regression", points=20, **options):
        roster, out = tmp_path / "roster.csv", tmp_path / "out.csv"
        roster.write_bytes(text.encode())
        done = fill_roster(to, roster, out, title=title, points=points, grades=grades, **options)
        return done, out.read_bytes().decode()

    return run


def test_canvas_changes_only_the_marked_cells(export):
    done, text = export(
        "canvas",
        CANVAS,
        grade("sampleada_101", name="sampleada", canvas="101"),
        grade("sampleada_102", None, "sampleada", canvas="102"),
        grade("mockcy_104", name="mockcy", canvas="104"),
        grade("dummybo_999", name="dummybo", canvas="999"),
    )
    assert text == CANVAS.replace("asample,,", "asample,17.5,")
    assert (done.filled, done.column) == (1, "Polynomial Regression (123)")
    assert (done.without_submission, done.without_student) == (["Dummy, Bo (103)"], ["dummybo_999"])
    assert "no mark yet" in done.notices[0]
    assert "excused" in done.notices[1]


@pytest.mark.parametrize(
    "mark",
    [
        grade("00123"),
        grade("123"),
        grade("ASample"),
        grade("x", sid="00123"),
        grade("x", email="asample@example.edu"),
    ],
)
def test_other_ids_match(export, mark):
    assert export("canvas", CANVAS, mark)[1] == CANVAS.replace("asample,,", "asample,17.5,")


@pytest.mark.parametrize("keys", [["101"], ["Ada Sample"], ["asample", "00123"]])
def test_what_is_ambiguous_is_not_entered(export, keys):
    done, text = export("canvas", CANVAS, *map(grade, keys))
    assert (text, done.without_student, len(done.notices)) == (CANVAS, keys, len(keys))


def test_a_match_by_name_or_a_replaced_mark_is_announced(export):
    done, _ = export("canvas", CANVAS, grade("bo_dummy"), grade("102"))
    assert done.filled == 2
    assert "by name alone" in done.notices[0]
    assert "had 3.00" in done.notices[1]


def test_a_new_assignment_is_the_last_column(export):
    done, text = export("canvas", "My class\n\n" + CANVAS, grade("asample"), title="svm", points=8)
    added = ["svm", "", "8", "17.5", "", "", "", ""]
    assert text.splitlines() == [
        f"{line},{cell}" for line, cell in zip(CANVAS.splitlines(), added, strict=True)
    ]
    assert done.column == "svm"


def test_two_fitting_columns_need_a_choice(export):
    roster = CANVAS.replace("Current Score", "Polynomial regression (124)")
    with pytest.raises(MlgradeError, match="Name the column"):
        export("canvas", roster)
    with pytest.raises(MlgradeError, match="Canvas computes"):
        export("canvas", roster, column="Polynomial regression (124)")
    roster = roster.replace("(read only)", "10")
    assert "124" in export("canvas", roster, column="Polynomial regression (124)")[0].column


def test_moodle_keeps_its_dialect_and_checks_the_maximum(export):
    done, text = export("moodle", MOODLE, grade("k", name="Cy Mock", moodle="13"), points=25)
    assert text == MOODLE.replace("cy@example.edu;", "cy@example.edu;17,5")
    [notice] = done.notices
    assert "out of 20,00" in notice


def test_a_moodle_group_id_is_not_taken_for_a_participant(export):
    done, text = export("moodle", MOODLE, grade("Team A_13", 4, "Team A", moodle="13"))
    assert [line.split(";")[4] for line in text.splitlines()[1:]] == ["4", "4", ""]
    assert done.without_submission == ["Cy Mock (13)"]


def test_a_translated_worksheet_needs_its_column_named(export):
    roster = "ID,Vollständiger Name,Bewertung\nTeilnehmer/in11,Ada Sample,\n"
    mark = grade("k", 4, "Ada Sample", moodle="11")
    with pytest.raises(MlgradeError, match="name its grade column"):
        export("moodle", roster, mark)
    assert export("moodle", roster, mark, column="Bewertung")[1].endswith("Ada Sample,4\n")


def test_ids_that_a_spreadsheet_rounded_are_refused(export):
    with pytest.raises(MlgradeError, match=r"line 4.*1\.23E\+11"):
        export("canvas", CANVAS.replace("00123", "1.23E+11"))


def test_the_roster_is_never_overwritten(tmp_path):
    roster = tmp_path / "roster.csv"
    roster.write_text(CANVAS)
    with pytest.raises(MlgradeError, match="roster itself"):
        fill_roster("canvas", roster, roster, title="svm", points=1, grades=[])
    assert roster.read_text() == CANVAS

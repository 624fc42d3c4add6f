from datetime import datetime, timezone

import pytest

from mlgrade.errors import MlgradeError
from mlgrade.submissions.dates import parse_time
from mlgrade.submissions.sheets import as_text, parse_number, read_sheet, to_csv


def read(tmp_path, content):
    path = tmp_path / "sheet.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_sheet(path, "student", "mark", advice="Mend it.")


@pytest.mark.parametrize(
    "content",
    [
        "student,mark\nzoë,2.5\n",
        "\ufeffstudent;mark\r\nzoë;2,5\r\n",
        "student;mark\r\nzoë;2,5\r\n".encode("cp1252"),
        "student\tmark\r\nzoë\t2.5\r\n".encode("utf-16"),
        "sep=;\nstudent;mark\nzoë;2,5",
        " Mark \tSTUDENT\r2.5\t zoë\r",
        'Marks, week 3; final\n\nstudent,mark,\n,,\nzoë,"2,5"\n\n',
    ],
)
def test_every_way_of_saving_gives_the_same_table(tmp_path, content):
    sheet = read(tmp_path, content)
    student, mark = sheet.column("student"), sheet.column("mark")
    assert [(row[student], parse_number(row[mark])) for row in sheet.rows] == [("zoë", 2.5)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("student;score\n", "no header row with 'mark'"),
        ('student,mark\n"a\nb",1\nada,2,5\n', "line 4.*more cells"),
        ('student,mark\nada,"1\nbo,2\n', "line 2.*double quote"),
    ],
)
def test_an_unreadable_sheet_names_the_cause(tmp_path, content, message):
    with pytest.raises(MlgradeError, match=message):
        read(tmp_path, content)


def test_formulas_become_text():
    formulas = ["=1+1", "+1", "-1", "@x", " =1", "\tx"]
    assert [as_text(cell) for cell in formulas] == [f"'{cell}" for cell in formulas]
    assert as_text("a=b") == "a=b"


def test_awkward_cells_are_quoted():
    assert to_csv([["a,b", 'c"', "d\re"], ["x"]]) == '"a,b","c""","d\re"\r\nx\r\n'


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-14T23:05:00Z",
        "2025-03-14 16:05:00.000000000 -07:00",
        "2025-03-15 00:05 Europe/Paris",
        "14.03.2025 23:05",
        "3/14/25 11:05 PM",
        "Friday, 14 March 2025, 11:05 pm",
        "Mar 14, 2025 at 11:05pm",
    ],
)
def test_spellings_of_one_time(text):
    assert parse_time(text, timezone.utc) == datetime(2025, 3, 14, 23, 5, tzinfo=timezone.utc)

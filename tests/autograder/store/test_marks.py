from dataclasses import replace

import pytest

from mlgrade.errors import MlgradeError
from mlgrade.store.marks import AnswerToMark, Mark, answer_id, prepare_sheet, read_marks

ADA = AnswerToMark("007", "why", 2.5, "It shrinks θ.")
ID = answer_id(ADA.answer)
HEADER = "student,question,mark,out_of,comment,answer_id\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "marks.csv"


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def test_blank_is_unmarked_and_zero_is_a_mark(path):
    assert read_marks(path).mark_for(ADA) is None
    prepare_sheet(path, [ADA])
    assert path.read_text("utf-8-sig") == f"{HEADER}007,why,,2.5,,{ID}\n"
    assert read_marks(path).mark_for(ADA) is None
    edit(path, ",2.5,,", ",2.5,Unsure,")
    assert read_marks(path).mark_for(ADA) == Mark(None, "Unsure", False)
    edit(path, "why,,", "why,0,")
    assert read_marks(path).mark_for(ADA) == Mark(0, "Unsure", False)


def test_a_changed_answer_is_appended_in_staffs_dialect_and_its_old_mark_is_stale(path):
    saved = f"Week 3\nMark;Student;TA;Question;Answer ID;Out of;Comment\n1,5;7;Bo;why;{ID};2,5;Ok"
    path.write_bytes(saved.encode())
    prepare_sheet(path, [replace(ADA, answer=" It  shrinks\nθ. ")])
    assert path.read_bytes() == saved.encode()

    changed = replace(ADA, answer="It is a prior.")
    prepare_sheet(path, [changed])
    assert path.read_bytes().decode() == f"{saved}\n;7;;why;{answer_id(changed.answer)};2,5;\n"
    assert read_marks(path).mark_for(changed) == Mark(1.5, "Ok", True)
    edit(path, "\n;7", "\n2;7")
    assert read_marks(path).mark_for(changed) == Mark(2, "", False)


def test_keys_that_a_spreadsheet_would_spoil_are_guarded(path):
    keys = ["007", "7", "=cmd", "1e5", "123456789012345678"]
    wanted = [replace(ADA, student=key) for key in keys]
    prepare_sheet(path, wanted)
    cells = ["'007", "7", "'=cmd", "'1e5", "'123456789012345678"]
    for number, cell in enumerate(cells):
        edit(path, f"\n{cell},why,,", f"\n{cell},why,{number / 2},")
    marks = read_marks(path)
    assert [marks.mark_for(each).points for each in wanted] == [0, 0.5, 1, 1.5, 2]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f"007,why,3,2.5,,{ID}", "line 2.*3 is more than the 2.5"),
        (f"007,why,-1,2.5,,{ID}", "line 2.*'-1'"),
        (f"007,why,4,5,,{ID}", "line 2.*more than the 2.5"),
        (f"007,why,nan,2.5,,{ID}", "line 2.*not a number"),
        (f"007,why,1,2.5,,{ID}\n007,why,2,2.5,,{ID}", "line 3.*line 2"),
        (f"007,why,1,2.5,,{ID}\n007,why,2,,,", "line 3.*line 2"),
    ],
)
def test_a_wrong_mark_names_its_line(path, rows, message):
    path.write_text(HEADER + rows)
    with pytest.raises(MlgradeError, match=message):
        read_marks(path).mark_for(ADA)


def test_only_marked_rows_that_fit_nobody_are_strangers(path):
    path.write_text(f"{HEADER}7,WHY,1,2.5,,{ID}\nbo,why,1,2.5,,{ID}\ncy,why,,2.5,,{ID}\n")
    [stranger] = read_marks(path).strangers([ADA])
    assert "line 3" in stranger

import json

import pytest

from support import SMALL, cells, notebook

PROMPT = "## 5. Written: Why (2 points)\n\nWhy centre the data?"
MARKER = "**Your answer (why):**\n\n"
PLACEHOLDER = "_Replace this line with your answer._"
END = "## Hand in\n\nSave it."


@pytest.mark.parametrize(
    ("prose", "answer"),
    [
        ([PROMPT, MARKER + "Because.", END], "Because."),
        ([PROMPT, "Because.", END], "Because."),
        ([MARKER + "Because.", END], "Because."),
        ([MARKER + "Because.", END, PROMPT], "Because."),
        ([PROMPT, MARKER + PLACEHOLDER, "# One", "Two.", END], "# One\n\nTwo."),
        ([PROMPT + "\n\nBecause.", MARKER + PLACEHOLDER, END], "Because."),
        ([PROMPT, MARKER + PLACEHOLDER, END], ""),
        ([], ""),
    ],
)
def test_answers_are_found_without_metadata(prose, answer, grade_files):
    assert grade_files({"hw.ipynb": notebook(cells(), prose)}).written == {"why": answer}


def test_an_answer_typed_into_a_code_cell_is_found(grade_files):
    book = json.loads(notebook(cells(), [PROMPT, MARKER + PLACEHOLDER, "# Because.", END]))
    book["cells"][-2]["cell_type"] = "code"
    assert grade_files({"hw.ipynb": json.dumps(book).encode()}).written == {"why": "# Because."}


def test_an_answer_with_only_its_tag_left_is_found(grade_files):
    book = json.loads(notebook(cells(), ["Because."]))
    book["cells"][-1]["metadata"] = {"tags": ["answer-why"]}
    assert grade_files({"hw.ipynb": json.dumps(book).encode()}).written == {"why": "Because."}


@pytest.mark.parametrize(("format", "name"), [("script", "small.py"), ("colab", "small.ipynb")])
def test_other_formats_hold_written_answers(format, name, built, grade_files):
    def found(folder):
        return grade_files({name: (built(SMALL, format) / folder / name).read_bytes()}).written

    assert found("solution") == {"why": "So that the intercept and the slopes can be fitted apart."}
    assert found("student") == {"why": ""}

import io
import json
import stat
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlgrade.submissions import upload
from mlgrade.submissions.listing import ListedFile
from mlgrade.submissions.program import RequiredNames
from mlgrade.submissions.submission import Ungradable, read_submissions
from support import FULL, RIGHT, cells, notebook, script, zip_of

GOOD = notebook(cells("# naïve café ∑"))
HALF = notebook(cells(twice=None, grow=None))
HELPER = script(cells())


def edited(change):
    book = json.loads(GOOD)
    change(book)
    return json.dumps(book).encode()


def format_3():
    old = [{"cell_type": "code", "input": text.splitlines(True)} for text in cells()]
    return json.dumps({"nbformat": 3, "worksheets": [{"cells": old}]}).encode()


UNTIDY = {
    "byte-order mark": {"hw.ipynb": b"\xef\xbb\xbf" + GOOD},
    "UTF-16": {"hw.ipynb": GOOD.decode().encode("utf-16")},
    "CRLF notebook": {"hw.ipynb": notebook([c.replace("\n", "\r\n") for c in cells()])},
    "CRLF script with a mark": {"hw.py": b"\xef\xbb\xbf" + HELPER.replace(b"\n", b"\r\n")},
    "Windows-1252 comment": {"hw.py": b"# caf\xe9\n" + HELPER},
    "non-ASCII name": {"devoir été 作业.ipynb": GOOD},
    "format 3": {"hw.ipynb": format_3()},
    "unknown kernel": {
        "hw.ipynb": edited(lambda b: b.update(metadata={"kernelspec": {"name": "x"}}))
    },
    "no metadata": {"hw.ipynb": edited(lambda b: [p.pop("metadata") for p in (b, *b["cells"])])},
    "duplicate cells": {"hw.ipynb": notebook(cells() * 2)},
    "cells in reverse": {"hw.ipynb": notebook(cells()[::-1])},
    "import cell deleted": {"hw.ipynb": notebook(cells()[1:])},
    "renamed": {"hw (1).IPYNB": GOOD},
    "renamed by a browser": {"hw.ipynb.json": GOOD},
    "notebook saved as a script": {"hw.py": GOOD},
    "large output": {
        "hw.ipynb": edited(lambda b: b["cells"][0].update(outputs=["x" * 20_000_000]))
    },
    "nested zip": {
        "hw.zip": zip_of(
            {
                "hw/hw.ipynb": GOOD,
                "__MACOSX/hw/._hw.ipynb": b"\0\5\26\7",
                "hw/.ipynb_checkpoints/hw-checkpoint.ipynb": HALF,
            }
        )
    },
    "zip in a zip": {"a.zip": zip_of({"b.zip": zip_of({"hw.ipynb": GOOD})})},
    "with a PDF and a damaged copy": {"a.pdf": b"%PDF-1.4", "a.ipynb": GOOD[:99], "b.ipynb": GOOD},
    "helper module": {
        "hw.ipynb": notebook(["from mine import centre, energy, twice, grow"]),
        "mine.py": HELPER,
    },
    "helper by star": {"hw.ipynb": notebook(["from mine import *"]), "mine.py": HELPER},
    "helper in a package": {
        "hw.ipynb": notebook(
            cells(centre="import lib.mine as m\ndef centre(x): return m.centre(x)")
        ),
        "lib/mine.py": HELPER,
    },
    "helper with experiments of its own": {
        "hw.ipynb": notebook(cells(centre="from mine import centre")),
        "mine.py": b"import absent, numpy as np\n" + HELPER + b"\nwhile True: pass\n1 +",
    },
    "helper by a quoted %run": {
        "hw.ipynb": notebook(['%run "src/mine.py"  # mine']),
        "src/mine.py": HELPER,
    },
    "helper on Drive, renamed": {
        "hw.ipynb": notebook(
            ["import sys\nsys.path.append('/content/drive')", "from mine import *"]
        ),
        "mine (1).py": HELPER,
    },
    "helper that is configured": {
        "hw.ipynb": notebook(
            cells(centre="import m\nm.use(1)\ndef centre(x): return x - m.K * x.mean()")
        ),
        "m.py": b"K = 0\ndef use(k):\n    global K\n    K = k",
    },
    "helper by %run": {"hw.ipynb": notebook(["%run mine.py"]), "mine.py": HELPER},
    "helper by %%writefile": {
        "hw.ipynb": notebook([f"%%writefile mine.py\n{HELPER.decode()}", "from mine import *"])
    },
}


@pytest.mark.parametrize("kind", UNTIDY)
def test_keeps_full_marks(kind, grade_files):
    result = grade_files(UNTIDY[kind])
    assert (result.status, result.scores) == ("graded", FULL), result


def test_of_several_files_the_fullest_is_graded_and_named(grade_files):
    result = grade_files({"a.ipynb": HALF, "b.py": HELPER, "c.ipynb": HALF})
    assert (result.file, result.scores) == ("b.py", FULL)
    assert "Graded b.py, which answers the most questions (4 of 4)" in result.notes[0]


HOPELESS = {
    "empty": ({"hw.ipynb": b""}, "unreadable", "is empty"),
    "no cells": ({"hw.ipynb": notebook([])}, "unreadable", "no cells"),
    "truncated": ({"hw.ipynb": GOOD[:200]}, "unreadable", "cut short"),
    "PDF": ({"hw.pdf": b"%PDF-1.7 ..."}, "unreadable", "is a PDF"),
    "web page": ({"hw.ipynb": b"\n<!DOCTYPE html><html>"}, "unreadable", "is a web page"),
    "cut zip": ({"hw.zip": zip_of({"hw.ipynb": GOOD})[:80]}, "unreadable", "incomplete zip"),
    "nothing": ({}, "nothing_to_grade", "is empty"),
    "only data": ({"data.csv": b"1,2"}, "nothing_to_grade", "only data.csv"),
    "other work": ({"hw.py": b"print(1)"}, "nothing_to_grade", "the right file?"),
    "many files": (
        {"a.zip": zip_of({f"{n}": b"" for n in range(1001)})},
        "too_large",
        "1000 files",
    ),
    "deep folders": ({"a.zip": zip_of({"d/" * 30 + "hw.ipynb": GOOD})}, "too_large", "limit of 20"),
    "deep zips": (
        {"a.zip": zip_of({"b.zip": zip_of({"c.zip": zip_of({"d.zip": zip_of({"e": b""})})})})},
        "too_large",
        "limit of 3",
    ),
    "endless code": ({"hw.py": b"x = 1\n" * 30_000}, "too_large", "20,000 lines"),
    "deep JSON": ({"hw.ipynb": b'{"cells":' + b"[" * 100_000}, "unreadable", "damaged"),
}


@pytest.mark.parametrize("kind", HOPELESS)
def test_gets_a_status_and_an_explanation(kind, grade_files):
    files, status, explanation = HOPELESS[kind]
    result = grade_files(files)
    assert (result.status, result.score, result.points) == (status, 0, 12)
    assert explanation in result.message


def test_an_upload_that_is_slow_to_read_is_refused(grade_files, monkeypatch):
    monkeypatch.setattr("mlgrade.workflows.grade_one.READING_SECONDS", 0.01)
    result = grade_files({"hw.py": b"(\n" * 15_000})
    assert (result.status, "Reading it takes more than" in result.message) == ("too_large", True)


def test_size_limits_refuse_before_reading():
    def never():
        raise AssertionError("it was opened")

    assert "limit of 50 MB" in upload.receive([ListedFile("big.ipynb", 10**10, never)]).refusal
    parts = [
        ListedFile(f"{n}.bin", 40_000_000, lambda: io.BytesIO(bytes(40_000_000))) for n in (1, 2)
    ]
    assert (
        "limit of 100 MB"
        in upload.receive([*parts, ListedFile("3.bin", 40_000_000, never)]).refusal
    )


def test_paths_and_links_that_leave_the_upload_are_not_followed(tmp_path, grader):
    (tmp_path / "other.ipynb").write_bytes(GOOD)
    folder = tmp_path / "upload"
    folder.mkdir()
    (folder / "link.ipynb").symlink_to(tmp_path / "other.ipynb")
    (folder / "up").symlink_to(tmp_path)
    link = zipfile.ZipInfo("zipped-link.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    members = {
        "../escape.ipynb": GOOD,
        str(tmp_path / "absolute.ipynb"): GOOD,
        link: "../other.ipynb",
    }
    (folder / "hw.zip").write_bytes(zip_of(members))
    received = upload.receive(upload.list_upload(folder))
    assert (received.files, len(received.problems)) == ({}, 5)
    assert grader.grade(received).status == "unreadable"


@st.composite
def damaged(draw):
    whole = draw(st.sampled_from([GOOD, HELPER, format_3(), zip_of({"a/hw.ipynb": GOOD})]))
    start = draw(st.integers(0, len(whole)))
    return whole[:start] + draw(st.binary(max_size=6)) + whole[start + draw(st.integers(0, 6)) :]


JSON = st.recursive(
    st.none() | st.integers() | st.text("def x(:)\n %!?\"'\\@#", max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["cells", "worksheets", "source", "cell_type", "metadata", "tags"]),
            inner,
        )
    ),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=600)
@given(
    st.binary() | damaged() | JSON.map(lambda cells: json.dumps({"cells": cells}).encode()),
    st.sampled_from(["hw.ipynb", "hw.py", "hw.zip"]),
)
def test_any_bytes_give_a_program_or_a_clean_error(data, name):
    received = upload.receive([ListedFile(name, len(data), lambda: io.BytesIO(data))])
    try:
        assert read_submissions(received, {id: RequiredNames((id,), ()) for id in RIGHT}, ())[0][
            0
        ].documents
    except Ungradable as reason:
        assert reason.status in ("unreadable", "nothing_to_grade", "too_large")

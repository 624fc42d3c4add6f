import zipfile
from datetime import datetime, timezone

import pytest

from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_tree
from mlgrade.lms.intake import open_class

EXPORT = """---
submission_1:
  :submitters:
  - :name: Ada Sample
    :sid: 00123
    :email: Ada@example.edu
  - :name: Bo Dummy
    :sid:
    :email: bo@example.edu
  :created_at: 2025-03-14 16:05:00.000000000 -07:00
  :results: !ruby/hash:Results
    score: 1.0
...
submission_2:
  :submitters:
  - :name: Cy Mock
    :sid: '9'
"""


def contents(names):
    """Each file holds its own name, unless the test gives it other content."""
    files = names if isinstance(names, dict) else dict.fromkeys(names)
    return {name: (text or name).encode() for name, text in files.items()}


def folder(tmp_path, names):
    write_tree(tmp_path / "class", contents(names))
    return tmp_path / "class"


def archive(tmp_path, names, wrapper=""):
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as file:
        for name, content in contents(names).items():
            file.writestr(wrapper + name, content)
    return tmp_path / "class.zip"


@pytest.fixture(params=["folder", "zip", "wrapped zip"])
def download(request, tmp_path):
    if request.param == "folder":
        return lambda names: folder(tmp_path, names)
    return lambda names: archive(tmp_path, names, "a/b/" if "wrapped" in request.param else "")


def files(found):
    return {each.student.key: [listed.name for listed in each.listing] for each in found.hand_ins}


def test_canvas(download):
    names = [
        "sampleada_LATE_101_9001_helper.py",
        "sampleada_LATE_101_9003_helper-1.py",
        "sampleada_LATE_101_9002_hw_2_1.ipynb",
        "sampleada_102_9004_fold-1.csv",
        "sampleada_102_9005_fold-2.csv",
        "exe\u0301mplezoe\u0308_103_text.html",
        "LATE_anon_aB3xZ_9006_hw-0f0f0f0f-0f0f-0f0f-0f0f-0f0f0f0f0f0f.py",
        "team_3_104_9007_hw.py",
        "emailed.ipynb",
        "notes.txt",
    ]
    with open_class(download(names)) as found:
        assert found.layout == "canvas"
        assert files(found) == {
            "anon_aB3xZ": ["hw.py"],
            "emailed": ["emailed.ipynb"],
            "exémplezoë_103": ["text.html"],
            "sampleada_101": ["helper.py", "hw_2_1.ipynb", "helper-older.py"],
            "sampleada_102": ["fold-2.csv", "fold-1.csv"],
            "team_3_104": ["hw.py"],
        }
        late = [each for each in found.hand_ins if each.student.marked_late]
        assert [each.student.ids for each in late] == [{}, {"canvas": "101"}]
        with late[1].listing[0].open() as file:
            assert file.read().endswith(b"9003_helper-1.py")
        assert sorted(notice.split()[0] for notice in found.notices) == names[-2:]


def test_moodle(download):
    names = [
        "Ada Sample_11_assignsubmission_file/src/hw.py",
        "Ada Sample_11_assignsubmission_onlinetext/onlinetext.html",
        "Ada Sample_12_assignsubmission_file_/hw.py",
        "Bo Dummy_13_assignsubmission_file_my_hw.py",
        "Default group_assignsubmission_file/hw.py",
    ]
    with open_class(download(names)) as found:
        assert (found.layout, found.notices) == ("moodle", [])
        assert {key: sorted(names) for key, names in files(found).items()} == {
            "Ada Sample_11": ["onlinetext.html", "src/hw.py"],
            "Ada Sample_12": ["hw.py"],
            "Bo Dummy_13": ["my_hw.py"],
            "Default group": ["hw.py"],
        }
        assert found.hand_ins[1].student.ids == {"moodle": "12"}


def test_gradescope(download):
    names = {"submission_metadata.yml": EXPORT, "submission_1/hw.py": "", "submission_3/x.py": ""}
    with open_class(download(names)) as found:
        assert found.layout == "gradescope"
        assert files(found) == {
            "9": [],
            "ada@example.edu": ["hw.py"],
            "bo@example.edu": ["hw.py"],
            "submission_3": ["x.py"],
        }
        ada = found.hand_ins[1].student
        assert (ada.ids["sid"], ada.group) == ("00123", "Ada Sample & Bo Dummy")
        assert ada.submitted_at == datetime(2025, 3, 14, 23, 5, tzinfo=timezone.utc)
        assert "submission_3" in found.notices[0]


def test_damaged_gradescope_metadata_is_explained(download):
    path = download({"submission_metadata.yml": "a: [", "submission_1/hw.py": ""})
    with pytest.raises(MlgradeError, match=r"submission_metadata\.yml"), open_class(path):
        pass


def test_a_plain_folder_has_a_student_for_each_entry_but_the_output(tmp_path):
    path = folder(tmp_path, ["ada.py", "bo.zip", "cy/a/hw.py", "out/run/x.csv", ".DS_Store"])
    (path / "di").mkdir()
    with open_class(path, ignore=path / "out" / "run") as found:
        assert (found.layout, found.notices) == ("folder", [])
        assert files(found) == {"ada": ["ada.py"], "bo": ["bo.zip"], "cy": ["a/hw.py"], "di": []}


def test_time_stamps_are_not_canvas_ids(tmp_path):
    path = folder(tmp_path, ["hw_2025_11_14T10_30_00_1.zip", "hw_2025_11_15T09_00_00_2.zip"])
    with open_class(path) as found:
        assert (found.layout, len(found.hand_ins)) == ("folder", 2)


def test_colliding_stems_stay_apart(tmp_path):
    with open_class(folder(tmp_path, ["ada.py", "ada.ipynb", "Bo.py", "bo/hw.py"])) as found:
        assert list(files(found)) == ["ada.ipynb", "ada.py", "bo", "Bo.py"]
        assert len(found.notices) == 2


def test_keys_are_short_safe_and_distinct_whatever_their_case(tmp_path):
    people = ["é" * 200 + "a", "é" * 200 + "b", "Ada", "ada", "a:b", "a?b"]
    path = archive(tmp_path, [f"{name}_1_assignsubmission_file/hw.py" for name in people])
    with open_class(path) as found:
        keys = {key.casefold() for key in files(found)}
    assert len(keys) == len(people)
    assert all(len(key.encode()) <= 110 and not set(key) & set(":?") for key in keys)


def test_utf8_names_in_a_zip_that_does_not_say_so(tmp_path):
    path = archive(tmp_path, {"zoXX_101_9001_hw.py": "pass"})
    path.write_bytes(path.read_bytes().replace(b"zoXX", "zoë".encode()))
    with open_class(path) as found:
        assert files(found) == {"zoë_101": ["hw.py"]}


@pytest.mark.parametrize(
    ("names", "is_doubted"),
    [
        (["hw.ipynb", "helper.py"], False),
        (["hw.ipynb", "scratch.ipynb"], False),
        (["ada/hw.ipynb", "bo/hw.ipynb"], True),
        (["ada.ipynb", "bo.ipynb", "cy.ipynb"], True),
    ],
)
def test_a_zip_with_no_layout_is_one_student(tmp_path, names, is_doubted):
    with open_class(archive(tmp_path, names)) as found:
        assert (found.layout, files(found)) == ("single", {"class": ["class.zip"]})
        assert ("Unzip" in found.doubt) == is_doubted


def test_a_folder_that_holds_only_the_download_is_doubted(tmp_path):
    archive(tmp_path, ["sampleada_101_9001_hw.py"])
    with open_class(tmp_path) as found:
        assert "whole class" in found.doubt


def test_a_damaged_zip_still_has_a_row(tmp_path):
    with open_class(folder(tmp_path, ["ada.zip"]) / "ada.zip") as found:
        assert files(found) == {"ada": ["ada.zip"]}
        assert "damaged" in found.notices[0]


def test_a_missing_or_empty_path_is_explained(tmp_path):
    with pytest.raises(MlgradeError, match="does not exist"), open_class(tmp_path / "absent"):
        pass
    with pytest.raises(MlgradeError, match="no submissions"), open_class(tmp_path):
        pass


def test_three_thousand_students(tmp_path):
    path = archive(tmp_path, [f"sample_{n}_{n}_hw.py" for n in range(10_000, 13_000)])
    with open_class(path) as found:
        assert len(found.hand_ins) == 3000


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        (["group_101_10006_900006_hw.ipynb"], ["group_101_10006"]),
        (["ada_101_9001_20261234_hw.py"], ["ada_101"]),
        (
            ["owls_2026_10006_900006_hw.py", "rooks_10007_900001_hw.py"],
            ["owls_2026_10006", "rooks_10007"],
        ),
    ],
)
def test_a_number_beside_canvass_ids_is_not_taken_for_one(names, keys, tmp_path):
    with open_class(folder(tmp_path, names)) as found:
        assert list(files(found)) == keys


@pytest.mark.parametrize(
    ("file", "given", "key"),
    [
        ("ada_LATE_102_9050_hw.py", "", "ada_102"),
        ("hw_1_2_final.py", "", "hw_1_2_final"),
        ("Ada_11_assignsubmission_file_hw.py", "", "Ada_11"),
        ("Ada_11_assignsubmission_file/hw.py", "", "Ada_11"),
        ("Ada_11_assignsubmission_file/hw.py", "Ada_11_assignsubmission_file", "Ada_11"),
        ("submitted/ada/ps1/hw.py", "submitted/ada", "ada"),
        ("submitted/ada/ps1/hw.py", "submitted/ada/ps1", "ada"),
    ],
)
def test_one_upload_from_a_download_keeps_its_key(file, given, key, tmp_path):
    with open_class(folder(tmp_path, [file]) / (given or file), assignment="ps1") as found:
        assert list(files(found)) == [key]

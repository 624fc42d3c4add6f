from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from mlgrade.errors import MlgradeError
from mlgrade.store.lateness import (
    doubtful_extensions,
    lateness,
    read_times,
    times_by_key,
)
from mlgrade.store.people import Student
from mlgrade.store.policy_file import read_policy

# The clocks go forward two hours after this due time.
POLICY = """due: 2025-03-29 23:00 Europe/London
grace_minutes: 15
percent_per_day: 30
extensions:
  00123: 2 days
  Bo@example.edu: 2025-04-02 12:00
"""
DUE = datetime(2025, 3, 29, 23, tzinfo=timezone.utc)


def saved(tmp_path, text):
    (tmp_path / "file").write_text(text, encoding="utf-8")
    return tmp_path / "file"


@pytest.fixture
def policy(tmp_path):
    return read_policy(saved(tmp_path, POLICY))


def student(minutes_late, **ids):
    return Student("ada", "Ada", ids, submitted_at=DUE + timedelta(minutes=minutes_late))


@pytest.mark.parametrize(
    ("minutes", "percent"), [(-5, None), (15, None), (16, 30), (1395, 30), (1396, 60), (9999, 100)]
)
def test_each_started_day_counts(policy, minutes, percent):
    late = lateness(policy, student(minutes))
    assert (late and late.percent) == percent


def test_extensions(policy):
    assert lateness(policy, student(2000, sid="00123")) is None
    assert lateness(policy, student(2000, email="bo@example.edu")) is None
    assert lateness(policy, student(2000), due=DUE + timedelta(days=2)) is None
    assert lateness(policy, student(2000, canvas="123")).percent == 60
    assert lateness(policy, student(3000, sid="00123")).explanation == (
        "Submitted 2025-04-01 02:00:00 BST; due 2025-03-31 23:00:59 BST with your extension, "
        "plus 15 minutes' grace. That is 1 day late, counting each day started. "
        "At 30% a day, 30% of the marks earned is deducted."
    )
    assert doubtful_extensions(policy, [student(0, sid="00123")]) == [
        "The extension for 'Bo@example.edu' fits no submission."
    ]


def test_an_unknown_time_needs_a_person(policy):
    late = lateness(policy, Student("ada", "Ada", marked_late=True))
    assert (late.percent, late.needs_a_person) == (0, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" Europe/London", "", "line 1.*no time zone"),
        ("Europe/London", "Europe/Londn", "line 1.*not a time zone"),
        ("grace_minutes", "grace", "line 2.*'grace' is not a setting"),
        (": 30", ": 130", "line 3.*0 to 100"),
        ("percent_per_day: 30", "", "no 'percent_per_day'"),
        ("Bo@example.edu", "00123", "line 6.*twice"),
        ("2025-04-02", "2025-03-02", "line 6.*before the due time"),
        ("2 days", "[", "not valid YAML"),
    ],
)
def test_a_wrong_policy_names_the_cause(tmp_path, old, new, message):
    with pytest.raises(MlgradeError, match=message):
        read_policy(saved(tmp_path, POLICY.replace(old, new)))


def test_times_take_the_policys_zone_and_the_columns_order(tmp_path, policy):
    text = "Student;Submitted at\nada;01/04/2025 10:00\nbo;29/03/2025 23:00\ncy;\n"
    assert read_times(saved(tmp_path, text), policy.due, []) == {
        "ada": datetime(2025, 4, 1, 9, tzinfo=timezone.utc),
        "bo": DUE,
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("ada,01/04/2025 10:00", "line 2.*01/04/2025.*either way round"),
        ("ada,2025-04-01", "line 2.*time of day"),
        ("ada,25/03/14 10:00", "line 2.*more than a year"),
        ("ada,2025-04-01 10:00\nAda,2025-04-02 10:00", "line 3.*line 2"),
    ],
)
def test_doubtful_times_are_refused(tmp_path, policy, rows, message):
    with pytest.raises(MlgradeError, match=message):
        read_times(saved(tmp_path, f"student,submitted_at\n{rows}\n"), policy.due, [])


def test_times_reach_only_the_one_student_they_fit():
    students = [Student(key, key) for key in ("007", "08", "008")]
    students.append(Student("k", "Ada", {"email": "ada@example.edu"}))
    times = dict.fromkeys(["7", "8", "ADA@example.edu", "nobody"], DUE)
    timed, notices = times_by_key(students, times)
    assert timed == {"007": DUE, "k": DUE}
    assert "008 and 08" in notices[0]
    assert "'nobody'" in notices[1]


@pytest.mark.parametrize(
    ("due", "handed_in", "days"),
    [
        ("2027-11-06 23:59", "2027-11-06 23:59:30", 0),
        ("2027-11-06 23:59", "2027-11-07 00:00:00", 1),
        ("2027-11-06 23:59:00", "2027-11-06 23:59:30", 1),
        ("2027-11-06 23:59", "2027-11-07 23:59:59", 1),  # that day has 25 hours
        ("2027-11-06 23:59", "2027-11-08 00:00:00", 2),
        ("2027-03-13 23:59", "2027-03-15 00:30:00", 2),  # and the 14th has 23
    ],
)
def test_days_are_the_calendars_and_a_minute_lasts(due, handed_in, days, tmp_path):
    policy = read_policy(saved(tmp_path, f"due: {due} America/New_York\npercent_per_day: 1"))
    time = datetime.fromisoformat(handed_in).replace(tzinfo=ZoneInfo("America/New_York"))
    late = lateness(policy, Student("ada", "Ada", submitted_at=time))
    assert (late.percent if late else 0) == days

from datetime import datetime, timezone

from mlgrade.lms.gradescope import submitters

CREATED = "2025-03-14T16:05:00.000000-07:00"
CREATED_UTC = datetime(2025, 3, 14, 23, 5, tzinfo=timezone.utc)


def test_only_a_later_due_date_is_an_extension():
    common = {"due_date": "2025-03-14T12:00:00.000000Z"}
    later = {"due_date": "2025-03-16T12:00:00.000000Z"}
    users = [
        {"name": "Ada Sample", "email": "ada@example.edu", "sid": "007", "assignment": common},
        {"name": "Bo Dummy", "email": "bo@example.edu", "sid": None, "assignment": later},
    ]
    (ada, ada_due), (bo, bo_due) = submitters(
        {"created_at": CREATED, "assignment": common, "users": users}
    )
    assert ada.ids == {"sid": "007", "email": "ada@example.edu"}
    assert bo.ids == {"email": "bo@example.edu"}
    assert ada.submitted_at == bo.submitted_at == CREATED_UTC
    assert (ada_due, bo_due) == (None, datetime(2025, 3, 16, 12, tzinfo=timezone.utc))


def test_without_users_there_is_one_anonymous_student():
    [(student, due)] = submitters({"created_at": CREATED, "users": []})
    assert (student.key, student.submitted_at, due) == ("anonymous", CREATED_UTC, None)
    [(student, due)] = submitters({})
    assert (student.submitted_at, due) == (None, None)

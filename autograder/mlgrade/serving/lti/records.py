"""What launches have told us of the LMS: its courses, who is in them, and their columns."""

import json
import time
from typing import Any, NamedTuple

from mlgrade.course.ledger import Ledger
from mlgrade.course.model import Course, Platform

TURNED_AWAY_KEPT = 20


class LmsCourse(NamedTuple):
    """`listed_at` is when its members were last read in full, and `problem` why they cannot be."""

    id: int
    issuer: str
    client_id: str
    deployment_id: str
    context_id: str
    title: str
    members_url: str
    listed_at: float
    next_try: float
    problem: str

    def platform_in(self, course: Course) -> Platform | None:
        """None unless course.yaml says that this is our course."""
        platform = course.sign_in.platform(self.issuer, self.client_id)
        return platform if platform and platform.has(self.deployment_id, self.context_id) else None


class Column(NamedTuple):
    """One in the LMS's gradebook. `problem` is why its last exchange stopped.

    `unread` is why its marks cannot be read.
    """

    id: int
    lms_course: int
    url: str
    assignment: str
    title: str
    scopes: list[str]
    read_at: float
    unread: str
    tries: int
    next_try: float
    problem: str


def lms_courses(ledger: Ledger) -> dict[int, LmsCourse]:
    rows = ledger.database.run(f"SELECT {', '.join(LmsCourse._fields)} FROM lms_courses")
    return {row["id"]: LmsCourse(*row) for row in rows}


def columns(ledger: Ledger) -> list[Column]:
    names = ", ".join(Column._fields).replace("scopes", "scopes_json")
    rows = ledger.database.run(f"SELECT {names} FROM lms_columns ORDER BY assignment, id")
    return [Column(*row)._replace(scopes=json.loads(row["scopes_json"])) for row in rows]


def note_course(
    ledger: Ledger, platform: Platform, deployment_id: str, context_id: str, **about: str
) -> LmsCourse:
    """A launch that says nothing of something leaves it as it was."""
    key = {"issuer": platform.issuer, "client_id": platform.client_id}
    key |= {"deployment_id": deployment_id, "context_id": context_id}
    id = _note(ledger, "lms_courses", key, {name: text for name, text in about.items() if text})
    return lms_courses(ledger)[id]


def forget_the_oldest_turned_away(ledger: Ledger, course: Course) -> None:
    """A tool that is installed for a whole university gets launches from any of its courses."""
    in_use = {column.lms_course for column in columns(ledger)}
    others = [id for id, one in lms_courses(ledger).items() if not one.platform_in(course)]
    for id in sorted(set(others) - in_use)[:-TURNED_AWAY_KEPT]:
        ledger.database.run("DELETE FROM lms_courses WHERE id = ?", id)


def note_column(ledger: Ledger, lms_course: LmsCourse, url: str, **about: Any) -> None:
    _note(ledger, "lms_columns", {"url": url}, {"lms_course": lms_course.id, **about})


def forget_column(ledger: Ledger, id: int) -> None:
    with ledger.database.writing():
        ledger.database.run("DELETE FROM lms_marks WHERE lms_column = ?", id)
        ledger.database.run("DELETE FROM lms_columns WHERE id = ?", id)


def note_member(
    ledger: Ledger, lms_course: LmsCourse, account: int, is_listed: bool = True
) -> None:
    ledger.database.put(
        "lms_members", lms_course=lms_course.id, account=account, is_listed=is_listed
    )


def members(ledger: Ledger, lms_course: int) -> dict[int, bool]:
    """Each account that has been in it, and whether it still was when we last heard."""
    query = "SELECT account, is_listed FROM lms_members WHERE lms_course = ?"
    return {account: bool(listed) for account, listed in ledger.database.run(query, lms_course)}


def announce(ledger: Ledger) -> None:
    """Tells the process that sends marks that there may be more to do."""
    ledger.database.set(lms_news=time.time())


def ask_again(ledger: Ledger) -> None:
    """Everything is then due: the lists of members, the LMS's marks, and what has failed."""
    with ledger.database.writing():
        ledger.database.run("UPDATE lms_courses SET next_try = 0")
        ledger.database.run("UPDATE lms_columns SET next_try = 0, read_at = 0")
        ledger.database.run("UPDATE lms_marks SET next_try = 0")


def _note(ledger: Ledger, table: str, key: dict[str, str], about: dict[str, Any]) -> int:
    database, where = ledger.database, " AND ".join(f"{name} = ?" for name in key)
    with database.writing():
        if not database.row(f"SELECT id FROM {table} WHERE {where}", *key.values()):
            database.put(table, **key)
        [[id]] = database.run(f"SELECT id FROM {table} WHERE {where}", *key.values())
        database.update(table, id, **about)
    return int(id)

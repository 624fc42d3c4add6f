"""The uploads that await their public checks. It is in the ledger, so it survives a kill."""

import json
import os
import time
from collections import Counter
from typing import NamedTuple

import psutil

from mlgrade.course.ledger import Ledger
from mlgrade.course.receipts import Receipt
from mlgrade.grading.results import GRADER_ERROR, Result

QUEUED, GRADING, DONE = "queued", "grading", "done"
MAX_DEATHS = 3
_NEXT = (
    f"SELECT upload FROM checks WHERE state = '{QUEUED}' AND assignment = ?1 "
    f"AND person NOT IN (SELECT person FROM checks WHERE state = '{GRADING}') "
    f"AND (SELECT count(*) FROM checks WHERE state = '{GRADING}') < ?2 "
    "ORDER BY turn, rowid DESC LIMIT 1"
)


class Check(NamedTuple):
    """`ahead` counts the people whose turn comes first."""

    state: str
    result: Result | None = None
    ahead: int = 0


class Queue:
    """Each person has one place in it, however much they upload, and their newest goes first."""

    def __init__(self, ledger: Ledger) -> None:
        self._database = ledger.database

    def add(self, receipt: Receipt, size: int) -> None:
        waiting = "SELECT min(turn) FROM checks WHERE person = ? AND state = ?"
        [[turn]] = self._database.run(waiting, receipt.person, QUEUED)
        self._database.put(
            "checks",
            upload=receipt.id,
            person=receipt.person,
            assignment=receipt.assignment,
            size=size,
            state=QUEUED,
            turn=turn or time.time(),
        )

    def claim(self, key: str, at_once: int) -> str | None:
        """The next upload for this assignment, unless `at_once` are already being graded."""
        if not self._database.row(_NEXT, key, at_once):  # most often, and it needs no lock
            return None
        with self._database.writing():
            if row := self._database.row(_NEXT, key, at_once):
                claim = "UPDATE checks SET state = ?, process = ? WHERE upload = ?"
                self._database.run(claim, GRADING, os.getpid(), row[0])
        return row[0] if row else None

    def finish(self, id: str, result: Result) -> None:
        """Whatever else they have waiting goes to the back."""
        with self._database.writing():
            done = "UPDATE checks SET state = ?, result_json = ? WHERE upload = ?"
            self._database.run(done, DONE, json.dumps(result.to_json()), id)
            self._database.run(
                "UPDATE checks SET turn = ? WHERE state = ? "
                "AND person = (SELECT person FROM checks WHERE upload = ?)",
                time.time(),
                QUEUED,
                id,
            )

    def put_back_all(self) -> None:
        """On starting, since nothing is being graded then."""
        self._database.run("UPDATE checks SET state = ? WHERE state = ?", QUEUED, GRADING)

    def put_back_the_orphaned(self) -> None:
        """One that keeps killing its process is given up on, so that the rest get their turn."""
        claimed = "SELECT upload, process, deaths FROM checks WHERE state = ?"
        for id, process, deaths in self._database.run(claimed, GRADING):
            if psutil.pid_exists(process):
                continue
            if deaths + 1 >= MAX_DEATHS:
                self.finish(id, Result(GRADER_ERROR, [], "The judging process died."))
            else:
                again = "UPDATE checks SET state = ?, deaths = ? WHERE upload = ? AND state = ?"
                self._database.run(again, QUEUED, deaths + 1, id, GRADING)

    def check_of(self, id: str) -> Check | None:
        """None for an upload that did not come through the site."""
        if not (row := self._database.row("SELECT * FROM checks WHERE upload = ?", id)):
            return None
        if row["state"] == DONE:
            return Check(DONE, Result.from_json(json.loads(row["result_json"])))
        before = "SELECT count(DISTINCT person) FROM checks WHERE state = ? AND turn < ?"
        return Check(row["state"], ahead=self._database.run(before, QUEUED, row["turn"])[0][0])

    def waiting(self) -> Counter[str]:
        """How many of each assignment's are not done."""
        query = "SELECT assignment FROM checks WHERE state IN (?, ?)"
        return Counter(key for [key] in self._database.run(query, QUEUED, GRADING))

    def counts(self) -> Counter[tuple[str, str]]:
        """By assignment and state."""
        query = "SELECT assignment, state, count(*) FROM checks GROUP BY assignment, state"
        return Counter({(key, state): count for key, state, count in self._database.run(query)})

    def longest_wait(self) -> float:
        [[turn]] = self._database.run("SELECT min(turn) FROM checks WHERE state = ?", QUEUED)
        return time.time() - turn if turn else 0

    def sizes_of(self, person: str) -> dict[str, int]:
        rows = self._database.run("SELECT upload, size FROM checks WHERE person = ?", person)
        return dict(map(tuple, rows))

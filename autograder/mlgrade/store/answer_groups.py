"""What there is to mark, and who has it open.

An answer group is what gets one mark: a student's or a group's written answer, or all the wrong
code that does the same.
"""

import time
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from mlgrade.store.database import Database, StoreError

# After this long, a browser is taken to have been closed.
CLAIM_SECONDS = 1800

_ANSWERS = "FROM answers JOIN enrolled ON key = student WHERE question = ? AND pile IS NOT NULL"
_ANSWER_GROUPS = """
    SELECT pile, count(*) AS size, max(is_blank) AS is_blank, min(
        marks.answer_id IS answers.answer_id AND (points IS NOT NULL OR items_json != '[]')
    ) AS is_marked FROM answers
    LEFT JOIN marks ON is_current AND (marks.question, marks.student) = (?1, answers.student)
    WHERE answers.question = ?1 AND pile IS NOT NULL
        AND answers.student NOT IN (SELECT student FROM drops WHERE is_current AND is_dropped)
    GROUP BY pile
"""
_NEXT = f"""
    SELECT pile FROM ({_ANSWER_GROUPS}) WHERE NOT is_marked ORDER BY pile = ?2, is_blank,
        (-size, pile) < ((SELECT -count(*) FROM answers WHERE question = ?1 AND pile = ?2), ?2)
            AND ?2 != '',
        size DESC, pile
    LIMIT ?3
"""


class AnswerGroup(NamedTuple):
    id: str
    size: int
    is_blank: bool
    is_marked: bool


class Member(NamedTuple):
    key: str
    alias: str
    name: str
    answer_id: str


class AnswerGroups:
    def __init__(self, database: Database, question: str) -> None:
        self._database = database
        self._question = question

    def all(self) -> list[AnswerGroup]:
        """The largest first and blanks last. Aliases are random, so the order names nobody."""
        query = f"{_ANSWER_GROUPS} ORDER BY 3, 2 DESC, 1"
        return list(map(AnswerGroup._make, self._database.run(query, self._question)))

    def progress(self) -> tuple[int, int]:
        """How many are marked, and how many there are."""
        query = f"SELECT total(is_marked), count(*) FROM ({_ANSWER_GROUPS})"
        [[marked, count]] = self._database.run(query, self._question)
        return int(marked), count

    def members(self, answer_group: str) -> list[Member]:
        return self._members("pile = ?", answer_group)

    def blanks(self) -> list[Member]:
        return self._members("is_blank")

    def _members(self, condition: str, *values: str) -> list[Member]:
        query = f"SELECT key, alias, name, answer_id {_ANSWERS} AND {condition} ORDER BY alias"
        return [Member(*row) for row in self._database.run(query, self._question, *values)]

    def everyone(self) -> dict[str, list[Member]]:
        """The members of each answer group."""
        found = defaultdict(list)
        query = f"SELECT pile, key, alias, name, answer_id {_ANSWERS} ORDER BY alias"
        for answer_group, *member in self._database.run(query, self._question):
            found[answer_group].append(Member(*member))
        return found

    def open(self, answer_group: str, browser: str, marker: str) -> str:
        """Claim it, or else give the name of the marker who has. It can be read on a full disk."""
        with suppress(StoreError), self._database.writing():
            if answer_group not in self.with_others(browser):
                self.claim(answer_group, browser, marker)
        return self.with_others(browser).get(answer_group, "")

    def with_others(self, browser: str) -> dict[str, str]:
        """The name of the marker who has each answer group open."""
        rows = self._database.run(
            "SELECT pile, marker FROM claims WHERE question = ? AND browser != ? AND since > ?",
            self._question,
            browser,
            time.time() - CLAIM_SECONDS,
        )
        return dict(map(tuple, rows))

    def claim(self, answer_group: str, browser: str, marker: str) -> None:
        with self._database.writing():
            self._database.put(
                "claims",
                browser=browser,
                marker=marker,
                question=self._question,
                pile=answer_group,
                since=time.time(),
            )

    def claim_next(self, browser: str, marker: str, after: str = "") -> str | None:
        """An unmarked one that nobody else has open, from `after` onwards and then round again."""
        with self._database.writing():
            taken = self.with_others(browser)
            for [answer_group] in self._database.run(_NEXT, self._question, after, len(taken) + 1):
                if answer_group not in taken:
                    self.claim(answer_group, browser, marker)
                    return str(answer_group)
            self._database.run("DELETE FROM claims WHERE browser = ?", browser)
        return None

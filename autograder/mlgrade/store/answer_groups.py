"""What there is to mark, and who has it open.

An answer group is what gets one mark: a student's or a group's written answer, or all the wrong
code that does the same.
"""

import time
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
_WITH_PARTNERS = """
    SELECT other.key, other.alias, other.name, b.answer_id
    FROM enrolled AS own, enrolled AS other, answers AS a, answers AS b
    WHERE own.alias = ?2 AND (other.key = own.key OR own.team != '' AND other.team = own.team)
        AND (a.student, a.question) = (own.key, ?1)
        AND (b.student, b.question, b.answer_id) = (other.key, ?1, a.answer_id)
    ORDER BY other.key != own.key, other.alias
"""
_MARKED_BY = """
    SELECT pile FROM marks JOIN changes ON id = change JOIN answers USING (student, question)
    JOIN enrolled ON key = student WHERE question = ? AND made_by = ? AND pile IS NOT NULL
    GROUP BY pile ORDER BY min(change), pile
"""


class Member(NamedTuple):
    key: str
    alias: str
    name: str
    answer_id: str


class AnswerGroups:
    def __init__(self, database: Database, question: str) -> None:
        self._database = database
        self._question = question

    def progress(self) -> tuple[int, int]:
        """How many are marked, and how many there are."""
        query = f"SELECT total(is_marked), count(*) FROM ({_ANSWER_GROUPS})"
        [[marked, count]] = self._database.run(query, self._question)
        return int(marked), count

    def members(self, answer_group: str) -> list[Member]:
        """An alias gives that student and their partners, even if their code is right."""
        if members := self._members("pile = ?", answer_group):
            return members
        rows = self._database.run(_WITH_PARTNERS, self._question, answer_group)
        return [Member(*row) for row in rows]

    def blanks(self) -> list[Member]:
        return self._members("is_blank")

    def _members(self, condition: str, *values: str) -> list[Member]:
        query = f"SELECT key, alias, name, answer_id {_ANSWERS} AND {condition} ORDER BY alias"
        return [Member(*row) for row in self._database.run(query, self._question, *values)]

    def everyone(self) -> list[tuple[Member, str | None, bool]]:
        """Each student, their answer group if they are in one, and whether they left it blank."""
        rows = self._database.run(
            "SELECT key, alias, name, answer_id, pile, is_blank FROM answers "
            "JOIN enrolled ON key = student WHERE question = ? ORDER BY alias",
            self._question,
        )
        return [(Member(*row[:4]), row["pile"], bool(row["is_blank"])) for row in rows]

    def marked_before(self, answer_group: str, marker: str) -> str | None:
        """The one that they marked before this one, or else last."""
        marked = [row[0] for row in self._database.run(_MARKED_BY, self._question, marker)]
        earlier = marked[: marked.index(answer_group)] if answer_group in marked else marked
        return earlier[-1] if earlier else None

    def open(self, answer_group: str, browser: str, marker: str) -> str:
        """Claim it, or else give the name of the marker who has. It can be read on a full disk."""
        with suppress(StoreError), self._database.writing():
            if self.with_others(browser).get(answer_group, marker) == marker:
                self.claim(answer_group, browser, marker)
        holder = self.with_others(browser).get(answer_group, marker)
        return "" if holder == marker else holder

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
            self._database.run(
                "DELETE FROM claims WHERE question = ? AND pile = ?", self._question, answer_group
            )
            self._database.put(
                "claims",
                browser=browser,
                marker=marker,
                question=self._question,
                pile=answer_group,
                since=time.time(),
            )

    def claim_next(self, browser: str, marker: str, after: str = "") -> str | None:
        """An unmarked one that nobody else has open, from `after` onwards and then round again.

        Last comes one that is held in their own name: by a session that has ended, or a namesake.
        """
        with self._database.writing():
            taken = self.with_others(browser)
            rows = self._database.run(_NEXT, self._question, after, len(taken) + 1)
            for [answer_group] in sorted(rows, key=lambda row: (row[0] == after, row[0] in taken)):
                if taken.get(answer_group, marker) == marker:
                    self.claim(answer_group, browser, marker)
                    return str(answer_group)
            self._database.run("DELETE FROM claims WHERE browser = ?", browser)
        return None

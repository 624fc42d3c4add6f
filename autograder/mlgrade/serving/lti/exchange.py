"""Reading the LMS's roster and sending it marks, in a process that no student waits for."""

import time
from contextlib import closing
from pathlib import Path

from mlgrade.course.term import Term
from mlgrade.errors import MlgradeError
from mlgrade.serving import accounts
from mlgrade.serving.following import Following, state_of
from mlgrade.serving.lti import marks, records
from mlgrade.serving.lti.marks import Cell, Sent, Status
from mlgrade.serving.lti.records import Column, LmsCourse
from mlgrade.serving.lti.services import Declined, Services
from mlgrade.serving.lti.vocabulary import RESULTS_SCOPE
from mlgrade.store.database import StoreError
from mlgrade.store.folder import DATABASE

LOOK_SECONDS = 1
# Deadlines pass without any file changing.
AGAIN_SECONDS = 60
READ_AGAIN_SECONDS = 3600
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 2, 3600
# After this long, the marks are looked at afresh before any more are sent.
BATCH_SECONDS = 20
# An LMS may keep only two decimals.
ROUNDING = 0.0051


def keep_in_step(path: Path) -> None:
    following, seen, due = Following(path), list[object](), 0.0
    while True:
        with closing(Term(following.course())) as term:
            if (state := _state(term)) != seen or time.time() >= due:
                seen, due = state, min(exchange(term), time.time() + AGAIN_SECONDS)
        time.sleep(LOOK_SECONDS)


def _state(term: Term) -> list[object]:
    folders = [term.course.marks(key) / DATABASE for key in term.published]
    news = term.ledger.database.setting("lms_news")
    return [*state_of([*term.course.files, *folders]), term.published, news]


def exchange(term: Term) -> float:
    """Does all that is due. Returns when to come back for what has failed, or is left."""
    lms_courses, services = records.lms_courses(term.ledger), {}
    for id, lms_course in lms_courses.items():
        if platform := lms_course.platform_in(term.course):
            services[id] = Services(term.course.path, platform)
            if lms_course.members_url and lms_course.next_try <= time.time():
                _read_members(term, lms_course, services[id])
    times = [
        _Sender(term, column, services[column.lms_course]).send(cells)
        for column, cells in marks.cells(term)
        if cells and column.lms_course in services
    ]
    return min(times, default=float("inf"))


def _read_members(term: Term, lms_course: LmsCourse, services: Services) -> None:
    """Whoever is not in the list is only noted as such."""
    ledger = term.ledger
    try:
        if not (found := services.members(lms_course.members_url)):
            raise Declined("Its list of members was empty, so the last one stands.")
    except MlgradeError as error:
        again = time.time() + 5 * AGAIN_SECONDS
        ledger.database.update("lms_courses", lms_course.id, problem=str(error), next_try=again)
        return
    listed = set()
    for start in range(0, len(found), 50):  # so that no hand-in waits for the ledger
        with ledger.database.writing():
            for account in found[start : start + 50]:
                listed.add(number := accounts.recognise(term, account).number)
                records.note_member(ledger, lms_course, number)
        time.sleep(0.02)
    with ledger.database.writing():
        for number in records.members(ledger, lms_course.id).keys() - listed:
            records.note_member(ledger, lms_course, number, is_listed=False)
        times = {"listed_at": time.time(), "next_try": time.time() + READ_AGAIN_SECONDS}
        ledger.database.update("lms_courses", lms_course.id, problem="", **times)


def _after(tries: int) -> float:
    return time.time() + min(FIRST_WAIT_SECONDS * 2.0 ** min(tries, 20), LONGEST_WAIT_SECONDS)


def _is_to_send(cell: Cell) -> bool:
    return cell.status in (Status.QUEUED, Status.FAILED)


class _Sender:
    """One mark that is declined waits alone. When the LMS is down, its whole column waits."""

    def __init__(self, term: Term, column: Column, services: Services) -> None:
        self._ledger, self._column, self._services = term.ledger, column, services

    def send(self, cells: list[Cell]) -> float:
        column = self._column
        if column.next_try > time.time():
            return column.next_try
        try:
            if self._due(cells) or column.read_at + READ_AGAIN_SECONDS < time.time():
                cells = self._with_the_lmss_marks(cells)
            until = time.time() + BATCH_SECONDS
            after = {one.subject: one for one in cells}
            for cell in self._due(cells):
                if time.time() < until:
                    after[cell.subject] = self._send(cell)
        except StoreError:
            raise
        except MlgradeError as error:
            again = _after(self._column.tries)
            self._amend(problem=str(error), tries=self._column.tries + 1, next_try=again)
            return again
        if column.tries:
            self._amend(problem="", tries=0)
        waiting = filter(_is_to_send, after.values())
        return min((cell.sent.next_try for cell in waiting), default=float("inf"))

    def _due(self, cells: list[Cell]) -> list[Cell]:
        due = [one for one in cells if _is_to_send(one) and one.sent.next_try <= time.time()]
        return sorted(due, key=lambda cell: cell.sent.tries)

    def _with_the_lmss_marks(self, cells: list[Cell]) -> list[Cell]:
        """Unless it lets us read them, we cannot know what a person has changed there."""
        try:
            if RESULTS_SCOPE not in self._column.scopes:
                raise Declined("The tool has not been allowed to.")
            theirs = self._services.marks(self._column.url)
        except Declined as error:
            self._amend(read_at=time.time(), unread=str(error))
            return cells
        with self._ledger.database.writing():
            self._amend(read_at=time.time(), unread="")
            return [self._beside(cell, theirs.get(cell.subject)) for cell in cells]

    def _beside(self, cell: Cell, theirs: tuple[float, float] | None) -> Cell:
        sent, found = cell.sent, None
        if theirs:
            score, maximum = theirs
            # Before what we would send now, so that a change of 0.01 is not taken for rounding.
            known = (sent.share, sent.overruled, cell.share)
            near = (
                one for one in known if one is not None and abs(one * maximum - score) < ROUNDING
            )
            found = next(near, score / maximum)
        if marks.is_same(found, cell.share) and not marks.is_same(found, sent.share):
            sent = Sent(cell.share, time.time())  # it arrived, although we never heard so
        sent = sent._replace(found=found)
        return cell if sent == cell.sent else marks.keep(self._ledger, cell, sent)

    def _send(self, cell: Cell) -> Cell:
        score, points, sent = max(cell.entry.score or 0, 0), cell.entry.points, cell.sent
        try:
            self._services.send(self._column.url, cell.subject, score, points, cell.submitted_at)
        except MlgradeError as error:
            failure = {
                "tries": sent.tries + 1,
                "next_try": _after(sent.tries),
                "problem": str(error),
            }
            cell = marks.keep(self._ledger, cell, sent._replace(**failure))  # type: ignore[arg-type]
            if isinstance(error, Declined):
                return cell
            raise
        self._column = self._column._replace(tries=0)
        return marks.keep(self._ledger, cell, Sent(cell.share, time.time(), cell.share))

    def _amend(self, **values: object) -> None:
        self._ledger.database.update("lms_columns", self._column.id, **values)

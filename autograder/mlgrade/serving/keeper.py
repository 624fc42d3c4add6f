"""The process beside the web server, which starts and stops all the others.

Public checks come first. Marking runs only while none is waiting, and is killed when one arrives,
so neither its cost nor its timing ever reaches a student. It resumes where it was.
"""

import logging
import os
import time
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path

from mlgrade.course import sources
from mlgrade.course.given import Machines
from mlgrade.course.grading import grade_course
from mlgrade.course.ledger import Ledger
from mlgrade.course.model import Course
from mlgrade.course.refreshing import refresh
from mlgrade.course.term import Term, open_term
from mlgrade.errors import MlgradeError
from mlgrade.processes import Child
from mlgrade.serving import extra, handouts, trouble
from mlgrade.serving.following import Following, state_of
from mlgrade.serving.queue import Queue
from mlgrade.store import backups
from mlgrade.store.folder import DATABASE, MARKS

_log = logging.getLogger(__name__)

LOOK_SECONDS = 0.1
SURVEY_SECONDS = 1
QUIET_SECONDS = 3
# Deadlines pass without any file changing, and what failed may work now.
AGAIN_SECONDS = 300
RETRY_SECONDS = 20
KEPT_WARM = 3
MARKING, LMS = "Marking", "The LMS"


class Keeper:
    """Without `machines` it runs no code, and only keeps the course's files current."""

    def __init__(self, path: Path, address: str, machines: Machines | None) -> None:
        self._path, self._address, self._machines = path, address, machines
        self._following = Following(path)
        self._checkers: dict[str, Child] = {}
        self._failed_at: dict[str, float] = {}
        self._used_at: dict[str, float] = {}
        self._unprepared: set[str] = set()
        self._marking: Child | None = None
        self._lms: Child | None = None
        self._seen: list[object] = []
        self._marks_seen: list[object] = []
        self._is_stale = True
        self._surveyed_at = self._quiet_since = self._marked_at = 0.0

    def run(self) -> None:
        with closing(Ledger(self._path)) as ledger:
            trouble.clear(ledger)
        while True:
            try:
                self._look()
            except (MlgradeError, OSError) as error:  # a full disk may be emptied
                _log.warning("%s", error)
                time.sleep(RETRY_SECONDS / 4)
            time.sleep(LOOK_SECONDS)

    def _look(self) -> None:
        course, now = self._following.course(), time.monotonic()
        self._reap(course, now)
        # No database may be open across a fork.
        with closing(Term(course)) as term:
            queue = Queue(term.ledger)
            waiting = [key for key in queue.waiting() if key in course.slots and self._machines]
            if waiting:
                queue.put_back_the_orphaned()
            if now - self._surveyed_at > SURVEY_SECONDS:
                self._survey(term, now)
            warm = self._worth_keeping_warm(term)
        self._used_at |= dict.fromkeys(waiting, now)
        self._keep_checkers([*waiting, *sorted(self._unprepared)[:1], *warm], waiting, now)
        if course.sign_in.lti and self._machines:
            self._keep_the_lms_in_step(now)
        if any(key in self._checkers for key in waiting):
            self._quiet_since = now
            self._stop_marking()
        elif not self._marking and self._is_stale and now - self._quiet_since > QUIET_SECONDS:
            self._is_stale, self._marked_at = False, now
            self._marking = self._start(MARKING, _mark, self._path, self._machines)

    def _survey(self, term: Term, now: float) -> None:
        course, self._surveyed_at = term.course, now
        state = [*state_of(course.files), term.ledger.last_number(), term.published]
        is_news = (state, marks := _state_of_the_marks(course)) != (self._seen, self._marks_seen)
        if not self._marking and (is_news or now - self._marked_at > AGAIN_SECONDS):
            self._seen, self._marks_seen, self._is_stale = state, marks, True
        if not self._machines:
            return
        stale = {
            key for key in course.slots if not handouts.are_current(course, key, self._address)
        }
        for key in stale - self._unprepared:  # its source has changed
            self._stop_checker(key)
            self._failed_at.pop(key, None)
        self._unprepared = stale

    def _worth_keeping_warm(self, term: Term) -> list[str]:
        """Those last used, and then the open ones that are due soonest."""
        if not self._machines:
            return []
        slots = [slot for slot in term.course.slots.values() if slot.has_opened(term.now)]
        slots = [slot for slot in slots if slot.key not in term.published]
        slots.sort(key=lambda slot: abs(slot.due - term.now).total_seconds() if slot.due else 1e6)
        recent = [k for k, at in self._used_at.items() if time.monotonic() - at < AGAIN_SECONDS]
        recent.sort(key=self._used_at.__getitem__, reverse=True)
        keys = dict.fromkeys([*recent, *(slot.key for slot in slots)])
        return [key for key in keys if key in term.course.slots][:KEPT_WARM]

    def _keep_checkers(self, wanted: Collection[str], waiting: Collection[str], now: float) -> None:
        for key in [key for key in self._checkers if key not in wanted]:
            self._stop_checker(key)
        for key in wanted:
            has_failed = now - self._failed_at.get(key, -RETRY_SECONDS) < RETRY_SECONDS
            if key not in self._checkers and not has_failed:
                from mlgrade.serving.checker import check_uploads  # slow to import

                arguments = self._path, key, self._address, self._machines
                self._checkers[key] = self._start(key, check_uploads, *arguments, progress=_ignore)

    def _keep_the_lms_in_step(self, now: float) -> None:
        has_failed = now - self._failed_at.get(LMS, -RETRY_SECONDS) < RETRY_SECONDS
        if not (has_failed or (self._lms and self._lms.is_alive())):
            self._failed_at[LMS] = now  # so that one which dies at once is not started at once
            self._lms = self._start(LMS, _exchange, self._path)

    def _reap(self, course: Course, now: float) -> None:
        for key, checker in list(self._checkers.items()):
            if not checker.is_alive():
                self._failed_at |= {key: now} if checker.has_given_up else {}
                del self._checkers[key]
        if self._marking and not self._marking.is_alive():
            if self._marking.has_given_up:  # what it wrote is then no reason to try again
                self._marks_seen = _state_of_the_marks(course)
            self._marking = None

    def _stop_checker(self, key: str) -> None:
        if checker := self._checkers.pop(key, None):
            checker.end()

    def _stop_marking(self) -> None:
        if self._marking:
            self._marking.end()
            self._marking, self._is_stale = None, True

    def _start(
        self, name: str, work: Callable[..., None], *arguments: object, **more: object
    ) -> Child:
        def telling_staff() -> None:
            with trouble.noted(self._path, name):
                work(*arguments, **more)

        return Child(telling_staff)


def _state_of_the_marks(course: Course) -> list[object]:
    return state_of(course.marks(key) / name for key in course.slots for name in (DATABASE, MARKS))


def _ignore(done: int, total: int) -> None: ...


def _exchange(path: Path) -> None:
    extra.require()
    from mlgrade.serving.lti.exchange import keep_in_step

    os.nice(10)
    keep_in_step(path)


def _mark(path: Path, machines: Machines | None) -> None:
    with open_term(path) as term:
        if not machines:
            refresh(term, [])
            return
        held = _published_and_changed(term.course, term)
        failures = grade_course(term, {}, machines, but=held).all_failures
        backups.keep_up(term.ledger.database, term.ledger.last_number())
    failures |= dict.fromkeys(
        held, "Its source has changed since it was published. To regrade, run `course grade`."
    )
    if failures:
        raise MlgradeError("\n".join(f"{key}: {why}" for key, why in failures.items()))


def _published_and_changed(course: Course, term: Term) -> list[str]:
    """A half-finished edit must not move marks that students can see."""
    return [
        key
        for key, slot in course.slots.items()
        if key in term.published and key in term.descriptions
        if sources.has_changed(slot.source, term.descriptions[key])
    ]

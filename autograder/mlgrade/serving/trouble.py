"""What has gone wrong behind the site, kept for staff's pages until it next works."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mlgrade.course.ledger import Ledger
from mlgrade.errors import MlgradeError

_log = logging.getLogger(__name__)


def listed(ledger: Ledger) -> dict[str, str]:
    return dict(ledger.database.setting("trouble", {}))


def clear(ledger: Ledger) -> None:
    ledger.database.set(trouble={})


def _note(path: Path, name: str, why: str) -> None:
    with closing(Ledger(path)) as ledger:
        if listed(ledger).get(name, "") != why:
            with ledger.database.writing():
                now = {one: text for one, text in (listed(ledger) | {name: why}).items() if text}
                ledger.database.set(trouble=now)


@contextmanager
def noted(path: Path, name: str) -> Iterator[None]:
    _note(path, name, "")
    try:
        yield
    except Exception as error:
        is_for_users = isinstance(error, MlgradeError | OSError)
        why = str(error) if is_for_users else "".join(traceback.format_exception(error))
        _log.warning("%s: %s", name, why)
        _note(path, name, why)
        raise

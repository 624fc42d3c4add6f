"""Answering the downloads of an author's own code, which runs in the judge."""

import atexit
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from mlgrade.cache import cache_folder
from mlgrade.downloads.replies import NotKept, Reply, Request, shown
from mlgrade.downloads.seams import ENVIRONMENT, answered_by
from mlgrade.downloads.store import Audience, Store

# A library that found a file in the author's own cache would never ask for it, and so it would be
# missing on Gradescope.
_CACHES = ("HF_DATASETS_CACHE", "HF_HUB_CACHE", "SCIKIT_LEARN_DATA", "SEABORN_DATA", "TORCH_HOME")
_filled_from: list[Path] = []


@contextmanager
def answered_from(store: Store, may_fetch: bool) -> Iterator[None]:
    def answer(request: Request) -> Reply:
        if may_fetch:
            from mlgrade.downloads.fetching import reply_for

            return reply_for(store, request)
        if reply := store.reply_to(request, Audience.STAFF):
            return reply
        raise NotKept(f"{shown(request.url)} was not fetched when the assignment was built.")

    if _filled_from != [store.folder] or not store.kept:
        shutil.rmtree(_libraries_folder(), ignore_errors=True)
        _filled_from[:] = [store.folder]
    ours = ENVIRONMENT | {name: str(_libraries_folder() / name) for name in _CACHES}
    theirs = {name: os.environ[name] for name in ours if name in os.environ}
    before = set(store.kept)
    os.environ.update(ours)
    try:
        with answered_by(answer):
            yield
    except Exception:
        from mlgrade.downloads.fetching import refusals_in

        store.drop(refusals_in(store) - before)  # the author may now put the file there
        raise
    finally:
        for name in ours:
            os.environ.pop(name, None)
        os.environ.update(theirs)


@cache
def _libraries_folder() -> Path:
    """One for the process, since huggingface_hub reads its settings only once."""
    folder = cache_folder() / "libraries" / os.urandom(8).hex()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder

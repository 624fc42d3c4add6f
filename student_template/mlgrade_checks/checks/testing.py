"""Running an instructor's own test beside the student's code, and noting what it would compare."""

import builtins
import io
import traceback
from collections import deque
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from contextlib import redirect_stdout, suppress
from itertools import islice
from typing import Any

import numpy as np

from ..values.plain import Code, any_array, decode, encode
from .observing import Unanswered, namespace_of
from .randomness import reseed

NOTES = "_mlgrade_"
FILE = "<probe> test"
# The place that is noted when a part of the test that was left whole fails.
FAILED = "failed"
RAISED = Code("an error")
# Plain data would make lists of these, which they do not equal.
SEQUENCES: dict[str, Any] = {"range": range, "deque": deque}
MAX_MEMBERS = 100_000


class Notes:
    """What a split test calls. Each item of `seen` is a place in it, then the values there."""

    np = np
    builtins = builtins
    reseed = staticmethod(reseed)

    def __init__(self) -> None:
        self.seen: list[list[Any]] = []
        self.output = io.StringIO()
        self._displayed = ""

    def see(self, place: str, *values: Any) -> None:
        self.seen.append([place, *map(as_data, values)])

    def display(self, value: Any) -> None:
        """As Python's prompt does."""
        if value is not None:
            self.output.write(text := f"{value!r}\n")
            self._displayed += text

    def display_error(self) -> None:
        self._displayed += traceback.format_exc().splitlines(keepends=True)[-1]

    def see_what_is_shown(self, place: str) -> None:
        """Since the last time: all of it, and then without what was only printed."""
        self.see(place, self.output.getvalue(), self._displayed)
        self.output.seek(0)
        self.output.truncate()
        self._displayed = ""

    def rows(self, place: str, iterable: Any) -> list[Any]:
        """What a loop runs over, noted if it is a table of cases that can be written exactly."""
        rows = list(iterable)
        with suppress(ValueError):
            is_a_table = any(isinstance(row, tuple | list | dict) for row in rows[:1])
            if is_a_table and repr(copy := decode(encode(rows))) == repr(rows):
                self.seen.append([place, copy])
        return rows

    def attempt(self, compute: Callable[[], Any]) -> Any:
        """For a value that `and` or `or` might never have asked for."""
        with suppress(Exception):
            return compute()
        return RAISED

    def members(self, container: Any) -> Any:
        """What `in` looks through."""
        is_lazy = isinstance(container, Iterator | ValuesView)
        return list(islice(container, MAX_MEMBERS)) if is_lazy else container

    def kinds(self, value: Any) -> list[str]:
        return list(map(_name_of, type(value).__mro__))

    def kind(self, classes: Any) -> Any:
        """The names of the classes that `isinstance` was given. An abstract one is not data."""
        if isinstance(classes, tuple):
            return list(map(self.kind, classes))
        return _name_of(classes) if type(classes) is type else object()


def _name_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def as_data(value: Any) -> Any:
    """A copy that compares as `value` does or, where plain data cannot, Code that describes it."""
    if isinstance(value, np.number):
        value = np.asarray(value)  # a float32 equals other things than the float nearest to it
    elif isinstance(value, KeysView | ItemsView):
        with suppress(TypeError):
            value = set(value)
    with suppress(Exception):
        if type(value) in SEQUENCES.values():
            return {Code(type(value).__name__): decode(encode(_parts(value)))}
        if not isinstance(value, type):
            return decode(encode(value, otherwise=any_array))
    return Code(repr(value))


def _parts(sequence: Any) -> Any:
    is_a_range = isinstance(sequence, range)
    return [sequence.start, sequence.stop, sequence.step] if is_a_range else [list(sequence)]


def run_test(student: Any, code: str, in_place: bool) -> list[list[Any]]:
    """With `in_place`, the test's own variables stay in the student's namespace, as a cell's do."""
    namespace = namespace_of(student) if in_place else dict(namespace_of(student))
    notes = namespace[NOTES] = Notes()
    try:
        with redirect_stdout(notes.output):
            exec(compile(code, FILE, "exec"), namespace)
    except AssertionError as error:
        notes.see(FAILED, str(error).strip()[:1000])
    except NameError as error:
        if traceback.extract_tb(error.__traceback__)[-1].filename != FILE or not error.name:
            raise
        raise Unanswered(f"`{error.name}` is not defined.") from None
    finally:
        namespace.pop(NOTES, None)
    return notes.seen

"""Writing into course.yaml, and leaving every other byte of it as it was."""

import math
from collections.abc import Callable
from typing import Any

import yaml

from mlgrade.course import FILE
from mlgrade.course.model import Course
from mlgrade.course.reading.course_file import read_course
from mlgrade.course.reading.document import Place, text_of
from mlgrade.course.term import Term, locked
from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_atomically


def rewrite(
    term: Term,
    edit: Callable[[str], str],
    is_as_meant: Callable[[Course, Course], bool] = lambda before, after: True,
) -> None:
    """The new text is tried first, so the file never has a slip of ours."""
    path, remembered = term.course.path, term.ledger.people()
    file, trial = path / FILE, path / f".{FILE}.trial"
    with locked(path, "editing"):
        before = read_course(path, remembered)
        text = edit(text_of(file))
        try:
            trial.write_bytes(text.encode())
            after = read_course(path, remembered, trial.name)
        except MlgradeError as error:
            raise MlgradeError(str(error).replace(str(trial), FILE)) from None
        finally:
            trial.unlink(missing_ok=True)
        if not is_as_meant(before, after):
            raise MlgradeError(f"{FILE} shares these lines by an anchor. Edit it by hand.")
        write_atomically(file.resolve(), text, is_precious=True)


def keys_at(text: str, place: Place) -> list[str]:
    node, rest = _as_far_as(text, place)
    return [] if rest else list(_entries(node))


def with_value(text: str, place: Place, value: Any) -> str:
    node, rest = _as_far_as(text, place)
    for step in reversed(rest):
        value = {step: value}
    if not (rest and _entries(node)):
        return _in_place_of(text, node, value)
    if rest == place and not getattr(node, "flow_style", False):
        lines = yaml.safe_dump(value, sort_keys=False, allow_unicode=True).splitlines()
        return _newline(text).join([text.rstrip(), "", *lines, ""])
    return _before(text, node, node.value[0][0], _flow(value)[1:-1])


def with_item(text: str, place: Place, item: Any) -> str:
    """In the list there, which may be absent, or be written as its one value."""
    node, rest = _as_far_as(text, place)
    if rest or not node.value or node.value in ("~", "null"):
        return with_value(text, place, [item])
    if isinstance(node, yaml.ScalarNode):
        return with_value(text, place, [node.value, item])
    return _before(text, node, node.value[0], _flow(item))


def _as_far_as(text: str, place: Place) -> tuple[yaml.Node, Place]:
    """The last node on the way there, and the steps that are left."""
    node: yaml.Node = next(yaml.compose_all(text, yaml.BaseLoader))
    for at, step in enumerate(place):
        within = dict(enumerate(node.value)) if isinstance(step, int) else _entries(node)
        if step not in within:
            return node, place[at:]
        node = within[step]  # type: ignore[index]
    return node, ()


def _entries(node: yaml.Node) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {key.value.strip(): value for key, value in pairs}


def _flow(value: Any) -> str:
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": math.inf}
    return str(yaml.safe_dump([value], default_flow_style=True, **options)).strip()[1:-1]


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _in_place_of(text: str, node: yaml.Node, value: Any) -> str:
    start, end = node.start_mark.index, node.end_mark.index
    return text[:start] + " " * (start == end) + _flow(value) + text[end:]


def _before(text: str, holder: yaml.Node, first: yaml.Node, new: str) -> str:
    joint = _newline(text) + " " * first.start_mark.column
    if getattr(holder, "flow_style", False):
        joint = ", "
    elif isinstance(holder, yaml.SequenceNode):
        dash = text.rindex("-", 0, first.start_mark.index)
        joint = _newline(text) + text[text.rindex("\n", 0, dash) + 1 : first.start_mark.index]
    return text[: first.start_mark.index] + new + joint + text[first.start_mark.index :]

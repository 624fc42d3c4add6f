"""Writing an extension into course.yaml, and leaving every other byte of it as it was."""

import json
from dataclasses import replace

import yaml

from mlgrade.course import FILE
from mlgrade.course.people import Person
from mlgrade.course.reading.course_file import read_course
from mlgrade.course.term import Term, locked
from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_atomically
from mlgrade.submissions.sheets import BOM, read_text


def extend(term: Term, key: str, who: Person | str, until: str) -> None:
    """`who` may be a section. `until` is a time or a length, as in the file; "0 days" ends it."""
    course, remembered = term.course, term.ledger.people()
    file, trial = course.path / FILE, course.path / f".{FILE}.trial"
    with locked(course.path, "extending"):
        before = read_course(course.path, remembered)
        text = _with_extension(term, read_text(file).text.removeprefix(BOM), key, who, until)
        try:
            trial.write_bytes(text.encode())
            after = read_course(course.path, remembered, trial.name)
        except MlgradeError as error:
            raise MlgradeError(str(error).replace(str(trial), FILE)) from None
        finally:
            trial.unlink(missing_ok=True)
        old = before.slot(key)
        new = replace(
            after.slot(key), extensions=old.extensions, section_extensions=old.section_extensions
        )
        if {**after.slots, key: new} != before.slots or not old.extensions.keys() <= after.slot(
            key
        ).extensions.keys():
            raise MlgradeError(f"{FILE} shares these extensions by an anchor. Edit it by hand.")
        write_atomically(file.resolve(), text, is_precious=True)


def _with_extension(term: Term, text: str, key: str, who: Person | str, until: str) -> str:
    def is_theirs(name: str) -> bool:
        if isinstance(who, Person):
            return term.course.roster.with_id(name) == [who]
        return name.casefold() in (who.casefold(), f"section {who}".casefold())

    _, assignments = _entry(next(yaml.compose_all(text, yaml.BaseLoader)), "assignments")
    _, assignment = _entry(assignments, key)
    value = json.dumps(" ".join(until.split()), ensure_ascii=False)
    name = who.id if isinstance(who, Person) else f"section {who}"
    entry = f"{json.dumps(name, ensure_ascii=False)}: {value}"
    if not any(one.value == "extensions" for one, _ in assignment.value):
        return _after_the_start(text, assignment, f"extensions: {{{entry}}}")
    _, extensions = _entry(assignment, "extensions")
    if not (isinstance(extensions, yaml.MappingNode) and extensions.value):
        return _in_place_of(text, extensions, f" {{{entry}}}")
    for one, old in extensions.value:
        if is_theirs(one.value):
            return _in_place_of(text, old, value)
    return _after_the_start(text, extensions, entry)


def _entry(mapping: yaml.Node, name: str) -> tuple[yaml.Node, yaml.Node]:
    return next((one, value) for one, value in mapping.value if one.value.strip() == name)


def _in_place_of(text: str, node: yaml.Node, new: str) -> str:
    return text[: node.start_mark.index] + new + text[node.end_mark.index :]


def _after_the_start(text: str, mapping: yaml.Node, entry: str) -> str:
    """As its first entry."""
    first = mapping.value[0][0].start_mark
    newline = "\r\n" if "\r\n" in text else "\n"
    joint = ", " if getattr(mapping, "flow_style", False) else newline + " " * first.column
    return text[: first.index] + entry + joint + text[first.index :]

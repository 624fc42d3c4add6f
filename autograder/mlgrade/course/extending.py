"""Writing an extension into course.yaml."""

from dataclasses import replace

from mlgrade.course import editing
from mlgrade.course.model import Course
from mlgrade.course.people import Person
from mlgrade.course.term import Term


def extend(term: Term, key: str, who: Person | str, until: str) -> None:
    """`who` may be a section. `until` is a time or a length, as in the file; "0 days" ends it."""
    place = ("assignments", key, "extensions")

    def is_theirs(name: str) -> bool:
        if isinstance(who, Person):
            return term.course.roster.with_id(name) == [who]
        return name.casefold() in (who.casefold(), f"section {who}".casefold())

    def edit(text: str) -> str:
        new = who.id if isinstance(who, Person) else f"section {who}"
        name = next(filter(is_theirs, editing.keys_at(text, place)), new)
        return editing.with_value(text, (*place, name), " ".join(until.split()))

    def changes_nothing_else(before: Course, after: Course) -> bool:
        old, new = before.slot(key), after.slot(key)
        undone = replace(new, extensions=old.extensions, section_extensions=old.section_extensions)
        keeps_the_rest = old.extensions.keys() <= new.extensions.keys()
        return keeps_the_rest and {**after.slots, key: undone} == before.slots

    editing.rewrite(term, edit, changes_nothing_else)

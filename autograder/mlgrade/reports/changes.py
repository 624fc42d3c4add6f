"""What each change in the history did, worked out from the rows that it added."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mlgrade.rendering import number
from mlgrade.store.folder import OutputFolder
from mlgrade.store.marks import Entry, Rubric


class Effect(NamedTuple):
    """On a question's rubric, or on its marks for the students with these aliases."""

    question: str
    aliases: list[str]
    sentences: tuple[str, ...]


def effects(folder: OutputFolder, change: int, student: str = "") -> list[Effect]:
    """Students to whom it did the same are together."""
    marks, out_of = folder.marks, folder.outline.out_of
    found = []
    for id in folder.history.subjects(change, "rubrics", "question"):
        said = of_a_rubric(marks.rubric(id, change - 1), marks.rubric(id, change))
        found.append(Effect(id, [], tuple(said)))
    questions = folder.history.subjects(change, "marks", "question")
    rubrics = {id: marks.rubric(id, change) for id in questions}
    together = defaultdict(list)
    for key, id, before, after in marks.changed_by(change):
        if student in ("", key) and id in out_of and folder.records.has(key):
            said = _of_a_mark(before, after, rubrics[id], out_of[id])
            together[id, tuple(said)].append(key)
    for (id, sentences), keys in together.items():
        found.append(Effect(id, sorted(map(folder.records.alias, keys)), sentences))
    dropped = folder.history.subjects(change, "drops", "student")
    if dropped := list(filter(folder.records.has, dropped)):
        found.append(Effect("", sorted(map(folder.records.alias, dropped)), ()))
    return found


def of_a_rubric(before: Rubric, after: Rubric) -> Iterator[str]:
    old = {item.id: item for item in before.items}
    for item in after.items:
        if not (was := old.pop(item.id, None)):
            yield f"New item: “{item.text}”, {item.points:+g}."
            continue
        if was.text != item.text:
            yield f"New wording: “{item.text}”, for “{was.text}”."
        if was.points != item.points:
            yield f"“{item.text}”: from {was.points:+g} to {item.points:+g}."
    yield from (f"Item removed: “{item.text}”, {item.points:+g}." for item in old.values())
    if before.items and after.items and before.starts_full != after.starts_full:
        yield f"Answers start at {'full marks' if after.starts_full else 'zero'}."


def _of_a_mark(before: Entry, after: Entry, rubric: Rubric, out_of: float) -> Iterator[str]:
    marks = (entry.as_mark(rubric, out_of, "") for entry in (before, after))
    was, now = (number(m.points) if m and m.points is not None else "unmarked" for m in marks)
    if was != now:
        yield f"From {was} to {now}."
    elif after.is_a_mark:
        yield f"Still {now}{', for the changed answer' * (before.answer_id != after.answer_id)}."
    for item in rubric.items:
        if (item.id in before.items) != (item.id in after.items):
            yield f"{'Gave' if item.id in after.items else 'Took off'} “{item.text}”."
    yield from _of_words("Comment", before.comment, after.comment)
    old, new = ({line.code: line.text for line in entry.lines} for entry in (before, after))
    for code in old | new:
        yield from _of_words(f"Comment at `{code}`", old.get(code, ""), new.get(code, ""))
    yield from _of_words("Flag", before.flag, after.flag)


def _of_words(name: str, before: str, after: str) -> Iterator[str]:
    """Whole, since the history is where words that were replaced can be found again."""
    if before != after:
        was = f" It was “{before}”" * bool(before)
        yield f"{name}: “{after}”{was}" if after else f"{name} removed.{was}"

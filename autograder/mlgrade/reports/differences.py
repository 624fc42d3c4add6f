"""How an answer differs from the one that was marked, or from another student's."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from mlgrade.store import answers, earlier
from mlgrade.store.folder import OutputFolder
from mlgrade.store.marks import Entry
from mlgrade.store.records import Record

# Past this, the matcher may take a shortcut, or else repetitive text would cost it seconds.
MAX_PIECES = 300

Stretches = list[tuple[str, str]]  # each "same", "removed" or "added", and its text


def difference(old: str, new: str, by_line: bool = False) -> Stretches:
    before, after = (
        f"{text}\n".splitlines(keepends=True) if by_line else re.findall(r"\w+\s*|\W\s*", text)
        for text in (old, new)
    )
    is_long = max(len(before), len(after)) > MAX_PIECES
    keys = ([piece.rstrip() for piece in pieces] for pieces in (before, after))
    matcher = SequenceMatcher(None, next(keys), next(keys), autojunk=is_long)
    found = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        removed, kept = "".join(before[start:end]), "".join(after[new_start:new_end])
        found += [("same", kept)] if kind == "equal" else [("removed", removed), ("added", kept)]
    return [(kind, text) for kind, text in found if text]


class WhatChanged(NamedTuple):
    """Since an answer was marked. `text` and `prompt` are empty where they have not changed.

    `before` is None if the work is the same, or was not kept.
    """

    is_other_work: bool
    before: earlier.Version | None
    text: Stretches
    has_other_outputs: bool
    is_reworded: bool
    prompt: Stretches
    graders: tuple[float, float]


def what_changed(folder: OutputFolder, record: Record, id: str, entry: Entry) -> WhatChanged | None:
    key, marked = record.student.key, entry.answer_id
    if not entry.is_a_mark or (now := folder.records.answer_ids(key).get(id, "")) == marked:
        return None
    is_other_work = answers.without_prompt(marked) != answers.without_prompt(now)
    before = earlier.find(folder.database, key, id, marked) if is_other_work else None
    after, is_code = earlier.Version.of(record.result, id), id in folder.outline.questions
    text = difference(before.text, after.text, is_code) if before else []
    was, ending = (
        answers.work_of(one).removeprefix(answers.without_prompt(one)) for one in (marked, now)
    )
    # Only the first prompt is kept, and an answer to it has no ending.
    first = folder.database.setting("prompts", {}).get(id) if ending and not was else None
    return WhatChanged(
        is_other_work,
        before,
        text if any(kind != "same" for kind, _ in text) else [],
        bool(before and before[1:] != after[1:]),
        was != ending,
        difference(first, folder.outline.all_prompts.get(id, "")) if first else [],
        (answers.score_of(marked), answers.score_of(now)),
    )

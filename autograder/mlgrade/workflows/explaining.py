"""Answering "why this mark?" from an output folder. It runs nothing and changes nothing."""

from contextlib import closing
from pathlib import Path

from mlgrade.reports.explanation import explain_all, explain_question
from mlgrade.store.folder import OutputFolder
from mlgrade.workflows.amending import key_of, require_question


def explanation(path: Path, student: str, question: str | None) -> str:
    with closing(OutputFolder(path)) as folder:
        card = folder.scorecard(folder.records[key_of(folder, student)])
        if question is None:
            return explain_all(card)
        require_question(folder, question)
    return explain_question(card, question)

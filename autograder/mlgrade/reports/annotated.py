"""A student's own notebook or script, with the marks and comments written beside each answer."""

import itertools
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mlgrade.grading.results import QuestionResult
from mlgrade.rendering import number
from mlgrade.store.outline import Outline
from mlgrade.store.scorecard import Mark, Scorecard
from mlgrade.submissions.documents import FEEDBACK_IN_A_SCRIPT, Cell, Document, is_our_feedback
from mlgrade.submissions.written import marker

_CELL = re.compile(r"(?<=\bcell )\d{1,6}\b")


class Remark(NamedTuple):
    """`prose` is staff's, and `plain` the grader's.

    Its answer is at `place` in `file`, where those are known, or else its `signs` find it.
    """

    heading: str
    prose: list[str]
    plain: str
    signs: Sequence[str] = ()
    file: str = ""
    place: str = ""


def remarks(outline: Outline, card: Scorecard, show_hidden: bool) -> Iterator[Remark]:
    """The first is about the whole upload."""
    result = card.result
    total = f"{number(card.total or 0)} / {number(outline.points)}{' so far' * bool(card.unmarked)}"
    late = card.lateness.explanation if card.lateness and card.lateness.costs else ""
    about = [f"For {card.student.name} ({card.student.key}).", late, result.message, *result.notes]
    yield Remark(f"Feedback on {outline.title}: {total}", [], "\n".join(filter(None, about)))
    for question in result.questions:
        mark, score = card.overrides.get(question.id), card.code_scores[question.id] or 0
        if result.was_run or mark:
            is_set = mark and mark.points is not None
            prose = (
                [f"Staff set this mark. The grader gave {number(question.score)}."]
                if is_set
                else []
            )
            yield Remark(
                f"{question.id}: {number(score)} / {number(question.points)}",
                [*prose, *_from_staff(mark)],
                "" if question.passed else "\n".join(_from_the_grader(question, show_hidden)),
                list(_signs(question)),
                question.file,
                question.place,
            )
    for part in outline.written:
        mark, text = card.marks[part.id], result.written.get(part.id, "")
        given = "unmarked" if not mark or mark.points is None else number(mark.points)
        signs = [marker(part.id), text.partition("\n")[0]]
        yield Remark(f"{part.title}: {given} / {number(part.points)}", _from_staff(mark), "", signs)


def as_plain_text(found: Iterable[Remark]) -> str:
    paragraphs = ("\n".join(filter(None, [one.heading, *one.prose, one.plain])) for one in found)
    return "\n\n".join(paragraphs)


def _signs(question: QuestionResult) -> Iterator[str]:
    yield from (question.code.strip(), question.code.strip().partition("\n")[0])
    for misspelt in re.findall(r"You define `(\w+)`", question.note):
        yield from (f"def {misspelt}(", f"class {misspelt}", f"{misspelt} =")
    yield f'.check("{question.id}")'


def _from_staff(mark: Mark | None) -> list[str]:
    if not mark:
        return []
    stale = "This mark was given to an earlier version of your work." * mark.stale
    items = (f"({item.points:+g}) {item.text}" for item in mark.items)
    return list(filter(None, [*items, mark.comment, *map(str, mark.lines), stale]))


def _from_the_grader(question: QuestionResult, show_hidden: bool) -> Iterator[str]:
    yield from filter(None, [*question.advice(), question.note])
    for check in question.checks if question.signature else ():
        yield f"{'Passed' if check.passed else 'FAILED'}: {check.name}{' (hidden)' * check.hidden}"
        if not check.passed:
            shown = check.detail if show_hidden or not check.hidden else check.cause
            yield textwrap.indent(shown, "    ")


def _place(remark: Remark, texts: Sequence[str]) -> int:
    """The last of `texts` that holds the answer, or the very last. A quotation counts last."""
    for sign in filter(None, remark.signs):
        holding = [position for position, text in enumerate(texts) if sign in text]
        starting = [position for position in holding if f"\n{sign}" in f"\n{texts[position]}"]
        if holding:
            return (starting or holding)[-1]
    return len(texts) - 1


def as_notebook(document: Document | None, data: bytes, found: Sequence[Remark]) -> bytes:
    """Work that is not a readable notebook of today's format gets one with the remarks alone."""
    book: dict[str, Any] = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    cells: Sequence[Cell] = ()
    if document and document.is_notebook:
        own = json.loads(data.decode(json.detect_encoding(data), "replace"), strict=False)
        if isinstance(own.get("cells"), list) and len(own["cells"]) == len(document.cells):
            book, cells = book | own, document.cells
    places = {cell.place: position for position, cell in enumerate(cells)}
    texts = [cell.text for cell in cells]
    order: list[tuple[int, int]] = [
        (position, 0)
        for position, cell in enumerate(book["cells"])
        if not is_our_feedback("".join(map(str, cell.get("source", ""))))
    ]
    for count, remark in enumerate(found, 1):
        order.append((places.get(remark.place, _place(remark, texts)) if count > 1 else -1, count))
    order.sort()
    numbers = {position + 1: now for now, (position, count) in enumerate(order, 1) if not count}
    ids = {str(cell["id"]) for cell in book["cells"] if "id" in cell}
    new_ids = (id for n in itertools.count(1) if (id := f"feedback-{n}") not in ids)

    def added(remark: Remark) -> dict[str, Any]:
        plain = _CELL.sub(lambda cell: str(numbers.get(int(cell[0]), cell[0])), remark.plain)
        cell = {"cell_type": "markdown", "metadata": {}, "source": _markdown(remark, plain)}
        return cell | ({"id": next(new_ids)} if ids else {})

    book["cells"] = [added(found[count - 1]) if count else book["cells"][n] for n, count in order]
    return json.dumps(book, indent=1).encode()


def _markdown(remark: Remark, plain: str) -> str:
    """Only in a fence is `x**k` or `$1` shown as it was typed."""
    blocks = ["**{}**".format(re.sub(r"([\\`*_<\[$])", r"\\\1", remark.heading))]
    for text in filter(None, ["\n".join(remark.prose), plain]):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        blocks.append(f"{fence}text\n{text}\n{fence}")
    return "\n".join(f"> {line}" for line in "\n\n".join(blocks).splitlines())


def as_script(document: Document | None, found: Sequence[Remark]) -> bytes:
    """Each remark is a comment above its answer's first line."""
    own = document.cells[0].text if document and not document.is_notebook else ""
    lines = [*FEEDBACK_IN_A_SCRIPT.sub("", own).split("\n"), ""] if own else [""]
    placed = [(n, len(found) + 1, line) for n, line in enumerate(lines)]
    for count, remark in enumerate(found, 1):
        text = "\n".join(filter(None, [remark.heading, *remark.prose, remark.plain]))
        comment = "\n".join(f"# | {line}".rstrip() for line in text.replace("\0", "").splitlines())
        placed.append((_place(remark, lines) if count > 1 else -1, count, comment))
    return "\n".join(text for *_, text in sorted(placed)).encode(errors="replace")

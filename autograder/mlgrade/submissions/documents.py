"""A notebook or script as cells. Only the cells' text is trusted to be there."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mlgrade.submissions.outputs import Output, outputs_of, picture_in

MAX_CODE_CHARACTERS = 500_000
MAX_CODE_LINES = 20_000
MAX_JSON_CONTAINERS = 1_000_000

_CANDIDATE = re.compile(r"\.(ipynb|py)\b[^/]*$", re.IGNORECASE)
_FEEDBACK = re.compile(r"> \*\*.*: (unmarked|[\d.]+) / [\d.]+( so far)?\*\*")
FEEDBACK_IN_A_SCRIPT = re.compile(r"(?m)^# \|( .*)?\n")
_COMPILED_OR_PRINTED = (".pdf", ".html", ".htm", ".pyc")


class Unreadable(Exception):
    """Why a file that should hold answers cannot be read."""


class Printed(Unreadable):
    """A PDF or a web page, which is no fault beside the notebook that it was made from."""


class TooMuchCode(Unreadable):
    """Which limit a document is past."""


@dataclass(frozen=True)
class Cell:
    """`place` is how feedback points to it: "cell 7", or a script's name.

    `outputs` are saved under it, and `attachments` are the pictures in its text, by name, in Base64
    and unchecked. `id` is nbgrader's, if it has survived.
    """

    is_code: bool
    text: str
    place: str
    tags: tuple[str, ...] = ()
    outputs: tuple[Output, ...] = field(default=(), compare=False, repr=False)
    id: str = ""
    attachments: tuple[tuple[str, str], ...] = ()

    @property
    def draws(self) -> bool:
        return any(output.is_a_figure for output in self.outputs)


@dataclass(frozen=True)
class Document:
    path: str
    is_notebook: bool
    cells: tuple[Cell, ...]
    python: str = ""  # the version that a notebook was saved with


def read_document(path: str, data: bytes) -> Document | None:
    """The document in a file, or None if the file is something else, such as data."""
    head = data[:2000].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    named_as_code = _CANDIDATE.search(path) and not path.lower().endswith(_COMPILED_OR_PRINTED)
    if head.startswith(b"%pdf"):
        raise Printed(f"{path} is a PDF, which cannot be run.")
    if head.startswith((b"<!doctype html", b"<html")):
        raise Printed(f"{path} is a web page. Use Jupyter's own download, not the browser's.")
    if not (named_as_code or (head.startswith(b"{") and b'"cell_type"' in data)):
        return None
    text = data.decode(json.detect_encoding(data), "replace")
    if not text.strip():
        if path.endswith("__init__.py"):
            return None
        raise Unreadable(f"{path} is empty.")
    if text.lstrip().startswith("{"):
        document = _notebook(path, text)
    elif "\0" in text or (".ipynb" in path.lower().rpartition("/")[2] and "def " not in text):
        raise Unreadable(f"{path} is neither a notebook nor a Python script.")
    else:
        document = Document(path, False, _script_cells(path, text))
    code = [cell.text for cell in document.cells if cell.is_code]
    if sum(map(len, code)) > MAX_CODE_CHARACTERS:
        raise TooMuchCode(
            f"{path} has more code than the limit of {MAX_CODE_CHARACTERS:,} characters."
        )
    if sum(text.count("\n") + 1 for text in code) > MAX_CODE_LINES:
        raise TooMuchCode(f"{path} has more code than the limit of {MAX_CODE_LINES:,} lines.")
    return document


def document_in(path: str, data: bytes) -> Document | None:
    """For showing a file, where it does not matter why it is none."""
    with suppress(Unreadable):
        return read_document(path, data)
    return None


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _notebook(path: str, text: str) -> Document:
    # nbformat would refuse or rewrite notebooks over ids and metadata that grading never reads.
    if text.count("[") + text.count("{") > MAX_JSON_CONTAINERS:
        raise TooMuchCode(f"{path} has more than the limit of {MAX_JSON_CONTAINERS:,} JSON parts.")
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise Unreadable(f"{path} is cut short or damaged: its JSON breaks{line}.") from error
    sheets = [notebook, *_objects(notebook.get("worksheets"))]  # format 3 has worksheets
    cells = [cell for sheet in sheets for cell in _objects(sheet.get("cells"))]
    if not cells:
        raise Unreadable(f"{path} is a notebook with no cells.")
    python = ""
    match notebook:
        case {"metadata": {"language_info": {"version": str(version)}}}:
            python = version if re.fullmatch(r"[\d.]{1,12}", version) else ""
    return Document(path, True, tuple(_cell(c, n) for n, c in enumerate(cells, 1)), python)


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _strings(value: Any) -> list[str]:
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
    ]


def is_our_feedback(text: str) -> bool:
    """Whether this is a cell that was added to a returned notebook."""
    return bool(_FEEDBACK.match(text)) and all(line[:1] == ">" for line in text.strip().split("\n"))


def _cell(cell: dict[str, Any], number: int) -> Cell:
    lines = _strings(cell.get("source", cell.get("input")))
    # Early notebooks store lines without their line ends.
    has_ends = any(line.endswith(("\n", "\r")) for line in lines[:-1])
    text = _unix_lines(("" if has_ends else "\n").join(lines))
    text = "" if is_our_feedback(text) else text
    metadata = cell.get("metadata")
    tags = _strings(metadata.get("tags")) if isinstance(metadata, dict) else []
    outputs = outputs_of(_objects(cell.get("outputs")))
    is_code = cell.get("cell_type", "code") == "code"
    id = ""
    match metadata:
        case {"nbgrader": {"grade_id": str(grade_id)}}:
            id = grade_id
    attachments = tuple(_attachments(cell))
    return Cell(is_code, text, f"cell {number}", tuple(tags), outputs, id, attachments)


def _attachments(cell: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for attached in _objects([cell.get("attachments")]):
        for name, forms in attached.items():
            if isinstance(forms, dict) and (picture := picture_in(forms)):
                yield f"attachment:{name}", picture.content


def _script_cells(path: str, text: str) -> tuple[Cell, ...]:
    """The whole script as one code cell, then each run of top-level comments as prose."""
    text, name = _unix_lines(text), path.rpartition("/")[2]
    cells = [Cell(True, text, name)]
    for section in re.split(r"(?m)^# ?%%.*\n", FEEDBACK_IN_A_SCRIPT.sub("", text)):
        for run in re.findall(r"(?m)^#.*\n?(?:(?:#.*)?\n|#.*)*", section):
            cells.append(Cell(False, re.sub(r"(?m)^# ?", "", run), name))
    return tuple(cells)

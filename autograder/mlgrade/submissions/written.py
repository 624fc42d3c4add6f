"""Finding written answers by their text, since cell metadata does not always survive."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from urllib.parse import unquote

from mlgrade.submissions.documents import Cell, Document
from mlgrade.submissions.outputs import Output, as_uris
from mlgrade.submissions.pictures import (
    MAX_PICTURES,
    as_uri,
    from_base64,
    safe_pictures,
    with_pictures_apart,
)

PLACEHOLDER = "_Replace this line with your answer._"
PLOT_HERE = "# Draw your plot in this cell, and save the notebook with the picture showing."
MAX_COPIES = 5
MAX_ATTACHMENTS = 10
MAX_CHARACTERS = 20_000
CUT_SHORT = "\n\n[Cut short here. The rest is in the upload.]"


@dataclass(frozen=True)
class Answer:
    """A page shows its text, then its `attachments`, and then its `pictures`.

    `named` are the pictures that its text names, as data URIs.
    """

    text: str
    named: dict[str, str]
    outputs: tuple[Output, ...]

    @classmethod
    def of(cls, text: str, cells: Sequence[Cell]) -> "Answer":
        text, inline = with_pictures_apart(text)
        attached = {name: from_base64(data) for cell in cells for name, data in cell.attachments}
        kept = [(name, uri) for name, uri in (inline | attached).items() if uri][:MAX_ATTACHMENTS]
        ending = CUT_SHORT if len(text) > MAX_CHARACTERS else ""
        outputs = tuple(output for cell in cells for output in cell.outputs)
        return cls(text[:MAX_CHARACTERS] + ending, dict(kept), outputs)

    @cached_property
    def _shown(self) -> list[str]:
        """Not made while an upload is read, where slow figures would count against its limit."""
        return list(as_uris(self.outputs))

    @cached_property
    def pictures(self) -> list[str]:
        """The PNG files that its outputs end with, in Base64."""
        last = takewhile(bool, map(_png_in, reversed(self._shown[-MAX_PICTURES:])))
        return [png for [png] in last][::-1]

    @property
    def attachments(self) -> dict[str, str]:
        """The named pictures, and then its other outputs in order, as data URIs."""
        others = self._shown[: len(self._shown) - len(self.pictures)]
        return self.named | {f"output {number}": uri for number, uri in enumerate(others, 1)}

    def attachments_with(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """With the pictures too that it names by their path in the upload."""
        by_path = {
            path: as_uri(files[path])
            for path in files
            if "." in path and path in unquote(self.text)
        }
        kept = [(path, uri) for path, uri in by_path.items() if uri][:MAX_ATTACHMENTS]
        return self.attachments | dict(kept)


def _png_in(uri: str) -> list[str]:
    return safe_pictures([uri.partition(",")[2]]) if uri.startswith("data:image/png") else []


def marker(id: str) -> str:
    """The line that starts an answer's cell."""
    return f"**Your answer ({id}):**"


def tag(id: str) -> str:
    return f"answer-{id}"


def find_answer(
    documents: Sequence[Document], id: str, prompt: str, handout: frozenset[str]
) -> Answer:
    """The last answer in the first document that has one. `handout` holds the handout's lines."""
    for document in documents:
        cells = document.cells
        starts = [n for n, cell in enumerate(cells) if _is_answer_cell(cell, id)]
        prompts = [
            n for n, cell in enumerate(cells) if prompt and cell.text.lstrip().startswith(prompt)
        ]
        for start in [*prompts[::-1][:MAX_COPIES], *starts[::-1][:MAX_COPIES]]:
            added = list(_added(cells[start:], id, handout))
            # Another code cell there is an experiment, unless the student wrote nothing else.
            asked = [text for cell, text in added if not cell.is_code or PLOT_HERE in cell.text]
            if answer := "\n\n".join(asked or [text for _, text in added]):
                return Answer.of(answer, [cell for cell, _ in added])
    return Answer.of("", [])


def _is_answer_cell(cell: Cell, id: str) -> bool:
    # A script is also one code cell, which holds every marker.
    text = cell.text[:200] if cell.is_code else cell.text
    return marker(id) in text or tag(id) in cell.tags


def _added(cells: Sequence[Cell], id: str, handout: frozenset[str]) -> Iterator[tuple[Cell, str]]:
    """What the student wrote from the first of `cells` up to the next part of the handout."""
    for position, cell in enumerate(cells):
        own = cell.text.replace(marker(id), "").replace(PLACEHOLDER, "").replace(PLOT_HERE, "")
        lines = own.strip().split("\n")
        if not (_is_answer_cell(cell, id) or cell.draws or cell.text.startswith(PLOT_HERE)):
            if not position:
                lines = [line for line in lines if line.strip() not in handout]
            elif lines[0].strip() in handout or (cell.is_code and lines[0].startswith("def ")):
                return
        if text := "\n".join(lines).strip():
            yield cell, text

"""Finding written answers by their text, since cell metadata does not always survive."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from mlgrade.submissions.documents import Cell, Document
from mlgrade.submissions.pictures import as_uri, from_base64, safe_pictures, with_pictures_apart

PLACEHOLDER = "_Replace this line with your answer._"
PLOT_HERE = "# Draw your plot in this cell, and save the notebook with the picture showing."
MAX_COPIES = 5
MAX_ATTACHMENTS = 10
MAX_CHARACTERS = 20_000
CUT_SHORT = "\n\n[Cut short here. The rest is in the upload.]"


class Answer(NamedTuple):
    """`pictures` are the PNG files saved under it, in Base64, and `attachments` its others."""

    text: str
    pictures: list[str]
    attachments: dict[str, str]

    @classmethod
    def of(cls, text: str, cells: Sequence[Cell]) -> "Answer":
        text, inline = with_pictures_apart(text)
        attached = {name: from_base64(data) for cell in cells for name, data in cell.attachments}
        pictures = [file for cell in cells for file in cell.pictures]
        # A plot too large to be kept as one is still shown.
        attached |= {
            f"output {n}": from_base64(f) for n, f in enumerate(pictures) if not safe_pictures([f])
        }
        kept = [(name, uri) for name, uri in (inline | attached).items() if uri][:MAX_ATTACHMENTS]
        ending = CUT_SHORT if len(text) > MAX_CHARACTERS else ""
        return cls(text[:MAX_CHARACTERS] + ending, safe_pictures(pictures), dict(kept))

    def with_pictures_from(self, files: Mapping[str, bytes]) -> "Answer":
        """Those that it names by their path in the upload."""
        named = {
            path: as_uri(files[path])
            for path in files
            if "." in path and path in unquote(self.text)
        }
        kept = [(path, uri) for path, uri in named.items() if uri][:MAX_ATTACHMENTS]
        return self._replace(attachments=self.attachments | dict(kept))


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
        if not (_is_answer_cell(cell, id) or cell.pictures or cell.text.startswith(PLOT_HERE)):
            if not position:
                lines = [line for line in lines if line.strip() not in handout]
            elif lines[0].strip() in handout or (cell.is_code and lines[0].startswith("def ")):
                return
        if text := "\n".join(lines).strip():
            yield cell, text

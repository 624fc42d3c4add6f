"""Finding written answers by their text, since cell metadata does not always survive."""

from collections.abc import Sequence

from mlgrade.read.documents import Cell, Document

PLACEHOLDER = "_Replace this line with your answer._"
MAX_ANSWER_CHARACTERS = 20_000


def marker(id: str) -> str:
    """The line that starts an answer's cell."""
    return f"**Your answer ({id}):**"


def tag(id: str) -> str:
    return f"answer-{id}"


def find_answer(
    documents: Sequence[Document], id: str, prompt: str, handout: frozenset[str]
) -> str:
    """The last answer in the first document that has one. `handout` holds the handout's lines."""
    for document in documents:
        cells = document.cells
        prose = [
            (n, cell)
            for n, cell in enumerate(cells)
            if not cell.is_code or f"({id})" in cell.text[:200]
        ]
        starts = [n for n, cell in prose if marker(id) in cell.text or tag(id) in cell.tags]
        prompts = [n for n, cell in prose if prompt and cell.text.strip().startswith(prompt)]
        for start in [*reversed(prompts), *reversed(starts)]:
            if answer := _answer_from(cells[start:], id, handout):
                return answer[:MAX_ANSWER_CHARACTERS]
    return ""


def _answer_from(cells: Sequence[Cell], id: str, handout: frozenset[str]) -> str:
    """What the student added from the first of `cells` up to the next part of the handout."""
    paragraphs = []
    for position, cell in enumerate(cells):
        is_answer_cell = marker(id) in cell.text or tag(id) in cell.tags
        first_line = cell.text.strip().partition("\n")[0].strip()
        if position and not is_answer_cell:
            if first_line in handout and first_line != PLACEHOLDER:
                break
            if cell.is_code:
                continue
        lines = cell.text.replace(marker(id), "").replace(PLACEHOLDER, "").split("\n")
        if not is_answer_cell and not position:
            lines = [line for line in lines if line.strip() not in handout]
        paragraphs.append("\n".join(lines).strip())
    return "\n\n".join(filter(None, paragraphs))

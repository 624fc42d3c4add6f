"""The sample class, as the files that its synthetic students would hand in."""

import importlib
from pathlib import Path

from mlgrade.file_io import write_tree
from mlgrade.handout.lesson import lesson
from mlgrade.handout.student import notebook
from mlgrade.importers.load import COURSE, Loaded
from mlgrade.submissions import written


def filled_notebook(loaded: Loaded, answers: dict[str, str]) -> bytes:
    """The student's notebook with these answers, by question id, typed into it."""
    cells = []
    for cell in lesson(loaded, "notebook"):
        if (answer := answers.get(cell.answers)) is not None:
            # A body that is indented replaces the stub's last line; anything else, the whole cell.
            start = cell.text.rpartition("\n")[0] + "\n" if answer.startswith(" ") else ""
            text = (
                start + answer if cell.is_code else cell.text.replace(written.PLACEHOLDER, answer)
            )
            cell = cell._replace(text=text)
        cells.append(cell)
    return notebook(cells)


def write_sample_class(loaded: Loaded, folder: Path) -> None:
    sample = importlib.import_module(f"{COURSE}.sample_class")
    write_tree(folder, sample.uploads(lambda answers: filled_notebook(loaded, answers)))

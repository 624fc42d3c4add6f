"""Reading and writing an instructor's own notebooks."""

import copy
import warnings
from pathlib import Path
from typing import Any

import nbformat

from mlgrade.errors import AuthoringError


def read_notebook(path: Path) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of missing ids, which it then makes up
            notebook = nbformat.reads(path.read_text("utf-8-sig"), 4, capture_validation_error={})
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise AuthoringError(f"{path.name} is damaged, or is not a notebook: {error}") from None
    kernel, about = (notebook.metadata.get(key, {}) for key in ("kernelspec", "language_info"))
    language = (
        kernel.get("language") or about.get("name") or ("R" if kernel.get("name") == "ir" else "")
    )
    if language and not language.lower().startswith("python"):
        raise AuthoringError(f"{path.name} is in {language}, and mlgrade grades only Python.")
    for cell in notebook.cells:
        cell.source = cell.source.replace("\r\n", "\n")
    return notebook


def as_bytes(notebook: Any, our_metadata: str = "") -> bytes:
    """The same for the same source, whatever ids nbformat has made up."""
    notebook = copy.deepcopy(notebook)
    notebook.nbformat_minor = 5
    for position, cell in enumerate(notebook.cells):
        cell.id = f"cell-{position}"
        cell.metadata.pop(our_metadata, None)
    return f"{nbformat.writes(notebook, capture_validation_error={})}\n".encode()


def points_to_lines(notebook: Any, question: str) -> bool:
    """Its metadata may hold {"mlgrade": {"point_to_line": false}}, or that by question."""
    match notebook.metadata.get("mlgrade", {}):
        case {"point_to_line": bool(setting)}:
            return setting
        case {"point_to_line": dict(by_question)}:
            return bool(by_question.get(question, True))
        case settings if not settings:
            return True
    raise AuthoringError('its "mlgrade" metadata can only be like {"point_to_line": false}.')

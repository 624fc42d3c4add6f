"""Reading predictions that were handed in as a file."""

import csv
import os
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import numpy as np

from .observing import Unanswered

_TRUTHS = {"true": "1", "false": "0"}


def variable_or_file(student: Any, name: str, file: str, count: int, is_numeric: bool) -> Any:
    """The variable if it is set. Otherwise the file's last column, without any header."""
    with suppress(Unanswered):
        return getattr(student, name)
    if not os.path.exists(file):
        raise Unanswered(f"`{name}` is not set, and there is no {file}.")
    with open(file, encoding="utf-8-sig", newline="") as opened:
        lines = [line for line in opened if line.strip()]
    separator = next((mark for mark in ";\t" if lines and mark in lines[0]), ",")
    rows = [row for row in csv.reader(lines, delimiter=separator) if any(row)]
    columns = [column for column in zip_longest(*rows, fillvalue="") if any(column)]
    cells = [cell.strip() for cell in columns[-1]] if columns else []
    # A header of numbers, as pandas writes for an unnamed column, shows only in the count.
    cells = cells[1:] if len(cells) == count + 1 else cells
    if not is_numeric:
        return cells
    try:
        return np.array([_TRUTHS.get(cell.lower(), cell) for cell in cells], float)
    except ValueError as error:
        raise ValueError(f"{file} should end each of {count} rows with a number: {error}") from None

"""CSV files as people and spreadsheets save them, and the ids and numbers in their cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_atomically

BOM = "\ufeff"
DELIMITERS = ",;\t|"
HEADER_SEARCH_ROWS = 50


class Text(NamedTuple):
    """A file's text, with its own line endings, and the encoding that it was read in."""

    text: str
    encoding: str


@dataclass(frozen=True)
class Row:
    """A row's cells exactly as saved, padded to the header's width."""

    line: int
    cells: tuple[str, ...]

    def __getitem__(self, column: int | None) -> str:
        """A cell without its padding; blank where the sheet has no such column."""
        return "" if column is None else self.cells[column].strip()


@dataclass(frozen=True)
class Sheet:
    """A table and the way it was saved. `titles` are the rows above the header."""

    path: Path
    text: str
    delimiter: str
    titles: tuple[Row, ...]
    header: Row
    rows: tuple[Row, ...]
    encoding: str

    @property
    def doubts(self) -> list[str]:
        """Excel's plain CSV does not say which alphabet it is in."""
        cells = ((row, cell) for row in self.rows for cell in row.cells if not cell.isascii())
        return [
            f"{self.path.name} does not say which alphabet it is in, so line {row.line} is read as "
            f"{cell[:60]!r}. If that is wrong, save the sheet as 'CSV UTF-8'."
            for row, cell in islice(cells, 0 if self.encoding.startswith("utf") else 1)
        ]

    def column(self, name: str) -> int | None:
        """Where the column is, whatever its letter case, spacing and punctuation."""
        found = [at for at, cell in enumerate(self.header.cells) if squash(cell) == squash(name)]
        if len(found) > 1:
            raise self.error(self.header, f"two columns are called {name!r}. Rename or delete one.")
        return found[0] if found else None

    def error(self, row: Row, problem: str) -> MlgradeError:
        return MlgradeError(f"{self.path}, line {row.line}: {problem}")

    def require_whole_ids(self, row: Row, *ids: str) -> None:
        for value in ids:
            if re.fullmatch(r"\d([.,]\d+)?E\+\d+", value):
                raise self.error(
                    row,
                    f"a spreadsheet has rounded an id to {value}. Download the roster "
                    "again, and use it without saving it from a spreadsheet.",
                )

    @property
    def newline(self) -> str:
        # The first line ending, unlike later ones, is seldom inside a quoted cell.
        found = re.search(r"\r*\n|\r", self.text)
        return found[0] if found else "\r\n"

    def format(self, rows: Iterable[Sequence[str]]) -> str:
        """`rows` in this sheet's delimiter and line ending."""
        return "".join(_line(row, self.delimiter) + self.newline for row in rows)

    def decimal_mark(self, columns: Iterable[int | None]) -> str:
        """The decimal mark that `columns` use, else the one that goes with the delimiter."""
        cells = (row[column] for column in columns for row in self.rows)
        marks = [found[1] for cell in cells if (found := re.fullmatch(r"\d+([.,])\d+", cell))]
        return max(".,", key=marks.count) if marks else "," if self.delimiter == ";" else "."


def read_text(path: Path) -> Text:
    from bs4 import UnicodeDammit  # slow to import, and Gradescope seldom needs it

    try:
        read = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    except OSError as error:
        raise MlgradeError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return Text(read.unicode_markup or "", read.original_encoding or "utf-8")


def save(path: Path, text: str) -> None:
    """Write a sheet in one step."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path.resolve(), text)
    except OSError as error:
        raise MlgradeError(
            f"Cannot write {path}: {error.strerror}. If a spreadsheet has it open, close it."
        ) from None


def read_sheet(path: Path, *needed: str | tuple[str, ...], advice: str) -> Sheet:
    """The table whose header has every `needed` column (a tuple means any one of them)."""
    return parse_sheet(path, read_text(path), *needed, advice=advice)


def parse_sheet(path: Path, read: Text, *needed: str | tuple[str, ...], advice: str) -> Sheet:
    text, encoding = read
    # Moodle puts whole online-text answers in cells.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter, header = _find_header(path, text, needed, advice)
    width = len(header.cells)
    titles, rows = [], []
    for row in _rows(path, text, delimiter, strict=True):
        if row.line < header.line and not row[0].lower().startswith("sep="):
            titles.append(row)
        elif row.line > header.line and row.cells != header.cells:
            if any(cell.strip() for cell in row.cells[width:]):
                raise MlgradeError(
                    f"{path}, line {row.line}: the row has more cells than the header, ending in "
                    f"{row.cells[-1]!r}. Put double quotes round any cell that holds {delimiter!r}."
                )
            rows.append(Row(row.line, (row.cells + ("",) * width)[:width]))
    return Sheet(path, text, delimiter, tuple(titles), header, tuple(rows), encoding)


def _find_header(
    path: Path, text: str, needed: Sequence[str | tuple[str, ...]], advice: str
) -> tuple[str, Row]:
    """The delimiter is whichever reveals the header: titles and decimal commas cannot mislead."""
    choices = [(names,) if isinstance(names, str) else names for names in needed]
    missing = choices
    for delimiter in DELIMITERS:
        for row in islice(_rows(path, text, delimiter, strict=False), HEADER_SEARCH_ROWS):
            present = set(map(squash, row.cells))
            lacks = [names for names in choices if present.isdisjoint(map(squash, names))]
            if not lacks:
                return delimiter, row
            missing = min(missing, lacks, key=len)
    listed = " and ".join(repr(names[0]) for names in missing)
    raise MlgradeError(f"{path} has no header row with {listed}. {advice} Save it as 'CSV UTF-8'.")


def _rows(path: Path, text: str, delimiter: str, *, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text.lstrip(BOM), newline="")
    reader = csv.reader(lines, delimiter=delimiter, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield Row(line, tuple(cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise MlgradeError(
            f"{path}, line {line}: this is not valid CSV ({error}). "
            "Look for a stray double quote, or save it again as 'CSV UTF-8'."
        ) from None


def to_csv(rows: Iterable[Sequence[str]]) -> str:
    """Standard CSV. Cells go in as they are, so pass users' text through `as_text` first."""
    return "".join(_line(row, ",") + "\r\n" for row in rows)


def _line(cells: Sequence[str], delimiter: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def as_text(cell: str) -> str:
    """`cell`, behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{cell}" if re.match(r"[\t\r\n]|\s*[-=+@－＝＋＠]", cell) else cell


def squash(text: str) -> str:
    """Only the letters and digits, for comparing headings and names."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def identity(cell: str) -> str:
    """An id without the letter case, spacing and apostrophe that a spreadsheet may change."""
    return " ".join(unicodedata.normalize("NFC", cell.casefold()).strip().lstrip("'").split())


def as_spreadsheet_number(key: str) -> str:
    """The `identity` of an id once a spreadsheet has taken it for a number: 007 becomes 7."""
    found = re.fullmatch(r"0*(\d+?)(?:[.,]0{1,2})?", identity(key))
    return found[1] if found else identity(key)


def parse_number(cell: str) -> float | None:
    """A mark with either decimal mark. Marks are too small to have thousands separators."""
    text = unicodedata.normalize("NFKC", identity(cell)).replace(",", ".").replace("−", "-")
    return float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]\d\d)?", text) else None


def format_number(number: float, decimal_mark: str = ".") -> str:
    return f"{number:.4f}".rstrip("0").rstrip(".").replace(".", decimal_mark)

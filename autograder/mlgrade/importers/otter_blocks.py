"""The blocks of an Otter master notebook, checked more strictly than Otter checks them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import yaml
from otter.assign import blocks, solutions
from otter.assign.utils import AssignNotebookFormatException, is_ignore_cell

from mlgrade.importers.imported import Leak
from mlgrade.importers.markers import in_cell, nearest, stray_marker

# Otter keeps a cell's metadata, so this says where each of its cells came from.
ORIGIN = "mlgrade_origin"
_BLOCKS = [f"{edge} {b.value.upper()}" for edge in ("BEGIN", "END") for b in blocks.BlockType]
_IN_CODE = [f"{edge} {what}" for edge in ("BEGIN", "END") for what in ("SOLUTION", "TESTS")]


class Origin(NamedTuple):
    """Where a cell stands in the master. One that Otter has added has the number 0."""

    number: int = 0
    question: str = ""
    block: str = ""


def origin_of(cell: Any) -> Origin:
    return Origin(*cell.metadata.get(ORIGIN, ()))


def with_origins(cells: Iterable[tuple[int, Any]]) -> list[Any]:
    """The numbered cells, each with its number, its question and its block in its metadata."""
    kept, names = [], set()
    open_blocks: list[tuple[str, int]] = []
    question = ""
    for number, cell in _unfenced(cells):
        edge, block = _boundary(cell, number)
        inner, since = open_blocks[-1] if open_blocks else ("", 0)
        if edge == "BEGIN" and inner not in (("",) if block == "QUESTION" else ("QUESTION",)):
            inside = f"inside the {inner} block of cell {since}, which is not closed"
            where = inside if inner else "outside a question"
            raise in_cell(number, f"`# BEGIN {block}` is {where}.")
        if edge == "END" and block != inner:
            unclosed = (
                f"the {inner} block of cell {since} is not closed" if inner else "none is open"
            )
            raise in_cell(number, f"`# END {block}` ends a block, but {unclosed}.")
        if (edge, block) == ("BEGIN", "QUESTION"):
            question = _name(cell, number)
            if question.lower() in names:
                raise in_cell(number, f"an earlier question is called {question} too.")
            names.add(question.lower())
        if edge:
            open_blocks = [*open_blocks, (block, number)] if edge == "BEGIN" else open_blocks[:-1]
        else:
            _check_contents(cell, number, inner)
        cell.metadata[ORIGIN] = [number, question if open_blocks else "", inner]
        kept.append(cell)
    if open_blocks:
        block, number = open_blocks[-1]
        raise in_cell(number, f"its {block} block is never closed. Add `# END {block}`.")
    return kept


def _unfenced(cells: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    for number, cell in cells:
        try:
            parts = blocks.extract_all_fenced_otter_cells([cell])
        except AssignNotebookFormatException:
            raise in_cell(number, "its ```otter block is never closed.") from None
        yield from ((number, part) for part in parts if not is_ignore_cell(part))


def _boundary(cell: Any, number: int) -> tuple[str, str]:
    for block in blocks.BlockType:
        for edge in ("BEGIN", "END"):
            if blocks.is_block_boundary_cell(cell, block, end=edge == "END"):
                return edge, block.value.upper()
    first = cell.source.strip().partition("\n")[0]
    is_alone = cell.cell_type == "raw" or not re.search(r"(?m)^(?!#|\w+:|\s*$)", cell.source)
    meant = nearest(first, [*_BLOCKS, "ASSIGNMENT CONFIG"])
    is_a_region = cell.cell_type == "code" and "# END" in cell.source.partition("\n")[2]
    is_shouted = cell.cell_type == "raw" or first.upper() == first
    is_near = meant and is_alone and is_shouted and not is_a_region
    if is_near and not blocks.is_assignment_config_cell(cell):
        advice = f"Write `# {meant}` at the top of a raw cell."
        raise in_cell(number, f"`{first}` is not a marker. {advice}")
    return "", ""


def _name(cell: Any, number: int) -> str:
    try:
        return str(blocks.get_cell_config(cell)["name"])
    except (KeyError, TypeError):
        raise in_cell(number, "the question has no `name`.") from None
    except yaml.YAMLError as error:
        raise in_cell(number, f"its settings are not YAML: {error}") from None


def _check_contents(cell: Any, number: int, block: str) -> None:
    lines = cell.source.split("\n")
    try:
        solutions.remove_ignored_lines(lines)
        if block == "SOLUTION" and cell.cell_type == "code":
            solutions.replace_solutions(lines, "python")
    except AssertionError as error:
        raise in_cell(number, f"it has a {str(error).partition(' in [')[0]}.") from None
    if block != "TESTS":
        return
    if cell.cell_type != "code":
        raise in_cell(number, "a TESTS block may hold only code cells. Is its end missing?")
    try:
        compile(cell.source, "", "exec")
    except SyntaxError as error:
        raise in_cell(
            number, f"line {error.lineno} of the test is not Python: {error.msg}."
        ) from None


def leaks_in(name: str, master: list[Any], released: list[Any]) -> Iterator[Leak]:
    """Tests that seem meant to be hidden, and markers that students would get."""
    tests = [cell for cell in master if origin_of(cell).block == "TESTS"]
    for cells, cause_in in ((tests, _not_hidden), (released, _marker_in)):
        for cell in cells:
            if cell.cell_type == "code" and (cause := cause_in(cell)):
                yield Leak(name, f"cell {origin_of(cell).number}", cause, cell.source)


def _not_hidden(cell: Any) -> str:
    for position, line in enumerate(cell.source.split("\n")[:12]):
        word = re.match(r"\s*#+\s*(\w+)\W*(?i:tests?)?\W*$|\s*(\w+):\s*(?i:true)", line)
        spelt = word and (word[1] or word[2])
        is_read = line.startswith("hidden:") or (not position and str(spelt).lower() == "hidden")
        if spelt and nearest(spelt, ["HIDDEN"]) and not is_read:
            return f"`{line.strip()}` would not hide the test. Make `# HIDDEN` its first line."
    return ""


def _marker_in(cell: Any) -> str:
    is_an_answer = origin_of(cell).block == "SOLUTION"
    for code, word in re.findall(r"(?m)^(.*\S)\s*#\s*(\w+)(?: NO PROMPT)?\s*$", cell.source):
        is_meant = (word.isupper() or is_an_answer) and not code.lstrip().startswith("#")
        if is_meant and nearest(word, ["SOLUTION"]):
            return (
                f"the line `{code.strip()[:60]}` would be handed out. Its `# {word}` is misspelt, "
                "or outside a SOLUTION block."
            )
    return stray_marker(cell.source, _IN_CODE, is_code=True)

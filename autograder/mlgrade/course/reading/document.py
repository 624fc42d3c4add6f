"""A YAML file as plain text values, each of which knows its line."""

from pathlib import Path
from typing import Any

import yaml

from mlgrade.errors import MlgradeError
from mlgrade.submissions.sheets import BOM, read_text

Place = tuple[str | int, ...]

MAX_VALUES = 100_000
_NOTHING = ("", "~", "null")


def text_of(path: Path) -> str:
    """Lines that are copied from a web page have no-break spaces, which YAML takes for letters."""
    return read_text(path).text.removeprefix(BOM).replace("\xa0", " ")


class Document:
    """Nothing is converted, since YAML would read the id 0123 as octal, and `no` as false."""

    def __init__(self, path: Path, problems: list[str]) -> None:
        self.path = path
        self._problems = problems
        self._lines: dict[Place, int] = {}
        try:
            root = yaml.compose(text_of(path), yaml.BaseLoader)
            self.data = self._plain(root, ()) if root else {}
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            has_a_tab = "\\t" in str(error.problem)
            advice = "Use spaces, not tabs." if has_a_tab else "Check its indent, and its quotes."
            where = f"{path}, line {mark.line + 1}" if mark else path
            raise MlgradeError(f"{where}: this is not YAML: {error.problem}. {advice}") from None
        except (yaml.YAMLError, RecursionError) as error:
            raise MlgradeError(f"{path} is not YAML: {error}") from None

    def where(self, *place: str | int) -> str:
        """That value's line, or else the line of what should hold it."""
        while place and place not in self._lines:
            place = place[:-1]
        return f"{self.path}, line {self._lines[place]}" if place else str(self.path)

    def _plain(self, node: yaml.Node, place: Place) -> Any:
        if len(self._lines) > MAX_VALUES:
            raise MlgradeError(f"{self.path} holds more than {MAX_VALUES:,} values.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            for at, item in enumerate(node.value):
                self._lines[(*place, at)] = item.start_mark.line + 1
            return [self._plain(item, (*place, at)) for at, item in enumerate(node.value)]
        return None if node.value in _NOTHING else node.value.strip()

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            name, line = str(key.value).strip(), key.start_mark.line + 1
            if name == "<<" and isinstance(value, yaml.MappingNode):
                merged = self._mapping(value, place) | merged
            elif name in own:
                first = self._lines[(*place, name)]
                self._problems.append(
                    f"{self.path}, line {line}: {name!r} is also on line {first}. Keep one."
                )
            else:
                self._lines[(*place, name)] = line
                own[name] = self._plain(value, (*place, name))
        return merged | own

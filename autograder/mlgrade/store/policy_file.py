"""A lateness policy as an instructor writes it, in YAML. Each error names its line."""

from datetime import datetime
from pathlib import Path

import yaml

from mlgrade.errors import MlgradeError
from mlgrade.store.lateness import LatePolicy
from mlgrade.submissions.dates import parse_deadline, parse_extension
from mlgrade.submissions.sheets import parse_number, read_text

SETTINGS = ("due", "percent_per_day", "grace_minutes", "extensions")
EXAMPLE_TIME = "2025-03-14 23:59 Europe/London"


def read_policy(path: Path) -> LatePolicy:
    try:
        # Nodes keep their lines and their text, where loading would read the id 0123 as octal.
        root = yaml.compose(read_text(path).text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise MlgradeError(f"{path} is not valid YAML: {error}") from None
    settings = _mapping(path, root)
    for name, node in settings.items():
        if name not in SETTINGS:
            raise _error(path, node, f"{name!r} is not a setting. Use {', '.join(SETTINGS)}.")
    for name, example in (("due", EXAMPLE_TIME), ("percent_per_day", "10")):
        if name not in settings:
            raise MlgradeError(f"{path} has no {name!r}. Add a line such as '{name}: {example}'.")
    due = _time(path, settings["due"], None)
    extensions = _mapping(path, settings.get("extensions"))
    return LatePolicy(
        due,
        _amount(path, settings["percent_per_day"], 100),
        _amount(path, settings["grace_minutes"], 100_000) if "grace_minutes" in settings else 0,
        {who: _time(path, node, due) for who, node in extensions.items()},
    )


def _error(path: Path, node: yaml.Node, problem: str) -> MlgradeError:
    return MlgradeError(f"{path}, line {node.start_mark.line + 1}: {problem}")


def _scalar(path: Path, node: yaml.Node) -> str:
    if not isinstance(node.value, str):
        raise _error(path, node, "write a single value here, not a list or further names.")
    return node.value


def _mapping(path: Path, node: yaml.Node | None) -> dict[str, yaml.Node]:
    if node is None or not node.value:
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise _error(path, node, "write lines of the form 'name: value' here.")
    entries = {}
    for key, value in node.value:
        if _scalar(path, key) in entries:
            raise _error(path, key, f"{key.value!r} is given twice. Keep one.")
        entries[key.value] = value
    return entries


def _amount(path: Path, node: yaml.Node, most: float) -> float:
    amount = parse_number(_scalar(path, node).removesuffix("%"))
    if amount is None or not 0 <= amount <= most:
        raise _error(path, node, f"{node.value!r} must be a number from 0 to {most}.")
    return amount


def _time(path: Path, node: yaml.Node, extends: datetime | None) -> datetime:
    """The due time, or an extension of it: a later time, or so many days or hours."""
    text = _scalar(path, node)
    try:
        return parse_extension(text, extends) if extends else parse_deadline(text, None)
    except ValueError as error:
        advice = f"Write it like {EXAMPLE_TIME}" + (", or like '2 days'." if extends else ".")
        raise _error(path, node, f"cannot use {text!r}: {error}. {advice}") from None

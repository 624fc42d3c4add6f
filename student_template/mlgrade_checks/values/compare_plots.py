"""Whether one drawing shows all that another does. Style, order and extra marks do not count."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .compare import differences
from .show import brief

if TYPE_CHECKING:
    from ..panels import Panel, Series

RTOL = 1e-5
NOTHING = "Nothing was drawn. Draw with Matplotlib or pandas, inside the function."
_APART = "You drew on more pairs of axes than were asked for. Each `plt.show()` starts a new one."
_MIX_UPS: dict[str, Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]] = {
    "has x and y swapped": lambda x, y: (y, x),
    "is drawn against 0, 1, 2, …, not against its x values": lambda x, y: (np.arange(len(x)), y),
    "is drawn against the logarithm of x. Draw x itself, and set the axis's scale": (
        lambda x, y: (np.log10(x), y)
    ),
}


def draws_something(result: Any, expected: Any) -> str | None:
    return None if isinstance(result, list) and result else NOTHING


def same_drawing(result: Any, expected: list[Panel], /, *args: Any, **kwargs: Any) -> str | None:
    """Each expected panel must be among those drawn."""
    try:
        if not result:
            return NOTHING
        unused = list(result)
        for number, wanted in enumerate(expected, 1):
            found = [list(_faults(panel, wanted)) for panel in unused]
            if faults := min(found, key=_gravity, default=["It needs axes of its own."]):
                where = f"In panel {number} of {len(expected)}: " if len(expected) > 1 else ""
                apart = [_APART] if len(result) > len(expected) else []
                return where + " ".join([*faults[:4], *apart])
            del unused[found.index([])]
    except (TypeError, ValueError, LookupError, AttributeError):
        return "What was drawn could not be read."
    return None


def _gravity(faults: list[str]) -> tuple[int, int]:
    return sum("not drawn" in fault for fault in faults), len(faults)


def _faults(panel: Panel, wanted: Panel) -> Iterator[str]:
    candidates = _candidates(panel["series"])
    for number, series in enumerate(wanted["series"], 1):
        name = f"the series {series['legend']!r}" if series["legend"] else f"series {number}"
        yield from _series_faults(name, series, candidates)
    for image in wanted["images"]:
        if not any(_close(drawn, image) for drawn in panel["images"]):
            yield f"The image of shape {image.shape}, {brief(image, 4)}, is not drawn."
    for axis, scale, right, label, needs_label in (
        ("x", panel["xscale"], wanted["xscale"], panel["xlabel"], wanted["xlabel"]),
        ("y", panel["yscale"], wanted["yscale"], panel["ylabel"], wanted["ylabel"]),
    ):
        if right != "linear" and scale not in (right, f"sym{right}"):
            yield f"The {axis} axis's scale should be {right!r}, not {brief(scale)}."
        if needs_label and not label:
            yield f"The {axis} axis has no label."
    if wanted["title"] and not panel["title"]:
        yield "There is no title."


def _candidates(drawn: list[Series]) -> list[Series]:
    """Each series, and those that were drawn piece by piece, put together."""
    groups = defaultdict(list)
    for series in drawn:
        for colour in (series["colour"], None):
            groups[series["kind"], colour].append(series)
    joined: list[Series] = [
        {
            **group[0],
            "points": np.concatenate([series["points"] for series in group]),
            "bases": [base for series in group for base in series["bases"]],
            "names": [name for series in group for name in series["names"]],
            "legend": ", ".join(dict.fromkeys(series["legend"] for series in group)),
        }
        for group in groups.values()
        if len(group) > 1
    ]
    return [*drawn, *joined]


def _series_faults(name: str, wanted: Series, drawn: list[Series]) -> Iterator[str]:
    subject = name[0].upper() + name[1:]
    if found := [series for series in drawn if _shows(series, wanted)]:
        word = wanted["legend"]
        if not any(word.casefold() in series["legend"].casefold() for series in found):
            called = found[0]["legend"]
            yield (
                f"The legend's entry for {name} is {brief(called)}, but should contain {word!r}."
                if called
                else f"{subject} has no entry in a legend."
            )
        return
    x, y = wanted["points"].T
    if wanted["kind"] != "bars" and not wanted["names"]:
        for mix_up, change in _MIX_UPS.items():
            mixed_up = np.column_stack(change(x, y))
            if any(_same_points(series["points"], mixed_up) for series in drawn):
                yield f"{subject} {mix_up}."
                return
    what = "bars at" if wanted["kind"] == "bars" else "x ="
    yield f"{subject} is not drawn: {what} {brief(wanted['names'] or x, 4)}, y = {brief(y, 4)}."


def _shows(series: Series, wanted: Series) -> bool:
    is_bars = wanted["kind"] == "bars"
    if (series["kind"] == "bars") != is_bars:
        return False
    is_by_name = series["names"] and wanted["names"]
    if not is_by_name and _same_points(_rows(series), _rows(wanted)):
        return True
    if not (is_by_name or is_bars):
        return False
    (names, values), (right_names, right_values) = _by_name(series), _by_name(wanted)
    return names == right_names and _close(values, right_values)


def _rows(series: Series) -> np.ndarray:
    return np.column_stack([series["points"], series["bases"][: len(series["points"])]])


def _by_name(series: Series) -> tuple[list[str], np.ndarray]:
    """pandas puts bars at 0, 1, 2 and names them, where Matplotlib puts them at x."""
    names = series["names"] or [f"{x:g}" for x in series["points"][:, 0]]
    rows = sorted(
        zip((n.removesuffix(".0") for n in names), _rows(series)[:, 1:].tolist(), strict=True)
    )
    return [name for name, _ in rows], np.array([values for _, values in rows])


def _same_points(points: np.ndarray, wanted: np.ndarray) -> bool:
    """As sets, since a line may be drawn from either end, or in pieces that share their ends."""

    def in_order(rows: np.ndarray) -> np.ndarray:
        _, firsts = np.unique(rows.astype(np.float32), axis=0, return_index=True)
        return rows[firsts]

    return _close(points, wanted) or _close(in_order(points), in_order(wanted))


def _close(values: np.ndarray, wanted: np.ndarray) -> bool:
    """Against each value's size, and against their spread too, which for dates is far less."""
    if values.shape != wanted.shape:
        return False
    known = np.nan_to_num(wanted)
    noise, spread = 1e-12 * np.abs(known).max(axis=0), RTOL * np.ptp(known, axis=0)
    allowances = ((RTOL, noise), (RTOL / 50, noise + spread))
    return not any(differences(values, wanted, *allowed).any() for allowed in allowances)

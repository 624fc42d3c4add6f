"""Whether one drawing shows all that another does. Style, order and extra marks do not count."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .compare import differences
from .show import brief

if TYPE_CHECKING:
    from .panels import Panel, Series

RTOL = 1e-5
NOTHING = "Nothing was drawn. Draw with Matplotlib or pandas, inside the function."
_APART = "You drew on more pairs of axes than were asked for. Each `plt.show()` starts a new one."
_MIX_UPS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "has x and y swapped": lambda points: points[:, ::-1],
    "is drawn against 0, 1, 2, …, not against its x values": lambda points: np.c_[
        np.arange(len(points)), points[:, 1]
    ],
    "is drawn against the logarithm of x. Draw x itself, and set the axis's scale": lambda p: np.c_[
        np.log10(p[:, 0]), p[:, 1]
    ],
}


def draws_something(result: Any, expected: Any) -> str | None:
    return None if isinstance(result, list) and result else NOTHING


def same_drawing(result: Any, expected: list[Panel], /, *args: Any, **kwargs: Any) -> str | None:
    """Each expected panel must be among those drawn."""
    try:
        if not result:
            return NOTHING
        for number, wanted in enumerate(expected, 1):
            if faults := min((list(_faults(panel, wanted)) for panel in result), key=_gravity):
                where = f"In panel {number} of {len(expected)}: " if len(expected) > 1 else ""
                apart = [_APART] if len(result) > len(expected) else []
                return where + " ".join([*faults[:4], *apart])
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
    for mix_up, change in _MIX_UPS.items() if wanted["kind"] != "bars" else ():
        if any(_same_points(series["points"], change(wanted["points"])) for series in drawn):
            yield f"{subject} {mix_up}."
            return
    x, y = wanted["points"].T
    what = "bars at" if wanted["kind"] == "bars" else "x ="
    yield f"{subject} is not drawn: {what} {brief(wanted['names'] or x, 4)}, y = {brief(y, 4)}."


def _shows(series: Series, wanted: Series) -> bool:
    if (series["kind"] == "bars") != (wanted["kind"] == "bars"):
        return False
    if _same_points(series["points"], wanted["points"]):
        return not (series["names"] and wanted["names"]) or _bars(series)[0] == _bars(wanted)[0]
    if wanted["kind"] != "bars":
        return False
    (names, lengths), (right_names, right_lengths) = _bars(series), _bars(wanted)
    return names == right_names and _close(lengths, right_lengths)


def _bars(series: Series) -> tuple[list[str], np.ndarray]:
    """In order. pandas puts bars at 0, 1, 2 and names them, where Matplotlib puts them at x."""
    centres, lengths = series["points"].T
    names = series["names"] or [f"{centre:g}" for centre in centres]
    order = np.argsort(centres)
    return [names[position].removesuffix(".0") for position in order], lengths[order]


def _same_points(points: np.ndarray, wanted: np.ndarray) -> bool:
    """As sets, since a line may be drawn from either end, or in pieces that share their ends."""

    def in_order(rows: np.ndarray) -> np.ndarray:
        _, firsts = np.unique(rows.astype(np.float32), axis=0, return_index=True)
        return rows[firsts]

    return _close(points, wanted) or _close(in_order(points), in_order(wanted))


def _close(values: np.ndarray, wanted: np.ndarray) -> bool:
    noise = 1e-12 * np.nanmax(np.abs(wanted), axis=0, initial=0)
    return values.shape == wanted.shape and not differences(values, wanted, RTOL, noise).any()

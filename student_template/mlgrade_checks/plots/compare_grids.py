"""Whether an image, a heat map or a set of contours is among those drawn."""

import numpy as np

from ..values.show import brief
from .geometry import agrees, close, follows
from .panels import MAX_CLASSES, Grid, Panel

# Where the points are free: the error allowed, as a part of the range of values, and the share of
# points that may pass it, as those beside a boundary between classes do.
_ERROR, _STRAYS = 0.02, 0.04


def grid_fault(wanted: Grid, panel: Panel, free_points: bool) -> str:
    """What is wrong, or "" if `panel` shows `wanted`."""
    drawn = [one for one in panel["grids"] if one["kind"] == wanted["kind"]]
    if wanted["kind"] == "contours":
        return _contours_fault(wanted, drawn, panel, free_points)
    faults = [_image_fault(one, wanted, free_points) for one in drawn]
    shape = " by ".join(map(str, wanted["values"].shape[:2]))
    if not faults:
        return f"The {shape} image or heat map is not drawn."
    return "" if "" in faults else f"The {shape} image or heat map {faults[0]}."


def _image_fault(drawn: Grid, wanted: Grid, free_points: bool) -> str:
    values, right = _in_named_order(drawn, wanted), wanted["values"]
    if _same_values(values, right):
        return _placing_fault(drawn, wanted)
    if free_points and not _is_by_index(wanted) and _same_surface(drawn, wanted):
        return ""
    for slip, mended in (
        ("has its rows and columns swapped", values.swapaxes(0, 1)),
        ("is upside down", values[::-1]),
    ):
        if _same_values(mended, right):
            return slip
    if values.shape[:2] != right.shape[:2]:
        return f"is not drawn: yours is {len(values)} by {values.shape[1]}"
    if values.ndim == 3 or right.ndim == 3:
        return "is not drawn: yours shows another picture"
    row, column = np.argwhere(~agrees(values, right))[0]
    return (
        f"has {brief(values[row, column], 6)} in row {row}, column {column}, "
        f"but should have {brief(right[row, column], 6)}"
    )


def _in_named_order(drawn: Grid, wanted: Grid) -> np.ndarray:
    values = drawn["values"]
    sides = ((drawn["ynames"], wanted["ynames"]), (drawn["xnames"], wanted["xnames"]))
    for axis, (names, right) in enumerate(sides):
        if names and sorted(names) == sorted(set(right)):
            values = values.take([names.index(name) for name in right], axis)
    return values


def _same_values(values: np.ndarray, wanted: np.ndarray) -> bool:
    if values.ndim == wanted.ndim == 2 or values.shape[:2] != wanted.shape[:2]:
        return close(values, wanted)
    return bool(np.allclose(_colours(values), _colours(wanted), 0, 1.5 / 255, equal_nan=True))


def _colours(values: np.ndarray) -> np.ndarray:
    """A library may keep a grey picture as colours, from black to white."""
    if values.ndim == 3:
        return values
    low, high = np.nanmin(values), np.nanmax(values)
    return np.asarray(((values - low) / (high - low or 1))[..., None])


def _is_by_index(grid: Grid) -> bool:
    return all(
        at[0] in (0, 0.5) and close(at - at[0], np.arange(len(at), dtype=float))
        for at in (grid["x"], grid["y"])
    )


def _placing_fault(drawn: Grid, wanted: Grid) -> str:
    for side, names, right in (
        ("rows", drawn["ynames"], wanted["ynames"]),
        ("columns", drawn["xnames"], wanted["xnames"]),
    ):
        if not names and any(name.strip("0123456789.-") for name in right):
            return f"should have its {side} named {brief(right)}"
    if _is_by_index(wanted) or _covers_the_same(drawn, wanted):
        return ""
    return f"is in the wrong place: it should have {_ranges(wanted)}"


def _covers_the_same(drawn: Grid, wanted: Grid) -> bool:
    """To within a cell, since a range may be given to the cells' centres or to their edges."""
    return all(
        (abs(at[[0, -1]] - right[[0, -1]]) <= 0.75 * np.ptp(right) / max(len(right) - 1, 1)).all()
        for at, right in ((drawn["x"], wanted["x"]), (drawn["y"], wanted["y"]))
    )


def _ranges(grid: Grid) -> str:
    x, y = grid["x"], grid["y"]
    return f"x from {x[0]:.4g} to {x[-1]:.4g} and y from {y[0]:.4g} to {y[-1]:.4g}"


def _same_surface(drawn: Grid, wanted: Grid) -> bool:
    """Whether it has the same values over the wanted ranges, on a grid of its own."""
    right = wanted["values"]
    if right.ndim != 2 or drawn["values"].ndim != 2:
        return False
    kept = []
    for own, at in ((drawn["x"], wanted["x"]), (drawn["y"], wanted["y"])):
        margin = 0.05 * np.ptp(at)
        kept.append(np.flatnonzero((at[0] <= own) & (own <= at[-1])))
        if len(kept[-1]) < min(8, len(at)) or own[0] > at[0] + margin or own[-1] < at[-1] - margin:
            return False
    across, down = (indices[:: 1 + len(indices) // 300] for indices in kept)
    rows = np.array([np.interp(drawn["x"][across], wanted["x"], row) for row in right])
    between = np.array([np.interp(drawn["y"][down], wanted["y"], column) for column in rows.T]).T
    room = _ERROR * (np.nanmax(right) - np.nanmin(right))
    is_near = np.isclose(drawn["values"][down][:, across], between, 0, room, equal_nan=True)
    return bool(1 - is_near.mean() <= (_STRAYS if _has_classes(right) else _STRAYS / 10))


def _has_classes(values: np.ndarray) -> bool:
    return len(np.unique(values)) <= min(MAX_CLASSES, values.size / 10)


def _contours_fault(wanted: Grid, drawn: list[Grid], panel: Panel, free_points: bool) -> str:
    def has_the_surface(one: Grid) -> bool:
        is_exact = close(one["values"], wanted["values"]) and _covers_the_same(one, wanted)
        return is_exact or (free_points and _same_surface(one, wanted))

    alike, levels = list(filter(has_the_surface, drawn)), wanted["levels"]
    has_fill = any(not len(one["levels"]) for one in alike)
    if not len(levels):
        if has_fill or (alike and _has_classes(wanted["values"])):
            return ""
        if alike:
            return "The contours have too few levels to show the whole surface."
        differ = ", or are of other values" * bool(drawn)
        return f"The contours, over {_ranges(wanted)}, are not drawn{differ}."
    # A boundary is the same line, whichever function it was found from.
    lines = [_lines(one, level) for one in drawn for level in one["levels"]]
    lines += [[one["points"]] for one in panel["series"] if one["kind"] == "line"][:50]
    cell = 1 / min(wanted["values"].shape) if _has_classes(wanted["values"]) else 0
    for level in levels:
        right = _lines(wanted, level)
        if right and not any(follows(paths, right, cell) for paths in lines if paths):
            return f"The contour line at level {brief(level, 4)} is not drawn."
    return ""


def _lines(grid: Grid, level: float) -> list[np.ndarray]:
    from contourpy import contour_generator

    if grid["values"].ndim != 2 or min(grid["values"].shape) < 2:
        return []
    values = np.ma.masked_invalid(grid["values"])
    return list(map(np.asarray, contour_generator(grid["x"], grid["y"], values).lines(level)))

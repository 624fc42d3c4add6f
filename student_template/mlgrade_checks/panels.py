"""A Matplotlib figure as plain data: what is on each pair of axes, however it got there."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np
from matplotlib import category, colors, dates, ticker
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch

MAX_COLOUR_GROUPS = 10


class Series(TypedDict):
    """`kind` is "line", "points" or "bars", and `points` has a row (x, y) for each.

    Bars have their centres and lengths there. `bases` are where bars start, and `names` are the
    ticks' labels, where x is a name. `legend` is the text of its entries in a legend.
    """

    kind: str
    points: np.ndarray
    bases: list[float]
    names: list[str]
    colour: str
    legend: str


class Panel(TypedDict):
    """One pair of axes, with any twins."""

    series: list[Series]
    images: list[np.ndarray]
    xscale: str
    yscale: str
    xlabel: str
    ylabel: str
    title: str


def panels_of(figure: Any) -> list[Panel]:
    twins = defaultdict(list)
    for axes in figure.axes:
        if axes.get_label() != "<colorbar>" and axes.get_visible():
            twins[tuple(axes.get_position(original=True).bounds)].append(axes)
    panels = (_panel(figure, group) for group in twins.values())
    return [panel for panel in panels if panel["series"] or panel["images"]]


def _panel(figure: Any, twins: list[Any]) -> Panel:
    def text(*found: str) -> str:
        return next(filter(None, map(str.strip, found)), "")

    legends = [*figure.legends, *(one for axes in twins for one in axes.findobj(_is_legend))]
    entries = [
        (handle, label.get_text())
        for legend in legends
        if legend.get_visible()
        for handle, label in zip(legend.legend_handles, legend.get_texts(), strict=False)
    ]
    titles = [axes.get_title(side) for axes in twins for side in ("center", "left", "right")]
    return Panel(
        series=[one for axes in twins for one in _series(axes, entries) if len(one["points"])],
        images=[image for axes in twins for image in _images(axes)],
        xscale=twins[0].get_xscale(),
        yscale=twins[0].get_yscale(),
        xlabel=text(*(axes.get_xlabel() for axes in twins), figure.get_supxlabel()),
        ylabel=text(*(axes.get_ylabel() for axes in twins), figure.get_supylabel()),
        title=text(*titles, figure.get_suptitle()),
    )


def _is_legend(artist: Any) -> bool:
    return hasattr(artist, "legend_handles")


def _series(axes: Any, entries: list[tuple[Any, str]]) -> Iterator[Series]:
    def series(kind: str, points: Any, artist: Any, colour: str = "", label: str = "") -> Series:
        rows = _floats(points).reshape(-1, 2)
        colour = colour or _colour(artist)
        legend = _legend(artist, label or artist.get_label(), colour, entries, taken)
        kept = rows[np.isfinite(rows).all(axis=1)]
        is_named = isinstance(axes.xaxis.get_major_locator(), category.StrCategoryLocator)
        names = _names(axes.xaxis, kept[:, 0]) if is_named else []
        bases = [0.0] * len(kept)
        return Series(
            kind=kind, points=kept, bases=bases, names=names, colour=colour, legend=legend
        )

    drawn = [*(line for line in axes.lines if len(line.get_xdata())), *axes.collections]
    taken = {(_colour(artist), artist.get_label()) for artist in drawn}

    with_bars = [one for one in axes.containers if isinstance(one, ErrorbarContainer)]
    labels = {one.lines[0]: str(one.get_label()) for one in with_bars}
    caps = {cap for one in with_bars for cap in one.lines[1]}
    for line in axes.lines:
        # A guide such as `axhline` is not in the data's coordinates.
        if line.get_visible() and line.get_transform() == axes.transData and line not in caps:
            kind = "points" if line.get_linestyle() == "None" else "line"
            yield series(kind, _line_points(line), line, label=labels.get(line, ""))
    for scatter in (one for one in axes.collections if isinstance(one, PathCollection)):
        for colour, points in _by_colour(scatter):
            yield series("points", points, scatter, colour)
    for bars in (one for one in axes.containers if isinstance(one, BarContainer) and one.patches):
        is_upright = bars.orientation != "horizontal"
        centres = [bar.get_center()[0 if is_upright else 1] for bar in bars]
        lengths = [bar.get_height() if is_upright else bar.get_width() for bar in bars]
        found = series("bars", np.c_[centres, lengths], bars[0], label=bars.get_label() or "")
        found["names"] = _names(axes.xaxis if is_upright else axes.yaxis, found["points"][:, 0])
        found["bases"] = [float(bar.get_xy()[1 if is_upright else 0]) for bar in bars]
        yield found
    for steps in (one for one in axes.patches if isinstance(one, StepPatch)):
        heights, edges, _ = steps.get_data()
        yield series("bars", np.c_[(edges[1:] + edges[:-1]) / 2, heights], steps)


def _floats(values: Any) -> np.ndarray:
    return np.asarray(np.ma.filled(np.ma.asarray(values, float), np.nan))


def _line_points(line: Any) -> Any:
    points = line.get_xydata()
    # pandas draws regular dates as numbered periods, and leaves their length on the axes.
    if frequency := getattr(line.axes, "freq", None):
        import pandas as pd

        periods = pd.PeriodIndex.from_ordinals(points[:, 0].astype(int), freq=frequency)
        return np.c_[dates.date2num(periods.to_timestamp()), points[:, 1]]
    return points


def _by_colour(scatter: Any) -> list[tuple[str, Any]]:
    """One scatter that colours its classes is the same as a scatter for each class."""
    scatter.update_scalarmappable()
    points, each = (
        scatter.get_offsets(),
        np.array(list(map(colors.to_hex, scatter.get_facecolor()))),
    )
    if len(each) != len(points) or len(set(each)) > MAX_COLOUR_GROUPS:
        return [("", points)]
    return [(colour, points[each == colour]) for colour in dict.fromkeys(each.tolist())]


def _names(axis: Any, centres: np.ndarray) -> list[str]:
    """The nearest tick's label for each bar, where the ticks are names."""
    if not isinstance(axis.get_major_locator(), category.StrCategoryLocator | ticker.FixedLocator):
        return []
    ticks, labels = axis.get_majorticklocs(), [one.get_text() for one in axis.get_ticklabels()]
    return [labels[np.abs(ticks - centre).argmin()] for centre in centres] if labels else []


def _images(axes: Any) -> Iterator[np.ndarray]:
    meshes = [one for one in axes.collections if isinstance(one, QuadMesh)]
    yield from (_floats(image.get_array()) for image in (*axes.images, *meshes))


def _colour(artist: Any) -> str:
    if isinstance(artist, Line2D):
        return colors.to_hex(artist.get_color())
    ways: Any = (getattr(artist, way, list)() for way in ("get_facecolor", "get_edgecolor"))
    visible = [rgba for found in ways for rgba in np.reshape(found, (-1, 4)) if rgba[3]]
    return colors.to_hex(visible[0]) if visible else ""


def _legend(
    artist: Any,
    label: str,
    colour: str,
    entries: list[tuple[Any, str]],
    taken: set[tuple[str, str]],
) -> str:
    """The entries that a reader would take for this artist's. `legend([...])` sets no label.

    An entry is `taken` by an artist that has both its colour and its text.
    """

    def style(one: Any) -> Any:
        return (one.get_linestyle(), one.get_marker()) if isinstance(one, Line2D) else None

    def has_its_colour(handle: Any) -> bool:
        return _colour(handle) == colour

    entries = [e for e in entries if e[1] == label or (_colour(e[0]), e[1]) not in taken]
    tests = (
        lambda handle, text: has_its_colour(handle) and text == label,
        lambda handle, text: has_its_colour(handle) and style(handle) == style(artist),
        lambda handle, text: has_its_colour(handle),
        lambda handle, text: text == label,
    )
    matches = ([text for handle, text in entries if test(handle, text)] for test in tests)
    return ", ".join(next(filter(None, matches), []))

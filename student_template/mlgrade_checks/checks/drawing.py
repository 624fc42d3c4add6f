"""Catching the figures that an answer draws, whether it shows, saves, clears or closes them."""

import io
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from ..panels import Panel, panels_of
from .bans import redirect

PICTURE_PIXELS = 720


def drawn_by(draw: Callable[[], Any]) -> list[Panel]:
    """What is on each pair of axes that `draw` draws on."""
    return [panel for panels in _looking_at_each(draw, panels_of) for panel in panels]


def picture_of(draw: Callable[[], Any]) -> list[bytes]:
    """Each figure that has something on it, as a PNG."""

    def picture(figure: Figure) -> bytes:
        file = io.BytesIO()
        if panels_of(figure):
            figure.savefig(file, format="png", dpi=PICTURE_PIXELS / max(figure.get_size_inches()))
        return file.getvalue()

    return list(filter(None, _looking_at_each(draw, picture)))


def _looking_at_each(draw: Callable[[], Any], look: Callable[[Figure], Any]) -> list[Any]:
    """As in a notebook, `plt.show` ends the open figures. Those from before are left alone."""
    made: list[Figure] = []
    seen: list[Any] = []
    clear = Figure.clear

    def clearing(figure: Figure, *args: Any, **kwargs: Any) -> None:
        """A new figure clears itself too, which is how it becomes known."""
        if figure in made:
            seen.append(look(figure))
        else:
            made.append(figure)
        clear(figure, *args, **kwargs)

    def show(*args: Any, **kwargs: Any) -> None:
        close_all()
        plt.figure()

    def close_all() -> None:
        for figure in made:
            plt.close(figure)

    with ExitStack() as undo:
        undo.callback(close_all)
        undo.callback(setattr, Figure, "clear", clear)
        setattr(Figure, "clear", clearing)  # noqa: B010
        plt.figure()
        redirect(plt.show, show, undo)  # type: ignore[arg-type]
        draw()
        return [*seen, *map(look, list(made))]

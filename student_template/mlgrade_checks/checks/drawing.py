"""Catching the figures that an answer draws, whether it shows, saves, clears or closes them."""

import builtins
import io
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from ..plots import from_matplotlib, from_plotly, redraw
from ..plots.panels import Panel
from ..plots.recording import Recording
from .bans import redirect


def drawn_by(draw: Callable[[], Any]) -> list[Panel]:
    """What is on each pair of axes that `draw` draws on."""
    figures = _Watcher(from_matplotlib.panels_of, from_plotly.panels_of).watch(draw)
    return [panel for panels in figures for panel in panels]


def picture_of(draw: Callable[[], Any]) -> list[bytes]:
    """Each figure that has something on it, as a PNG."""

    def saved(figure: Figure, recording: Recording) -> bytes:
        file = io.BytesIO()
        if from_matplotlib.panels_of(figure, recording):
            dpi = redraw.PICTURE_PIXELS / max(figure.get_size_inches())
            figure.savefig(file, format="png", dpi=dpi)
        return file.getvalue()

    return list(filter(None, _Watcher(saved, redraw.picture).watch(draw)))


class _Watcher:
    """Looks at each figure that is drawn, in one way for Matplotlib's and another for Plotly's.

    As in a notebook, `plt.show` ends the open figures, and a Plotly figure is seen only if it is
    shown or returned. Figures from before are left alone.
    """

    def __init__(
        self, look: Callable[[Figure, Recording], Any], look_at_plotly: Callable[[Any], Any]
    ) -> None:
        self._look = look
        self._look_at_plotly = look_at_plotly
        self._made: list[Figure] = []
        self._shown: list[Any] = []
        self._seen: list[Any] = []

    def watch(self, draw: Callable[[], Any]) -> list[Any]:
        with ExitStack() as undo:
            recording = Recording(undo)
            self._watch_matplotlib(recording, undo)
            _once_imported(
                {
                    "seaborn": recording.watch_seaborn,
                    "plotly": lambda: self._watch_plotly(undo),
                },
                undo,
            )
            returned = draw()
            several = returned.values() if isinstance(returned, dict) else returned
            for one in several if isinstance(returned, list | tuple | dict) else [returned]:
                if all(one is not shown for shown in self._shown):
                    self._display(one)
            return [*self._seen, *(self._look(one, recording) for one in list(self._made))]

    def _watch_matplotlib(self, recording: Recording, undo: ExitStack) -> None:
        clear = Figure.clear

        def clearing(figure: Figure, *args: Any, **kwargs: Any) -> None:
            """A new figure clears itself too, which is how it becomes known."""
            if figure in self._made:
                self._seen.append(self._look(figure, recording))
            else:
                self._made.append(figure)
            clear(figure, *args, **kwargs)

        def show(*args: Any, **kwargs: Any) -> None:
            close_all()
            plt.figure()

        def close_all() -> None:
            for figure in self._made:
                plt.close(figure)

        undo.callback(close_all)
        undo.callback(setattr, Figure, "clear", clear)
        setattr(Figure, "clear", clearing)  # noqa: B010
        plt.figure()
        redirect(plt.show, show, undo)  # type: ignore[arg-type]

    def _watch_plotly(self, undo: ExitStack) -> None:
        import plotly.graph_objects
        import plotly.io

        def show(fig: Any, *args: Any, **kwargs: Any) -> None:
            self._display(plotly.graph_objects.Figure(fig) if isinstance(fig, dict) else fig)

        redirect(plotly.io.show, show, undo)
        if display := sys.modules.get("IPython.core.display_functions"):
            redirect(display.display, self._display, undo)

    def _display(self, *values: Any, **options: Any) -> None:
        base = getattr(sys.modules.get("plotly.basedatatypes"), "BaseFigure", ())
        for figure in (value for value in values if isinstance(value, base)):
            self._shown.append(figure)
            self._seen.append(self._look_at_plotly(figure.to_dict()))


def _once_imported(actions: dict[str, Callable[[], None]], undo: ExitStack) -> None:
    """Do each action when its library is there, which may be only once the answer imports it."""
    usual, depth = builtins.__import__, 0

    def act() -> None:
        for name in [name for name in actions if name in sys.modules]:
            actions.pop(name, lambda: None)()

    def importing(*args: Any, **kwargs: Any) -> Any:
        nonlocal depth
        depth += 1
        try:
            module = usual(*args, **kwargs)
            if depth == 1:  # a library that is importing another is not yet whole
                act()
            return module
        finally:
            depth -= 1

    act()
    undo.callback(setattr, builtins, "__import__", usual)
    builtins.__import__ = importing

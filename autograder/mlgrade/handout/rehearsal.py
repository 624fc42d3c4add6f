"""Finding what works on the author's machine but would fail on a student's, or on Gradescope."""

import ast
import io
import sys
import warnings
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from pathlib import Path

from mlgrade.authoring.assignment import Figure
from mlgrade.authoring.data import beside_the_data
from mlgrade.authoring.importing import errors_naming
from mlgrade.errors import AuthoringError
from mlgrade.handout import transport
from mlgrade.handout.lesson import LessonCell
from mlgrade.handout.requirements import ALWAYS_THERE, modules_of
from mlgrade.importers.load import Loaded
from mlgrade.processes import forked_pool

_THERE_FOR_THE_GRADER = frozenset({"hypothesis", "yaml", *transport.PACKAGES})


def rehearse(loaded: Loaded, cells: Sequence[LessonCell]) -> None:
    with errors_naming(loaded.file):
        _require_declared_imports(loaded, cells)
    if any(isinstance(part, Figure) for part in loaded.assignment.parts):
        # In another process, so that the caller's own Matplotlib is left as it was.
        with forked_pool(1, lambda: _draw_figures(loaded)) as submit:
            submit().result()


def _require_declared_imports(loaded: Loaded, cells: Sequence[LessonCell]) -> None:
    given = [*loaded.assignment.laid_out, *loaded.assignment.tree.paths]
    provided = modules_of(loaded.assignment) | {Path(name).stem for name in given}
    shown = [ast.parse(cell.solution or cell.text) for cell in cells if cell.is_code]
    modules = _imported(node for tree in shown for node in ast.walk(tree))
    sources = [
        path for path in transport.own_paths(loaded) if path in (loaded.file, *loaded.modules)
    ]
    own = {path.relative_to(loaded.file.parent).parts[0].removesuffix(".py") for path in sources}
    at_load = _imported(node for path in sources for node in ast.parse(path.read_bytes()).body)
    modules |= at_load - own - _THERE_FOR_THE_GRADER
    if missing := sorted(modules - provided - ALWAYS_THERE - sys.stdlib_module_names):
        raise AuthoringError(f"it imports {missing[0]}, so add its package to `requirements`.")


def _imported(nodes: Iterable[ast.AST]) -> set[str]:
    names = []
    for node in nodes:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _draw_figures(loaded: Loaded) -> None:
    import matplotlib.pyplot as plt

    plt.switch_backend("Agg")
    warnings.simplefilter("ignore")
    with redirect_stdout(io.StringIO()), beside_the_data(loaded.assignment):
        for figure in (part for part in loaded.assignment.parts if isinstance(part, Figure)):
            with errors_naming(loaded.file, figure=figure.draw.__name__):
                figure.draw()
            plt.close("all")

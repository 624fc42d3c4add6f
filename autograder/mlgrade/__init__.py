"""Auto-graded assignments from reference implementations.

The names here are the whole public API. They load on first use, so that the command starts quickly
and the process that runs students' code holds none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlgrade.api import (
        audit_assignment,
        build_assignment,
        drop_student,
        find_similar,
        grade_class,
        grade_submission,
        override_mark,
        undo_override,
    )
    from mlgrade.authoring.assignment import Assignment, Figure, Setup, Written
    from mlgrade.authoring.checks import (
        Call,
        Example,
        Examples,
        Generated,
        Gradient,
        Property,
        Scenario,
    )
    from mlgrade.authoring.kinds.choice import Choice
    from mlgrade.authoring.kinds.method import Method
    from mlgrade.authoring.kinds.plot import Plot
    from mlgrade.authoring.kinds.scored import Scored
    from mlgrade.authoring.kinds.value import Value
    from mlgrade.authoring.question import FROM_SCRATCH, Mistake, Question
    from mlgrade.authoring.splitting.asserts import Asserts
    from mlgrade.errors import MlgradeError
    from mlgrade.grading.results import Result
    from mlgrade_checks.values.plain import Code
    from mlgrade_checks.values.table_options import Tables

__all__ = [
    "FROM_SCRATCH",
    "Asserts",
    "Assignment",
    "Call",
    "Choice",
    "Code",
    "Example",
    "Examples",
    "Figure",
    "Generated",
    "Gradient",
    "Method",
    "Mistake",
    "MlgradeError",
    "Plot",
    "Property",
    "Question",
    "Result",
    "Scenario",
    "Scored",
    "Setup",
    "Tables",
    "Value",
    "Written",
    "audit_assignment",
    "build_assignment",
    "drop_student",
    "find_similar",
    "grade_class",
    "grade_submission",
    "override_mark",
    "undo_override",
]

_HOMES = (
    "mlgrade.errors",
    "mlgrade_checks.values.plain",
    "mlgrade.authoring.checks",
    "mlgrade.authoring.question",
    "mlgrade.authoring.assignment",
    *(
        f"mlgrade.authoring.kinds.{kind}"
        for kind in ("value", "choice", "plot", "scored", "method")
    ),
    "mlgrade.authoring.splitting.asserts",
    "mlgrade.grading.results",
    "mlgrade.api",
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'mlgrade' has no attribute {name!r}")
    return next(getattr(home, name) for home in map(import_module, _HOMES) if hasattr(home, name))

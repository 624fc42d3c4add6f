"""The packages that students and the zip install. Our versions stand in pyproject.toml alone."""

import importlib.metadata
import re
from collections.abc import Iterable
from contextlib import suppress

from mlgrade.authoring.assignment import Assignment
from mlgrade.errors import AuthoringError
from mlgrade.handout import pins
from mlgrade.handout.base import Handout
from mlgrade.importers.load import Loaded
from mlgrade_checks.values.plain import holds

PROMISED_TO_STUDENTS = ("numpy", "matplotlib", "pandas", "tqdm")
# What every student's environment and the zip's have, directly or through Otter.
ALWAYS_THERE = frozenset(
    {*PROMISED_TO_STUDENTS, "IPython", "mpl_toolkits", "otter", "mlgrade_checks"}
)
_NOT_FOR_GRADING = (
    *("click", "cloudpickle", "rich", "uv"),
    *("flask", "markdown-it-py", "math-core", "mdit-py-plugins", "nh3", "waitress"),
)
_CODE = (".py", ".so", ".pyd")
# The first optimiser that is made imports torch._dynamo, which takes seconds. Plotly loads lazily.
_LOADED_LATE = {"torch": ["torch._dynamo"], "plotly": ["plotly.express", "plotly.io:show"]}


def distribution_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def packages(requirements: Iterable[str]) -> list[str]:
    """Without the lines that are options for pip."""
    return [line for line in requirements if not line.startswith("-")]


def for_the_grader(loaded: Loaded) -> list[str]:
    assignment = loaded.assignment
    ours = [
        line
        for line in importlib.metadata.requires("mlgrade") or ()
        if "extra ==" not in line and distribution_name(line) not in _NOT_FOR_GRADING
    ]
    theirs = list(assignment.requirements)
    if assignment.is_imported:  # its own pins of the tools that we need could not be met
        named = set(map(distribution_name, ours))
        theirs = [line for line in theirs if distribution_name(line) not in named]
    return _with_pins(loaded, [*ours, *theirs])


def for_students(loaded: Loaded, uses_otter: bool) -> list[str]:
    assignment = loaded.assignment
    if assignment.is_imported:
        return _with_pins(loaded, assignment.requirements)
    runners = ["otter-grader>=7,<8"] if uses_otter else []
    runners += ["pytest"] if assignment.tree.paths or not uses_otter else []
    return _with_pins(loaded, [*runners, *PROMISED_TO_STUDENTS, *assignment.requirements])


def _with_pins(loaded: Loaded, lines: Iterable[str]) -> list[str]:
    pinned = pins.with_recorded(pins.declared_by(loaded.assignment), loaded.versions, outrank=True)
    others = (line for line in lines if distribution_name(line) not in pinned)
    return list(dict.fromkeys([*others, *map(str, pinned.values())]))


def as_a_file(loaded: Loaded, lines: Iterable[str]) -> bytes:
    pythons = pins.in_words(pins.pythons_for(loaded.versions))
    heading = f"# The grader has these versions. They need {pythons}."
    return "".join(f"{line}\n" for line in (heading, *lines)).encode()


def modules_of(assignment: Assignment) -> set[str]:
    """The top-level modules that its own `requirements` install."""
    modules: set[str] = set()
    for name in map(distribution_name, packages(assignment.requirements)):
        try:
            files = importlib.metadata.files(name) or []
        except importlib.metadata.PackageNotFoundError:
            raise AuthoringError(f"the requirement {name} is misspelt, or not installed.") from None
        found = {file.parts[0].partition(".")[0] for file in files if file.suffix in _CODE}
        modules |= {name.replace("-", "_"), *filter(str.isidentifier, found)}
    return modules


def modules_to_preload(handout: Handout) -> list[str]:
    """Its requirements, and what its solution imports, which most students' answers will too."""
    compiled, modules = handout.compiled, handout.modules()
    arguments = [case.arguments for question in compiled.questions for case in question.cases]
    for library in ("pandas", "torch"):
        if any(holds(data, library) for data in arguments):
            modules.add(library)
    if not compiled.assignment.is_imported:  # whose list is often a whole environment
        with suppress(AuthoringError):  # then the answer that needs it says so
            modules.update(name for name in modules_of(compiled.assignment) if name[0] != "_")
    modules.update(*(_LOADED_LATE.get(module.partition(".")[0], ()) for module in modules))
    return sorted(modules)

"""The packages that students and the zip install. Our versions stand in pyproject.toml alone."""

import importlib.metadata
import re
from collections.abc import Iterable
from contextlib import suppress

from mlgrade.author.imported.model import Imported
from mlgrade.author.model import Assignment
from mlgrade.errors import AuthoringError
from mlgrade.handout.base import Handout
from mlgrade_checks.plain import holds

PROMISED_TO_STUDENTS = ("numpy", "matplotlib", "pandas", "tqdm")
# What every student's environment and the zip's have, directly or through Otter.
ALWAYS_THERE = frozenset(
    {*PROMISED_TO_STUDENTS, "IPython", "mpl_toolkits", "otter", "mlgrade_checks"}
)
_NOT_FOR_GRADING = (
    *("click", "cloudpickle", "rich"),
    *("flask", "markdown-it-py", "math-core", "mdit-py-plugins", "nh3", "waitress"),
)
_CODE = (".py", ".so", ".pyd")
# The first optimiser that is made imports torch._dynamo, which takes seconds.
_LOADED_LATE = {"torch": ["torch._dynamo"]}


def distribution_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def packages(requirements: Iterable[str]) -> list[str]:
    """Without the lines that are options for pip."""
    return [line for line in requirements if not line.startswith("-")]


def for_the_grader(assignment: Assignment) -> list[str]:
    ours = [
        line
        for line in importlib.metadata.requires("mlgrade") or ()
        if "extra ==" not in line and distribution_name(line) not in _NOT_FOR_GRADING
    ]
    if not isinstance(assignment, Imported):
        return [*ours, *assignment.requirements]
    # Its own pins of what we need could not be met, and nbgrader's folder lists nothing at all.
    homes = importlib.metadata.packages_distributions()
    tops = {module.partition(".")[0] for module in assignment.modules}
    imported = sorted({name for top in tops for name in homes.get(top, ())})
    named = set(map(distribution_name, ours))
    theirs = [line for line in assignment.requirements if distribution_name(line) not in named]
    named.update(map(distribution_name, theirs))
    return [*ours, *theirs, *(name for name in imported if distribution_name(name) not in named)]


def for_students(assignment: Assignment, uses_otter: bool) -> list[str]:
    runners = ["otter-grader>=7,<8"] if uses_otter else []
    runners += ["pytest"] if assignment.tree.paths or not uses_otter else []
    return list(dict.fromkeys([*runners, *PROMISED_TO_STUDENTS, *assignment.requirements]))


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
    exam, modules = handout.exam, handout.modules()
    arguments = [case.arguments for question in exam.questions for case in question.cases]
    for library in ("pandas", "torch"):
        if any(holds(data, library) for data in arguments):
            modules.add(library)
    if not exam.assignment.is_imported:  # whose list is often a whole environment
        with suppress(AuthoringError):  # then the answer that needs it says so
            modules.update(name for name in modules_of(exam.assignment) if name[0] != "_")
    modules.update(*(_LOADED_LATE.get(module.partition(".")[0], ()) for module in modules))
    return sorted(modules)

"""The packages that students and the zip install. Our versions stand in pyproject.toml alone."""

import importlib.metadata
import re
from collections.abc import Iterable
from contextlib import suppress

from mlgrade.author.freeze import Exam
from mlgrade.author.model import Assignment
from mlgrade.author.source import lift
from mlgrade.errors import AuthoringError
from mlgrade_checks.names import imported_modules

PROMISED_TO_STUDENTS = ("numpy", "matplotlib", "pandas", "tqdm")
# What every student's environment and the zip's have, directly or through Otter.
ALWAYS_THERE = frozenset(
    {*PROMISED_TO_STUDENTS, "IPython", "mpl_toolkits", "otter", "mlgrade_checks"}
)
_NOT_FOR_GRADING = ("click", "cloudpickle", "cosmic-ray", "rich")
_CODE = (".py", ".so", ".pyd")
# The first optimiser that is made imports torch._dynamo, which takes seconds.
_LOADED_LATE = {"torch": ["torch._dynamo"]}
_TAGS = {"pandas": b'{"pandas":', "torch": b'{"tensor":'}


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
    return [*ours, *assignment.requirements]


def for_students(assignment: Assignment, uses_otter: bool) -> list[str]:
    runner = "otter-grader>=7,<8" if uses_otter else "pytest"
    return [runner, *PROMISED_TO_STUDENTS, *assignment.requirements]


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


def modules_to_preload(exam: Exam) -> list[str]:
    """Its requirements, and what its solution imports, which most students' answers will too."""
    assignment = exam.assignment
    lifted = [question.solution(assignment.provided) for question in assignment.questions]
    lifted += [lift(given, assignment.provided) for given in assignment.set_up.values()]
    sources = [one.text() for one in lifted]
    sources += [check.probe.source for question in exam.questions for check in question.checks]
    code = [compile(source, "<solution>", "exec") for source in dict.fromkeys(sources)]
    modules = {module for one in code for module in imported_modules(one)}
    arguments = [case.arguments for question in exam.questions for case in question.cases]
    modules.update(name for name, tag in _TAGS.items() if any(tag in data for data in arguments))
    with suppress(AuthoringError):  # then the answer that needs it says so
        modules.update(name for name in modules_of(assignment) if not name.startswith("_"))
    modules.update(*(_LOADED_LATE.get(module.partition(".")[0], ()) for module in modules))
    return sorted(modules)

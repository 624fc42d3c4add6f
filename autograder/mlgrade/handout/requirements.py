"""The packages that students and the zip install. Our versions stand in pyproject.toml alone."""

import importlib.metadata
import re

from mlgrade.author.model import Assignment

PROMISED_TO_STUDENTS = ("numpy", "matplotlib", "pandas", "tqdm")
_NOT_FOR_GRADING = ("click", "cloudpickle", "cosmic-ray", "rich")


def distribution_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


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

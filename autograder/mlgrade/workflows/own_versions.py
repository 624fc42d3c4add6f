"""Marking a function as one that must run on its assignment's own versions. Quick to import."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from mlgrade.errors import OtherVersions
from mlgrade.processes import require_fork

Given = ParamSpec("Given")
Returned = TypeVar("Returned")


def on_its_own_versions(function: Callable[Given, Returned]) -> Callable[Given, Returned]:
    """If it raises OtherVersions, it is called again in an environment that has them."""

    @functools.wraps(function)
    def here_or_there(*arguments: Given.args, **options: Given.kwargs) -> Returned:
        require_fork()
        try:
            return function(*arguments, **options)
        except OtherVersions as error:
            needed = error
        from mlgrade.workflows.environment import call_with

        returned: Returned = call_with(needed, here_or_there, arguments, options)
        return returned

    return here_or_there

"""A question whose answer is one method of a class in the assignment's package."""

import inspect
from dataclasses import dataclass
from typing import Any

from mlgrade.authoring.question import Question
from mlgrade.authoring.source import Function
from mlgrade.errors import AuthoringError


@dataclass(frozen=True)
class Method(Question):
    """One method for students to write, in a class that they are otherwise given.

        Method(KNN.predict, points=2, prompt="Vote.", checks=[Scenario("votes", votes)])

    Its id is `KNN.predict`. Mistakes and alternatives are functions that take `self`.
    """

    @property
    def id(self) -> str:
        return str(getattr(self._function, "__qualname__", self.reference))

    @property
    def name(self) -> str:
        return self.id.partition(".")[0]

    @property
    def noun(self) -> str:
        return "class"

    @property
    def methods(self) -> tuple[str, ...]:
        return ()

    @property
    def defined(self) -> Any:
        return getattr(inspect.unwrap(self._function), "__globals__", {}).get(self.name)

    @property
    def _function(self) -> Any:
        """What is inside a property or a class method."""
        return getattr(self.reference, "fget", getattr(self.reference, "__func__", self.reference))

    def validate(self) -> None:
        if self.id.count(".") != 1 or not inspect.isclass(self.defined):
            raise AuthoringError("give a method of a top-level class, such as Method(KNN.predict).")

    def value_of(self, function: Function) -> Any:
        if function == self.reference:
            return self.defined
        method = self.id.partition(".")[2]
        kind = type(vars(self.defined)[method])
        own = kind(function) if kind in (staticmethod, classmethod, property) else function
        return type(self.name, (self.defined,), {method: own})

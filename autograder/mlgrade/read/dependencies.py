"""Which top-level statements stand behind which names. Where unsure, it takes more."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from mlgrade.read.statements import Kind, Statement

# With these, code reaches names that cannot be read off its text.
DYNAMIC = frozenset({"eval", "exec", "globals", "locals", "vars", "setattr"})
_DYNAMIC_READS = frozenset({"eval", "exec", "globals"})
_SETTINGS = {"sys": {"path", "setrecursionlimit"}, "os": {"chdir"}}


class Dependencies:
    """All files share one pool of names. `exported` are the names that helper modules bind."""

    def __init__(
        self, statements: Sequence[Statement], exported: set[str], questions: Collection[str]
    ) -> None:
        self._exported = exported
        self._questions = set(questions)
        self._always = list(filter(_always_runs, statements))
        self._binders: dict[str, list[Statement]] = defaultdict(list)
        self._users: dict[str, list[Statement]] = defaultdict(list)
        for step in statements:
            for name in step.binds | step.rebinds:
                self._binders[name].append(step)
            for name in self._mentions(step):
                self._users[name].append(step)

    def names_behind(self, name: str) -> set[str]:
        """The names that the definition of `name` leads to."""
        return self._closure(name, [], with_changes=False)[0]

    def needed_for(self, name: str) -> set[Statement]:
        """The statements that bind those names, or may change what they hold."""
        return self._closure(name, self._always, with_changes=True)[1]

    def _mentions(self, step: Statement) -> frozenset[str]:
        return step.uses | (step.attributes & self._exported)

    def _closure(
        self, start: str, roots: list[Statement], with_changes: bool
    ) -> tuple[set[str], set[Statement]]:
        names, needed, followed = {start}, set[Statement](), set[str]()
        new_names, waiting = [start], list(roots)
        while new_names or waiting:
            if new_names:
                name = new_names.pop()
                waiting.extend(self._binders.get(name, ()))
                if with_changes and self._is_mutable(name):
                    waiting.extend(self._may_change(name, followed))
            elif (step := waiting.pop()) not in needed:
                needed.add(step)
                found = self._mentions(step)
                if step.kind is Kind.DEFINITION and step.uses & _DYNAMIC_READS:
                    found = found.union(self._binders)
                new_names.extend(found - names)
                names |= found
        return names, needed

    def _is_mutable(self, name: str) -> bool:
        return name not in self._questions and any(
            name in step.rebinds or (step.kind is Kind.OTHER and name not in step.modules)
            for step in self._binders.get(name, ())
        )

    def _may_change(self, name: str, followed: set[str]) -> Iterator[Statement]:
        """The statements that mention `name`, themselves or through a helper function."""
        waiting = [name]
        while waiting:
            if (current := waiting.pop()) not in followed:
                followed.add(current)
                for step in self._users.get(current, ()):
                    yield step
                    if step.kind is Kind.DEFINITION:
                        waiting.extend(step.binds - self._questions)


def _always_runs(step: Statement) -> bool:
    if step.kind is not Kind.OTHER:
        return "*" in step.binds
    configures = any(
        module in step.uses and step.attributes & settings and not step.binds
        for module, settings in _SETTINGS.items()
    )
    return "*" in step.binds or configures or bool(step.uses & DYNAMIC)

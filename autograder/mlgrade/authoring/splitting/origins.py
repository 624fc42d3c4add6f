"""Which of a test's values are its own, and which may come from the student."""

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import IntEnum

from mlgrade.submissions.separating import SCOPES
from mlgrade.submissions.statements import bound_by
from mlgrade_checks.checks.names import global_names

# Libraries whose results depend on their arguments alone, but for what _OUTSIDE matches.
_PURE = frozenset(
    "builtins cmath collections copy decimal fractions functools itertools math nose numbers "  # noqa: SIM905
    "numpy operator pandas pytest random re scipy sklearn statistics string torch unittest".split()
)
_OUTSIDE = re.compile(
    r"builtins\.(dir|eval|exec|globals|input|locals|open|vars|_.*)$|\.(mock|read_|load|genfrom)"
)
_RANDOM = re.compile(r"random|torch\.(rand|normal)|\.rvs$")
_SEEDING = re.compile(r"(random\.seed|manual_seed)$")
_OWN_GENERATOR = re.compile(r"\.(default_rng|RandomState|Random)$")


class Origin(IntEnum):
    TEST = 0
    LENT = 1  # the test's own, but the student's code has had it and may have changed it
    STUDENT = 2


def names_read(node: ast.AST) -> list[str]:
    """The global names that an expression or a statement reads."""
    try:
        return global_names(compile(ast.unparse(node), "", "exec"))
    except SyntaxError:  # such as `break` or `*rest`, out of its place
        return [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]


def imported_by(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, and the dotted name of what it stands for."""
    for alias in getattr(node, "names", ()):
        if isinstance(node, ast.ImportFrom):
            yield alias.asname or alias.name, f"{'.' * node.level}{node.module}.{alias.name}"
        elif isinstance(node, ast.Import):
            top = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (top, top)


def root_of(node: ast.AST) -> str:
    """`a`, for `a.b[c].d`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _arguments(call: ast.Call) -> Iterator[str]:
    return map(root_of, [*call.args, *(keyword.value for keyword in call.keywords)])


class Origins:
    """Follows a test statement by statement.

    `imports` are the notebook's, and `defined` its other names, which may hide built-in ones.
    """

    def __init__(self, imports: Mapping[str, str], defined: Collection[str]) -> None:
        built_in = {name: f"builtins.{name}" for name in vars(builtins)}
        self.libraries = {
            name: dotted for name, dotted in {**built_in, **imports}.items() if name not in defined
        }
        self.locals: dict[str, Origin] = {}
        self.draws_unseeded = False
        self._definitions: dict[str, ast.stmt] = {}
        self._is_seeded = False
        self._student_has_drawn = False

    def dotted(self, node: ast.AST) -> str:
        """The library's own name for `np.linalg.norm`, or ""."""
        if isinstance(node, ast.Attribute):
            return (start := self.dotted(node.value)) and f"{start}.{node.attr}"
        return self.libraries.get(node.id, "") if isinstance(node, ast.Name) else ""

    def of(self, node: ast.AST, seen: tuple[str, ...] = ()) -> Origin:
        if any(_OUTSIDE.search(self.dotted(part)) for part in ast.walk(node)):
            return Origin.STUDENT
        if self._student_has_drawn and self.draws(node):
            return Origin.STUDENT
        found = (self._of_name(name, seen) for name in names_read(node) if name not in seen)
        return max(found, default=Origin.TEST)

    def _of_name(self, name: str, seen: tuple[str, ...]) -> Origin:
        if name in self.libraries:
            is_pure = self.libraries[name].partition(".")[0] in _PURE
            return Origin.TEST if is_pure else Origin.STUDENT
        own = self.locals.get(name, Origin.STUDENT)
        # A function reads its globals when it is called, not when it is defined.
        later = self._definitions.get(name)
        return max(own, self.of(later, (*seen, name))) if later else own

    def draws(self, node: ast.AST) -> bool:
        """Whether it uses the random numbers that it shares with the student's code."""
        called = (self.dotted(part.func) for part in ast.walk(node) if isinstance(part, ast.Call))
        return any(_RANDOM.search(name) and not _OWN_GENERATOR.search(name) for name in called)

    def follow(self, node: ast.stmt, control: Origin) -> Origin:
        """Take in a statement that holds no block, or a definition. `control` is what runs it."""
        if isinstance(node, SCOPES):
            self.bind(node, control)
            self._definitions[node.name] = node
            return self.of(node)
        call = node.value if isinstance(node, ast.Expr) else None
        if isinstance(call, ast.Call) and _SEEDING.search(self.dotted(call.func)):
            self._is_seeded, self._student_has_drawn = True, False
        origin = max(control, self.evaluate(node))
        if isinstance(node, ast.AugAssign):
            origin = max(origin, self._of_name(root_of(node.target), ()))
        if isinstance(call, ast.Call):
            # Its result is dropped, so it is called for what it does to its object or arguments.
            is_method = root_of(call.func) in self.locals and isinstance(call.func, ast.Attribute)
            self._raise([root_of(call.func)] if is_method else _arguments(call), origin)
        self.bind(node, origin)
        return origin

    def evaluate(self, node: ast.AST) -> Origin:
        """The origin of what is about to run, after noting what it lends to the student."""
        origin = self.of(node)
        self.draws_unseeded |= self.draws(node) and not self._is_seeded
        for call in (part for part in ast.walk(node) if isinstance(part, ast.Call)):
            if self.of(call.func) is Origin.STUDENT:
                self._student_has_drawn = True
                self._raise(_arguments(call), Origin.LENT)
        return origin

    def bind(self, node: ast.AST, origin: Origin) -> None:
        """An item or an attribute that is set leaves the rest of its object as it was."""
        parts = (part for part in ast.walk(node) if isinstance(part, ast.Attribute | ast.Subscript))
        changed = {root_of(part) for part in parts if isinstance(part.ctx, ast.Store)}
        for name in bound_by(node):
            if name in changed and not isinstance(node, SCOPES):
                self._raise([name], origin)
            else:
                self.libraries.pop(name, None)
                self._definitions.pop(name, None)
                self.locals[name] = origin
        for name, dotted in imported_by(node):
            self.locals.pop(name, None)
            self.libraries[name] = dotted

    def _raise(self, names: Iterable[str], origin: Origin) -> None:
        for name in [name for name in names if name in self.locals]:
            self.locals[name] = max(self.locals[name], origin)

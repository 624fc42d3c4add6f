"""What is left of code without its names, its layout and the order of its statements.

Each statement gives features for itself, for its larger expressions, for the block that it is in,
and for each statement that sets a variable which it uses. None depends on its neighbours, so
moving statements, or putting others between them, takes none away.
"""

import ast
import builtins
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain
from typing import NamedTuple

from mlgrade.similarity.features import number_of

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
MIN_EXPRESSION_NODES = 4
MAX_SETTERS = 3

_BUILT_IN = frozenset(vars(builtins))
_LOCAL, _GLOBAL, _PARAMETER, _OWN_ATTRIBUTE, _INSIDE, _FEEDS, _EXPRESSION, _AS_TYPED = range(8)
_MIRRORED: dict[type, type] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_NO_SHAPE = {*_BLOCKS, "ctx", "kind", "type_comment", "annotation", "returns", "name", "simple"}


class Shape(NamedTuple):
    """`variables` are those in it, in order, and `size` counts its nodes."""

    feature: int
    variables: tuple[str, ...] = ()
    size: int = 1


class Shapes:
    """Of one function, or of a run of statements. Only the `given` names are told apart."""

    def __init__(self, statements: Sequence[ast.stmt], given: Set[str]) -> None:
        self.features: set[int] = set()
        self.habits: set[int] = set()
        self.statements: list[tuple[int, int, int]] = []  # feature, first line and last line
        self.docstrings: list[ast.stmt] = []
        self.own_names, self._passed_on = _names_in(statements)
        self._given = given
        self._setters: dict[str, set[int]] = defaultdict(set)
        self._users: dict[str, set[int]] = defaultdict(set)
        self._set_here: list[str] = []
        self._waiting: dict[str, ast.Assign] = {}
        self._taken_in: list[ast.Assign] = []
        self._parameters: dict[str, int] = {}
        if isinstance(function := statements[0], FUNCTIONS):
            self._parameters = {one.arg: n for n, one in enumerate(function.args.args)}
            statements = function.body
        self._block(statements, inside=0)
        for name, setters in self._setters.items():
            for setter in sorted(setters)[:MAX_SETTERS]:
                self.features.update(hash((_FEEDS, setter, user)) for user in self._users[name])

    def _block(self, statements: Iterable[ast.AST], inside: int) -> None:
        for node in statements:
            match node:
                case ast.Expr(ast.Constant(str())):
                    self.docstrings.append(node)
                case ast.Import() | ast.ImportFrom() | ast.Pass():
                    pass
                case ast.If(ast.Constant(is_true)):
                    self._block(node.body if is_true else node.orelse, inside)
                case ast.If(ast.UnaryOp(ast.Not(), test), body, [_, *_] as orelse):
                    self._statement(ast.copy_location(ast.If(test, orelse, body), node), inside)
                case ast.Assign([ast.Name(name)]) if name in self._passed_on:
                    self._waiting[name] = node
                case _:
                    self._statement(node, inside)

    def _statement(self, node: ast.AST, inside: int) -> None:
        self._set_here, self._taken_in = [], []
        shape = self._shape(node)
        order = list(dict.fromkeys(shape.variables))
        places = {name: n for n, name in enumerate(order)}
        feature = hash((shape.feature, *(places[name] for name in shape.variables)))
        self.features.update((feature, hash((_INSIDE, inside, feature))))
        for name, place in places.items():
            table = self._setters if name in self._set_here else self._users
            table[name].add(hash((feature, place)))
        blocks = [(name, block) for name in _BLOCKS if (block := getattr(node, name, None))]
        if isinstance(node, ast.stmt):
            below = [_first_line(block[0]) - 1 for _, block in blocks]
            last = min(below, default=node.end_lineno or 0)
            self.statements.append((feature, node.lineno, max(last, node.lineno)))
        self.statements += [(feature, one.lineno, one.end_lineno or 0) for one in self._taken_in]
        for name, block in blocks:
            self._block(block, hash((feature, number_of(name))))

    def _shape(self, node: ast.AST) -> Shape:
        match node:
            case ast.Name(name) if name in self._waiting:
                self._taken_in.append(assignment := self._waiting.pop(name))
                return self._as_typed(self._shape(assignment.value))
            case ast.Name(name):
                if isinstance(node.ctx, ast.Store):
                    self._set_here.append(name)
                return self._name(name)
            case ast.arg(name):
                return self._name(name)
            case ast.Constant(value):
                # The repr of a huge integer is refused.
                return Shape(number_of(hex(value) if type(value) is int else repr(value)))
            case ast.Attribute(ast.Name("self"), attribute):
                if isinstance(node.ctx, ast.Store):
                    self._set_here.append(f".{attribute}")
                return Shape(_OWN_ATTRIBUTE, (f".{attribute}",))
            case ast.Attribute(ast.Name(owner), attribute) if owner not in self.own_names:
                return Shape(number_of(f".{attribute}"))  # of a module, under whatever alias
            case ast.AnnAssign(target, _, ast.expr() as value):
                return self._shape(ast.Assign([target], value))
            case ast.AugAssign(target, operator, value):
                shape = self._shape(ast.Assign([target], ast.BinOp(target, operator, value)))
                return self._as_typed(shape)
            case ast.Compare(left, [operator], [right]) if type(operator) in _MIRRORED:
                mirrored = ast.Compare(right, [_MIRRORED[type(operator)]()], [left])
                return self._as_typed(self._shape(mirrored))
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [right]):
                sides = [self._shape(left), self._shape(right)]
                self._as_typed(_joined(operator, sides))
                return self._noted(_joined(operator, sorted(sides, key=lambda one: one.feature)))
        shape = _joined(node, list(self._fields_of(node)))
        return self._noted(shape) if isinstance(node, ast.expr) else shape

    def _noted(self, expression: Shape) -> Shape:
        if expression.size >= MIN_EXPRESSION_NODES:
            self.features.add(hash((_EXPRESSION, expression.feature)))
        return expression

    def _as_typed(self, shape: Shape) -> Shape:
        """Of two ways to write one thing, the choice is only a habit."""
        self.habits.add(hash((_AS_TYPED, shape.feature)))
        return shape

    def _name(self, name: str) -> Shape:
        if name in self._parameters:
            return Shape(hash((_PARAMETER, self._parameters[name])))
        if name in self.own_names:
            return Shape(_LOCAL, (name,))
        return Shape(number_of(name) if name in self._given or name in _BUILT_IN else _GLOBAL)

    def _fields_of(self, node: ast.AST) -> Iterator[Shape]:
        for name in node._fields:
            if name not in _NO_SHAPE or (name in _BLOCKS and isinstance(node, ast.expr)):
                value = getattr(node, name, None)
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST):
                        yield self._shape(child)
                    else:
                        yield Shape(number_of(str(child)), size=0)


def _joined(node: ast.AST, children: Sequence[Shape]) -> Shape:
    if not children:
        return Shape(number_of(type(node).__name__))
    features, variables, sizes = zip(*children, strict=True)
    feature = hash((number_of(type(node).__name__), *features))
    return Shape(feature, tuple(chain.from_iterable(variables)), 1 + sum(sizes))


def _first_line(node: ast.AST) -> int:
    return int(node.pattern.lineno if isinstance(node, ast.match_case) else vars(node)["lineno"])


def _names_in(statements: Sequence[ast.stmt]) -> tuple[set[str], set[str]]:
    """Those that they set, and those that they set only to return or to test."""
    own, assigned, used, mentions = set(), set(), set(), Counter[str]()
    for node in chain.from_iterable(map(ast.walk, statements)):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                own.add(name)
                mentions[name] += 1
            case ast.Name(name):
                mentions[name] += 1
            case ast.Assign([ast.Name(name)]):
                assigned.add(name)
            case ast.Return(ast.Name(name)) | ast.If(
                ast.Name(name) | ast.UnaryOp(_, ast.Name(name))
            ):
                used.add(name)
    return own, {name for name in assigned & used if mentions[name] == 2}

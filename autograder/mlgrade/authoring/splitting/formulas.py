"""Turning a test's comparison into a formula for the judge, and the values that go into it."""

import ast
import copy
import re
from typing import NamedTuple

from mlgrade.authoring.splitting.origins import Origin, Origins, names_read
from mlgrade_checks.checks.testing import NOTES

_COMPARING = re.compile(
    r"(numpy|torch)\.(isclose|allclose)|numpy\.array_(equal|equiv)|torch\.equal|c?math\.isclose"
    r"|(numpy|pandas)\.testing\.assert_(?!raises|warns|no_)\w+|pytest\.approx"
)
_REDUCING = re.compile(
    r"builtins\.(abs|all|any|bool|float|max|min|round|sum)"
    r"|numpy\.(abs|absolute|all|amax|any|linalg\.norm|max|mean|min|round|sqrt|square|sum)"
)
_COMPARING_METHODS = ("equals", "startswith", "endswith", "issubset", "issuperset", "isdisjoint")
_REDUCING_METHODS = ("abs", "all", "any", "item", "max", "mean", "min", "sum")
_UNITTEST = re.compile(r"assert(?!Raises|Warns|Logs|NoLogs|IsInstance|NotIsInstance)[A-Z]\w+")
_OTHER_NAMES = {
    "torch.isclose": "numpy.isclose",
    "torch.allclose": "numpy.allclose",
    "torch.equal": "numpy.array_equal",
    "nose.tools.eq_": "unittest.assertEqual",
    "nose.tools.ok_": "unittest.assertTrue",
}


class Value(NamedTuple):
    """`label` is what the test wrote, and `code` computes what is noted of it."""

    label: str
    code: str
    is_students: bool


class Formula(NamedTuple):
    text: str
    values: list[Value]


def formula_of(node: ast.expr, origins: Origins, as_truth: bool) -> Formula:
    """With no comparison in it, the formula is `_0`, and the one value is the whole of `node`."""
    builder = _Builder(origins)
    tree = builder.build(copy.deepcopy(node), as_truth)
    # What was only lent is the student's side if nothing else is.
    theirs = max(Origin.LENT, *builder.origins_found)
    values = [
        Value(label, code, origin is theirs)
        for (label, code), origin in zip(builder.values, builder.origins_found, strict=True)
    ]
    return Formula(ast.unparse(tree), values)


def comparer(call: ast.Call, origins: Origins) -> str:
    """The judge's name for the function that is called, if it compares."""
    dotted = origins.dotted(call.func)
    dotted = _OTHER_NAMES.get(dotted, dotted)
    if _COMPARING.fullmatch(dotted) or dotted.startswith("unittest.assert"):
        return dotted
    # nose's assertions are unittest's, under other names.
    name = getattr(call.func, "attr", "")
    if dotted.startswith("nose.tools."):
        name = re.sub(r"_(\w)", lambda found: found[1].upper(), dotted.rpartition(".")[2])
    return f"unittest.{name}" if _UNITTEST.fullmatch(name) else ""


class _Builder:
    def __init__(self, origins: Origins) -> None:
        self.values: list[tuple[str, str]] = []
        self.origins_found: list[Origin] = []
        self._origins = origins
        self._is_lazy = False

    def build(self, node: ast.expr, as_truth: bool = False) -> ast.expr:
        if not self._compares(node):
            form = "bool({})" if as_truth else "{}"
            return self._value(node, form, form.format(ast.unparse(node)))
        match node:
            case ast.Compare(left, [ast.In() | ast.NotIn()], [within]) if not self._compares(
                within
            ):
                node.left = self.build(left)
                node.comparators = [self._value(within, f"{NOTES}.members({{}})")]
            case ast.Compare():
                node.ops = list(map(_for_copies, node.ops, node.comparators))
                node.left, *node.comparators = map(self.build, [node.left, *node.comparators])
            case ast.BoolOp(values=[first, *rest]):
                node.values = [self.build(first, as_truth)]
                self._is_lazy = True
                node.values += [self.build(part, as_truth) for part in rest]
            case ast.UnaryOp(operator, operand):
                node.operand = self.build(operand, isinstance(operator, ast.Not))
            case ast.BinOp(left, _, right):
                node.left, node.right = self.build(left), self.build(right)
            case ast.Call():
                return self._call(node)
        return node

    def _call(self, call: ast.Call) -> ast.expr:
        dotted = self._origins.dotted(call.func)
        if dotted == "builtins.isinstance":
            value, classes = call.args
            kinds = self._value(value, f"{NOTES}.kinds({{}})", f"the type of {ast.unparse(value)}")
            allowed = self._value(classes, f"{NOTES}.kind({{}})")
            return ast.Call(ast.Name("is_one_of"), [kinds, allowed], [])
        if name := comparer(call, self._origins) or dotted:
            call.func = ast.Call(ast.Name("library"), [ast.Constant(name)], [])
        elif isinstance(call.func, ast.Attribute):
            call.func.value = self.build(call.func.value)
        call.args = list(map(self.build, call.args))
        call.keywords = [word for word in call.keywords if word.arg not in ("msg", "err_msg")]
        for keyword in call.keywords:
            if not isinstance(keyword.value, ast.Constant):
                keyword.value = self.build(keyword.value)
        return call

    def _compares(self, node: ast.expr) -> bool:
        """Whether the judge should compute it, because a value of the test's own is inside."""
        match node:
            case ast.Compare(_, operators, others):
                return all(map(self._can_be_copied, operators, others))
            case ast.UnaryOp(ast.Not()) | ast.BoolOp():
                return True
            case ast.UnaryOp(_, operand):
                return self._compares(operand)
            case ast.BinOp(left, operator, right):
                are_theirs = {self._origins.of(side) is Origin.STUDENT for side in (left, right)}
                is_a_gap = isinstance(operator, ast.Sub | ast.Div) and len(are_theirs) == 2
                return is_a_gap or self._compares(left) or self._compares(right)
            case ast.Call() if not _unpacks(node):
                return self._call_compares(node)
        return False

    def _call_compares(self, call: ast.Call) -> bool:
        dotted = self._origins.dotted(call.func)
        if comparer(call, self._origins) or (dotted == "builtins.isinstance" and call.args[1:]):
            return True
        if _REDUCING.fullmatch(dotted):
            return any(map(self._compares, call.args))
        if dotted or not isinstance(call.func, ast.Attribute):
            return False
        is_reducing = call.func.attr in _REDUCING_METHODS and self._compares(call.func.value)
        return is_reducing or call.func.attr in _COMPARING_METHODS

    def _can_be_copied(self, operator: ast.cmpop, other: ast.expr) -> bool:
        """The judge has copies, so it can tell identity only for None, a boolean or a class."""
        is_identity = isinstance(operator, ast.Is | ast.IsNot)
        return (
            not is_identity or isinstance(other, ast.Constant) or bool(self._origins.dotted(other))
        )

    def _value(self, node: ast.expr, form: str, label: str = "") -> ast.expr:
        code = form.format(ast.unparse(node))
        if self._is_lazy and names_read(node):
            code = f"{NOTES}.attempt(lambda: {code})"
        self.values.append((label or ast.unparse(node), code))
        self.origins_found.append(self._origins.of(node))
        return ast.Name(f"_{len(self.values) - 1}")


def _for_copies(operator: ast.cmpop, other: ast.expr) -> ast.cmpop:
    if isinstance(other, ast.Constant) and other.value is not ...:
        return operator
    return {ast.Is: ast.Eq(), ast.IsNot: ast.NotEq()}.get(type(operator), operator)


def _unpacks(call: ast.Call) -> bool:
    return any(isinstance(one, ast.Starred) for one in call.args) or not all(
        keyword.arg for keyword in call.keywords
    )

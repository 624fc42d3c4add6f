"""A test with each of its comparisons replaced by a note of the values that go into it."""

import ast
import builtins
import copy
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from mlgrade.authoring.splitting.formulas import Formula, Value, comparer, formula_of
from mlgrade.authoring.splitting.origins import Origin, Origins, names_read
from mlgrade.submissions.separating import SCOPES
from mlgrade_checks.checks.split_tests import DISPLAYED, POINTS, TRUE, Comparison
from mlgrade_checks.checks.testing import NOTES

PRINTED = "printed"
# Less what a shell or `site` has added.
_BUILTINS = {
    name for name, value in vars(builtins).items() if getattr(value, "__module__", "") == "builtins"
}
_CATCHING = re.compile("(?i)raises|suppress|warns")


@dataclass(frozen=True)
class TestCode:
    """An instructor's test, and what is known of the notebook around it.

    Its last line may be a value: a doctest's is DISPLAYED, and `saved` is the output kept with it;
    nbgrader's may be POINTS. The code `before` has just run, and later tests read `left_behind`.
    A doctest's `transcript` is its whole text.
    """

    source: str
    ending: str = TRUE
    saved: str = ""
    before: str = ""
    left_behind: Collection[str] = ()
    imports: Mapping[str, str] = field(default_factory=dict)
    defined: Collection[str] = ()
    transcript: str = ""


class Rewritten:
    """`tree` notes the student's values or, `for_the_solution`, the test's own as well.

    The comparisons at the places in `whole` stay in it. `own_statements` touch nothing of the
    student's, and `own_loops` run over the test's own values.
    """

    def __init__(
        self, test: TestCode, whole: Collection[str] = (), for_the_solution: bool = False
    ) -> None:
        self.comparisons: dict[str, Comparison] = {}
        self.expected: dict[str, list[str]] = {}
        self.own_statements: set[ast.stmt] = set()
        self.own_loops: dict[str, ast.For] = {}
        self._test = test
        self._whole = whole
        self._for_the_solution = for_the_solution
        self.origins = Origins(test.imports, test.defined)
        self._is_trying = True
        self._last: ast.stmt | None = None
        self._block(ast.parse(test.before).body, Origin.TEST)
        self._is_trying = False
        body = _with_wrappers_opened(ast.parse(test.source).body)
        body = _with_verdicts_in_place(body, test.left_behind)
        self._last = body[-1] if body else None
        self.tree = ast.Module(self._block(body, Origin.TEST), [])
        if test.ending == DISPLAYED and PRINTED not in whole:
            output = Value("what is printed", f"{NOTES}.output.getvalue().rstrip()", True)
            self.tree.body.append(self._note(PRINTED, "", Formula("_0", [output]), DISPLAYED))

    @property
    def code(self) -> str:
        """In which `sum` is Python's own, whatever a student has given that name."""
        nodes = list(ast.walk(tree := copy.deepcopy(self.tree)))
        own = {node.id for node in nodes if isinstance(node, ast.Name) and _is_set(node)}
        own |= {getattr(node, field, "") for node in nodes for field in ("name", "arg", "asname")}
        taken = {*own, *self._test.defined, *self._test.imports, "super"}
        if "*" not in taken:
            for node in nodes:
                if isinstance(node, ast.Name) and node.id in _BUILTINS - taken:
                    node.id = f"{NOTES}.builtins.{node.id}"
        return ast.unparse(tree)

    def _block(self, block: list[ast.stmt], control: Origin) -> list[ast.stmt]:
        return [new for node in block for new in self._statement(node, control)]

    def _statement(self, node: ast.stmt, control: Origin) -> list[ast.stmt]:
        match node:
            case ast.Assert(test):
                return self._assertion(node, test, control)
            case ast.Expr(ast.Call() as call) if ".assert" in comparer(call, self.origins):
                return self._assertion(node, call, control)
            case ast.Expr(value) if node is self._last:
                return self._ending(node, value)
            case ast.For() | ast.While():
                self._loop(node, control)
            case ast.If(test):
                control = max(control, self.origins.evaluate(test))
                node.body, node.orelse = (self._block(b, control) for b in (node.body, node.orelse))
            case ast.With(items) if not _CATCHING.search(" ".join(map(ast.unparse, items))):
                for item in items:
                    self.origins.bind(item, self.origins.evaluate(item.context_expr))
                node.body = self._block(node.body, control)
            case ast.Try(handlers=[]):
                node.body = self._block(node.body, control)
                node.finalbody = self._block(node.finalbody, control)
            case _:
                self._other(node, control)
        return [node]

    def _other(self, node: ast.stmt, control: Origin) -> None:
        has_blocks = hasattr(node, "body") or isinstance(node, ast.Match)
        if has_blocks and not isinstance(node, SCOPES):
            # An error may be caught there, so its assertions must still raise one.
            for part in (part for part in ast.walk(node) if isinstance(part, ast.Expr)):
                self.origins.follow(part, Origin.STUDENT)
            control = Origin.STUDENT
        if self.origins.follow(node, control) is not Origin.STUDENT:
            self.own_statements.add(node)

    def _loop(self, node: ast.For | ast.While, control: Origin) -> None:
        if isinstance(node, ast.While) or _may_leave_early(node):
            control = Origin.STUDENT
        was_trying, self._is_trying = self._is_trying, True
        for is_last_round in (False, True):  # what one round does reaches the next
            if isinstance(node, ast.For):
                control = max(control, self.origins.evaluate(node.iter))
                self.origins.bind(node.target, control)
            self._is_trying = was_trying or not is_last_round
            body = self._block(node.body if is_last_round else copy.deepcopy(node.body), control)
        node.body, node.orelse = body, self._block(node.orelse, control)
        if isinstance(node, ast.For) and control is Origin.TEST and not self._is_trying:
            self.own_loops[place := f"loop {_place(node)}"] = node
            if self._for_the_solution:
                node.iter = _parsed(f"{NOTES}.rows({place!r}, ({ast.unparse(node.iter)}))").value

    def _assertion(self, node: ast.stmt, test: ast.expr, control: Origin) -> list[ast.stmt]:
        if parts := self._as_several(test):
            return self._block(parts, control)
        self.origins.evaluate(test)
        formula = formula_of(test, self.origins, as_truth=isinstance(node, ast.Assert))
        own = [value.label for value in formula.values if not value.is_students]
        is_optional = control is Origin.STUDENT
        may_vary = is_optional and any(
            name in self.origins.locals for label in own for name in names_read(_parsed(label))
        )
        has_walrus = any(isinstance(part, ast.NamedExpr) for part in ast.walk(test))
        if len(own) == len(formula.values) or may_vary or has_walrus or _place(node) in self._whole:
            if isinstance(node, ast.Assert) and not node.msg:
                node.msg = ast.Constant(ast.unparse(node))
            return [node]
        return [self._note(_place(node), ast.unparse(node), formula, TRUE, is_optional)]

    def _as_several(self, test: ast.expr) -> list[ast.stmt]:
        """`assert a and b` as two statements, and `assert all(... for ...)` as a loop."""
        match test:
            case ast.BoolOp(ast.And(), parts):
                return [ast.copy_location(ast.Assert(part), part) for part in parts]
            case ast.Call(
                function,
                [ast.GeneratorExp(item, [loop]) | ast.ListComp(item, [loop])],
                [],
            ) if self.origins.dotted(function) == "builtins.all" and not loop.ifs:
                return [_as_a_loop(item, loop)]
        return []

    def _ending(self, node: ast.Expr, value: ast.expr) -> list[ast.stmt]:
        asks, place = self._test.ending, _place(node)
        formula = formula_of(value, self.origins, as_truth=False)
        if not any(one.is_students for one in formula.values) or place in self._whole:
            formula = Formula("_0", [Value(ast.unparse(value), ast.unparse(value), True)])
        if asks == TRUE or f"unused {place}" in self._whole:
            self._other(node, Origin.TEST)
            return [node]
        assert asks in (DISPLAYED, POINTS)
        return [self._note(place, ast.unparse(node), formula, asks)]

    def _note(
        self, place: str, text: str, formula: Formula, asks: str, is_optional: bool = False
    ) -> ast.stmt:
        if not self._is_trying:
            labels = tuple(value.label if value.is_students else "" for value in formula.values)
            self.comparisons[place] = Comparison(text, formula.text, labels, asks, is_optional)
            self.expected[place] = [v.label for v in formula.values if not v.is_students]
        noted = [f"({v.code})" for v in formula.values if v.is_students or self._for_the_solution]
        return _parsed(f"{NOTES}.see({place!r}, {', '.join(noted)})")


def _is_set(name: ast.Name) -> bool:
    return isinstance(getattr(name, "ctx", None), ast.Store | ast.Del)


def _with_verdicts_in_place(body: list[ast.stmt], kept: Collection[str]) -> list[ast.stmt]:
    """`ok = a == b`, and then only `ok` or `assert ok`, is a way of writing that comparison."""
    match body:
        case [
            *start,
            ast.Assign([ast.Name(name)], ast.Compare() | ast.BoolOp() | ast.Call() as value),
            ast.Expr(ast.Name(used)) | ast.Assert(ast.Name(used)) as last,
        ] if name == used and name not in kept:
            inlined = ast.Expr(value) if isinstance(last, ast.Expr) else ast.Assert(value)
            return [*start, ast.copy_location(inlined, last)]
    return body


def _parsed(expression: str) -> ast.Expr:
    return ast.Expr(ast.parse(expression, mode="eval").body)


def _place(node: ast.stmt) -> str:
    return f"{node.lineno}:{node.col_offset}"


def _may_leave_early(loop: ast.stmt) -> bool:
    return any(isinstance(part, ast.Break | ast.Continue) for part in ast.walk(loop))


def _as_a_loop(item: ast.expr, loop: ast.comprehension) -> ast.stmt:
    """Its variables are renamed, since a comprehension's would not have outlived it."""
    own = {part.id for part in ast.walk(loop.target) if isinstance(part, ast.Name)}
    for part in (*ast.walk(item), *ast.walk(loop.target)):
        if isinstance(part, ast.Name) and part.id in own:
            part.id = f"each_{part.id}"
    body: list[ast.stmt] = [ast.copy_location(ast.Assert(item), item)]
    return ast.copy_location(ast.For(loop.target, loop.iter, body, []), loop.iter)


def _with_wrappers_opened(body: list[ast.stmt]) -> list[ast.stmt]:
    """`def test(): ...` and then `test()` is only a way of writing that function's lines."""
    match body:
        case [*start, ast.FunctionDef(name, decorator_list=[]) as function, ast.Expr(call)]:
            is_plain = not any(
                isinstance(part, ast.Return | ast.Global | ast.Nonlocal | ast.Yield)
                for part in ast.walk(function)
            )
            if ast.unparse(call) == f"{name}()" and is_plain and not ast.unparse(function.args):
                return [*start, *function.body]
    return body

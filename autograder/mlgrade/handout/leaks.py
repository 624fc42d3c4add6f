"""Making sure that no solution or hidden case is among what students receive."""

import ast
import re
from collections.abc import Mapping

from mlgrade.author.freeze import Exam
from mlgrade.author.load import errors_naming
from mlgrade.author.source import lift
from mlgrade.errors import AuthoringError
from mlgrade_checks.model import FrozenQuestion

# A formula in a prompt may match a line by chance; most of a whole body cannot.
LEAKED_SHARE = 0.8
TELLING_LENGTH = 25


def refuse_leaks(exam: Exam, released: Mapping[str, bytes]) -> None:
    """`released` maps each file's name to its content, not compressed or escaped."""
    texts = {name: _squeezed(data.decode("utf-8", "replace")) for name, data in released.items()}
    references = {question.id: question.reference for question in exam.assignment.questions}
    for question in exam.questions:
        with errors_naming(exam.loaded.file, question.id):
            definitions = lift(references[question.id], references).definitions
            own = _body(definitions.pop(question.id))
            helpers = [line for source in definitions.values() for line in _body(source)]
            # A figure may fairly share a small helper, but not one that does most of the work.
            secrets = [own, helpers] if _size(helpers) > _size(own) else [own]
            for name, text in texts.items():
                if any(_is_in(lines, text) for lines in secrets):
                    raise AuthoringError(f"its solution would reach students, in {name}.")
            _refuse_hidden_cases(question, released)
    for part in exam.assignment.written:
        with errors_naming(exam.loaded.file, part.id):
            for secret in (_squeezed(text).replace("\n", "") for text in (part.answer, part.notes)):
                for name, text in texts.items():
                    if len(secret) >= TELLING_LENGTH and secret in text.replace("\n", ""):
                        raise AuthoringError(
                            f"its answer or notes would reach students, in {name}."
                        )


def _refuse_hidden_cases(question: FrozenQuestion, released: Mapping[str, bytes]) -> None:
    hidden = [check for check in question.checks if check.hidden and question.parameters]
    for name, data in released.items():
        # Another question's public check may fairly use the same numbers.
        if name.endswith(f"/{question.id}.dat") or not name.endswith(".dat"):
            for check in hidden:
                if any(case.arguments in data for case in check.cases):
                    raise AuthoringError(
                        f"a case of the hidden check {check.name!r} would reach students, in "
                        f"{name}. Does a public check make the same call?"
                    )


def _squeezed(text: str) -> str:
    # Source inside a stored check has its line ends and quotes escaped.
    return re.sub(r"[^\S\n]|\\", "", text.replace("\\n", "\n"))


def _body(source: str) -> list[str]:
    """A function's lines of code after its docstring; none for any other definition."""
    [node] = ast.parse(source).body
    if not isinstance(node, ast.FunctionDef):
        return []
    steps = node.body[1:] if ast.get_docstring(node) else node.body
    code = "\n".join(ast.get_source_segment(source, step) or "" for step in steps)
    return [line for line in _squeezed(code).split("\n") if line and not line.startswith("#")]


def _size(lines: list[str]) -> int:
    return sum(map(len, lines))


def _is_in(lines: list[str], text: str) -> bool:
    def appears(line: str) -> bool:
        if len(line) > TELLING_LENGTH:
            return line.removeprefix("return") in text
        return bool(re.search(re.escape(line) + r"(?![-+*/@(\[\w])", text))

    return bool(lines) and _size(list(filter(appears, lines))) >= LEAKED_SHARE * _size(lines)

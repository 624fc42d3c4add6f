"""Making sure that no solution or hidden case is among what students receive."""

from collections.abc import Mapping

from mlgrade.author.freeze import Exam
from mlgrade.author.load import blaming
from mlgrade.author.source import body
from mlgrade.errors import AuthoringError

# A formula in a prompt may match a short line by chance; most of a whole body cannot.
LEAKED_SHARE = 0.8
TELLING_LENGTH = 25


def refuse_leaks(exam: Exam, released: Mapping[str, bytes]) -> None:
    """`released` maps each file's name to its content, not compressed or escaped."""
    texts = {name: _squeezed(data.decode("utf-8", "replace")) for name, data in released.items()}
    for question in exam.questions:
        lines = _solution_lines(body(exam.assignment.question(question.id).reference))
        hidden = [check for check in question.checks if check.hidden and question.parameters]
        with blaming(exam.loaded.file, question.id):
            for name, text in texts.items():
                found = sum(len(line) for line in lines if line in text)
                if found >= LEAKED_SHARE * sum(map(len, lines)):
                    raise AuthoringError(f"its solution would reach students, in {name}.")
                for check in hidden:
                    is_its_own = name.endswith(f"/{question.id}.dat") or not name.endswith(".dat")
                    if is_its_own and any(case.arguments in released[name] for case in check.cases):
                        raise AuthoringError(
                            f"a case of the hidden check {check.name!r} would reach students, in "
                            f"{name}. Does a public check make the same call?"
                        )
    for part in exam.assignment.written:
        for name, text in texts.items():
            for secret in map(_squeezed, (part.answer, part.notes)):
                if len(secret) >= TELLING_LENGTH and secret in text:
                    with blaming(exam.loaded.file, part.id):
                        raise AuthoringError(
                            f"its answer or notes would reach students, in {name}."
                        )


def _squeezed(text: str) -> str:
    # Source inside a stored check has its line ends and quotes escaped.
    return "".join(text.replace("\\n", "").replace("\\", "").split())


def _solution_lines(lines: list[str]) -> list[str]:
    code = [_squeezed(line) for line in lines if not line.strip().startswith("#")]
    return [line.removeprefix("return") if len(line) > TELLING_LENGTH else line for line in code]

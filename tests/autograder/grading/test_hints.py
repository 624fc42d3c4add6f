import numpy as np
import pytest

from support import feedback


def hints(result, id):
    question = next(question for question in result.questions if question.id == id)
    return question.public_hint, question.hint


@pytest.mark.parametrize(
    ("id", "body", "hint"),
    [
        ("centre", "return x - np.percentile(x, 50)", "That is the median."),
        ("centre", "return (x - x.mean())[::-1]", "reverse order"),
        ("centre", "return x.mean() - x", "sign flipped"),
        ("centre", "return (x - x.mean())[:, None]", "their shape is not"),
        ("centre", "print(x - x.mean())", "returns None"),
        ("centre", "x -= x.mean(); return x", "changes an argument in place"),
        ("centre", "return data - data.mean()", "notebook's variable `data`"),
        ("energy", "return len(x) * x.var() / 2", "always 0.5 times"),
        ("energy", "return len(x) * x.var() + 1", "always 1 more"),
        ("energy", "return x.var()", "divided by n"),
        ("energy", "return len(x) ** 2 * x.var()", "n times the right one"),
        ("energy", "return [len(x) * x.var()]", "their shape is not"),
    ],
)
def test_the_mistake_is_named(id, body, hint, grade):
    result = grade("data = np.array([1.0, 2.0, 3.0])", **{id: f"def {id}(x):\n    {body}"})
    assert result.scores[id] == (2.25 if "in place" in hint else 0)
    assert all(hint in given for given in hints(result, id))


@pytest.mark.parametrize(
    ("id", "answer"),
    [
        ("centre", "def centre(x):\n    return x - x.max()"),
        ("centre", "def centre(x):\n    return 0 * x"),
        ("centre", "EPS = 0.1\ndef centre(x):\n    return x - x.mean() * EPS"),
        ("centre", "eps = 0.1\ndef centre(x, verbose=False):\n    return x - x.max() + eps"),
        ("energy", "def energy(x):\n    return 7.25"),
        ("energy", "def energy(x):\n    return len(x) * x.var() * (1 + 3e-6)"),
        ("grow", "def grow(x, rate):\n    return x * rate"),
    ],
)
def test_no_hint_is_given_without_evidence(id, answer, grade):
    assert hints(grade(**{id: answer}), id) == ("", "")


def test_the_smallest_failing_input_can_be_pasted(grade, grader):
    said = feedback(
        grade(energy="def energy(x):\n    return len(x) * x.var() + (len(x) > 4)"), "energy"
    )
    call = said[said.index("Call:") + 5 : said.index("Expected")].strip()
    given = eval(call, {"np": np, "energy": lambda x: x})
    lengths = [len(case.expected) for case in grader.compiled.questions[0].cases]
    assert 4 < len(given) <= max(lengths)
    assert f"Expected: {len(given) * given.var():.6g}"[:15] in said

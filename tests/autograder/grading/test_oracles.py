"""Break one helper and every other mark stays. And the reverse: a stand-in earns nobody a mark.

`mlgrade audit` does the first for the course, with mutants.
"""

import random
from importlib.util import find_spec

import pytest

import homework
from homework import AUTOGRAD, as_a_package, as_nbgraders, as_otters, as_ours, generated

needs_torch = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")]
ASSIGNMENTS = [
    pytest.param((as_ours, generated(1)), id="a notebook"),
    pytest.param((as_a_package, generated(2, with_variables=False)), id="a package"),
    pytest.param((as_otters, generated(3)), id="Otter"),
    pytest.param((as_nbgraders, generated(4)), id="nbgrader", marks=pytest.mark.slow),
    pytest.param((as_ours, AUTOGRAD), id="autograd", marks=needs_torch),
]


def short(verdicts):
    return {name for name, verdict in verdicts.items() if verdict.score < 3}


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_each_mistake_is_charged_exactly_once(assignment, tmp_path):
    write, pieces = assignment
    draws = random.Random(0)
    with homework.grading(write, tmp_path, pieces) as grade:
        assert short(grade()) == set()
        assert {verdict.score for verdict in grade(**dict.fromkeys(grade())).values()} == {0}
        for piece in pieces:
            verdicts = grade(**{piece.name: piece.wrong()})
            assert short(verdicts) == {piece.name}, [verdicts[n].runs for n in short(verdicts)]
            assert {name for name, one in verdicts.items() if one.line or one.hint} <= {piece.name}
            assert not any(verdict.for_staff for verdict in verdicts.values())
        # With no `forward` of their own, nothing says what their `backward` takes its cache to be.
        for piece in [piece for piece in pieces if piece.name != "forward"][::2]:
            assert short(grade(**{piece.name: None})) == {piece.name}
        for _ in range(2):
            wrong = {piece.name: piece.wrong() for piece in draws.sample(pieces, 3)}
            assert short(grade(**wrong)) == set(wrong)


def test_a_private_cache_that_cannot_be_mended_goes_to_a_person(tmp_path):
    pieces = [piece for piece in generated(1) if piece.name in ("forward", "backward")]
    with homework.grading(as_ours, tmp_path, pieces) as grade:
        backward = grade(forward=pieces[0].right().replace("np.std(x)", "np.ptp(x) * 0.37"))[
            "backward"
        ]
        unwritten = grade(forward=pieces[0].wrong(), backward=None)["backward"]
    assert "forward" not in unwritten.note and not unwritten.for_staff
    assert (backward.hint, backward.line) == ("", None)
    assert "cannot tell" in backward.note and "only once" not in backward.note
    assert "override the mark" in backward.for_staff

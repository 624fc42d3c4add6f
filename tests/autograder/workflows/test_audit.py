import pytest

import mlgrade as api
from mlgrade.grading.solution import Solution
from mlgrade.workflows.audit.mutants import mutants_of
from support import SMALL, edited_small, mlgrade


def test_a_fair_assignment_passes():
    said = mlgrade("audit", SMALL).output
    assert "4 of 4 questions are fair" in said and "Broken helpers charged once: 3 of 3" in said


def test_a_mistake_that_would_be_charged_twice_is_found(monkeypatch):
    monkeypatch.setattr(Solution, "has_a_reference_for", lambda *arguments: False)
    [audit] = api.audit_assignment(SMALL, question="centre")
    assert audit.problems == ["these lose marks too when it is unwritten: energy."]
    assert audit.charged_once == (1, 2)


@pytest.mark.parametrize(
    ("question", "replacement", "problem"),
    [
        ("centre", ("lambda x: x - x.mean(), ", "lambda x: x, "), "alternative 1"),
        ("centre", ("lambda x: x - x.mean(), ", ""), "needs 2 independently written"),
        ("centre", ("np.median(x)", "np.average(x)"), "earns full marks"),
        (
            "centre",
            ("mistakes=[", "mistakes=[Mistake(lambda x: x - np.median(x), 'Twin'), "),
            "gets no hint",
        ),
        ("centre", ("mistakes=[", "excused={'x = 1': 'Gone.'}, mistakes=["), "remove its excuse"),
        ("grow", ("7.0, 0.3", "4.5, 1.0"), "repeating a public answer passes"),
        ("grow", ("7.0, 0.3, hidden=True", "7.0, 0.3"), "no hidden check"),
    ],
)
def test_each_kind_of_unfairness_is_found(question, replacement, problem, tmp_path):
    [audit] = api.audit_assignment(edited_small(tmp_path / "a", replacement), question=question)
    assert problem in "\n".join(audit.problems)


def test_a_rule_that_raises_on_an_odd_result_is_found(tmp_path):
    rule = "def rule(r, e, x):\n    return [None, *'x' * 99][int(np.ceil(abs(r - e).max() - 1e-9))]\n\nSMALL ="
    folder = edited_small(
        tmp_path / "a", ("SMALL =", rule), ("mistakes=[", "accept=rule, mistakes=[")
    )
    assert "raises IndexError" in api.audit_assignment(folder, question="centre")[0].problems[0]


def test_a_survivor_is_shown_as_a_diff_until_it_is_excused(tmp_path):
    redundant = ("return function(function(x))", "return function(function(x + 0))")
    done = mlgrade(
        "audit", edited_small(tmp_path / "a", redundant), "--question", "twice", expect=1
    )
    assert "+    return function(function(x - 0))" in done.output
    labels = ("return function(function(x - 0))", "return function(function(x))")
    excuses = f"excused={dict.fromkeys(labels, 'Zero adds nothing.')}, alternatives=[lambda f"
    folder = edited_small(tmp_path / "a", redundant, ("alternatives=[lambda f", excuses))
    assert "Zero adds nothing." in mlgrade("audit", folder, "--question", "twice").output


def test_mutants_cover_each_kind_and_spare_what_is_not_graded():
    source = (
        "LIMIT = 5\n\ndef f(x: tuple[int, 3], i):\n    if i < 2:\n"
        "        raise ValueError(i + 9)\n    return x[i] * 3 + LIMIT"
    )
    labels = {mutant.label for mutant in mutants_of(source)}
    assert labels >= {
        "if i <= 2:",
        "if i < 3:",
        "return x[i] * 3 - LIMIT",
        "return x[i - 1] * 3 + LIMIT",
        "return LIMIT",
    }
    assert all(label.startswith(("if", "return")) for label in labels)

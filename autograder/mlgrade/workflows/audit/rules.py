"""Trying an author's rules on odd results. One that raises would leave a student unmarked."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlgrade_checks.checks.judging import judge_check
from mlgrade_checks.checks.model import RETURNED, CompiledQuestion, Output
from mlgrade_checks.values.show import brief

_ODD_NUMBERS: tuple[Callable[[Any], Any], ...] = (
    lambda number: number * 0,
    lambda number: number * 1.0,
    lambda number: number + 0.5,
    lambda number: number + 1000,
    lambda number: -1000 - number,
)


def fragile_rules(question: CompiledQuestion) -> list[str]:
    """A problem for each check whose rule raises on a result of the right shape."""
    problems = {}
    for check in question.checks:
        if check.probe.is_a_test or not (check.accept or check.holds):
            continue
        for change in _ODD_NUMBERS:
            results = [_changed(case.expected, change) for case in check.cases]
            try:
                with np.errstate(all="ignore"):
                    judge_check(question, check, [Output(RETURNED, r) for r in results])
            except Exception as error:
                problems[check.name] = (
                    f"the rule of {check.name!r} raises {error!r} on a result such as "
                    f"{brief(results[0])}. It must return a sentence instead."
                )
    return list(problems.values())


def _changed(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _changed(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_changed(item, change) for item in value]
    if isinstance(value, str):
        return value + "?"
    if (dtype := np.asarray(value).dtype).kind not in "biuf":
        return value
    wide = np.result_type(dtype, np.int64)  # a uint8 has no room for the odd numbers
    return change(value.astype(wide) if hasattr(value, "astype") else value)

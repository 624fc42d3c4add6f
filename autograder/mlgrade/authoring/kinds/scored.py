"""A question whose predictions are scored against labels that only the judge holds."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from mlgrade.authoring.checks import Check, Example
from mlgrade.authoring.kinds.value import Value
from mlgrade.authoring.question import Question
from mlgrade.authoring.source import Function, Provided, SourceWithDependencies
from mlgrade.errors import AuthoringError
from mlgrade_checks.checks.model import Probe
from mlgrade_checks.checks.rules import any_value, only
from mlgrade_checks.values.compare import as_numbers
from mlgrade_checks.values.table_options import Tables


def accuracy(truth: np.ndarray, predictions: np.ndarray) -> float:
    return float(np.mean(truth == predictions))


@dataclass(frozen=True)
class Scored(Value):
    """Predictions, marked by `metric(truth, predictions)`. `bands` maps scores to their points.

        Scored(predictions, truth=test_labels, bands={0.85: 10, 0.8: 6}, prompt="Predict.")

    They are a variable, which may be handed in as `file` instead. If the reference has parameters
    they are what it returns for `inputs`, and the public check calls it on `sample`. That check
    tests only their form, and that each is among the `labels` if those are given.

    A `leaderboard` such as 0.3 has that share of the rows to itself, and the mark uses the rest.
    """

    _: KW_ONLY
    truth: Any
    bands: Mapping[float, float]
    metric: Callable[[Any, Any], float] = accuracy
    lower_is_better: bool = False
    labels: Sequence[Any] = ()
    file: str = ""
    inputs: Sequence[Any] = ()
    sample: Sequence[Any] = ()
    leaderboard: bool | float = False
    points: float = None  # type: ignore[assignment]
    tables: Tables = field(default_factory=lambda: Tables(index=False))

    may_stand_in = False
    has_mutants = False  # most changes to a model's settings are as good as the original

    def __post_init__(self) -> None:
        if self.points is None and isinstance(self.bands, Mapping):
            vars(self).update(points=max(self.bands.values(), default=0))

    @property
    def noun(self) -> str:
        return "function" if self.takes_inputs else "variable"

    @property
    def all_checks(self) -> Sequence[Check]:
        form = functools.partial(only, list(self.labels)) if self.labels else any_value
        return [
            Example("has the right form", *self.sample, weight=0, accept=form),
            Example(
                "scores well on the held-out rows", *self.inputs, hidden=True, accept=self._band
            ),
        ]

    @property
    def terms(self) -> str:
        instead = f" You may instead hand in `{self.file}`, with them in order in its last column."
        return self._scale + (instead if self.file else "")

    @property
    def _scale(self) -> str:
        bound = "at most" if self.lower_is_better else "at least"
        bands = [f"{self._points_of(score):g} for {bound} {score:g}" for score in self._best_first]
        return f"Points by {self._metric_name}: {', '.join(bands)}."

    @property
    def _best_first(self) -> list[float]:
        return sorted(self.bands, reverse=not self.lower_is_better)

    @property
    def _metric_name(self) -> str:
        name = getattr(self.metric, "__name__", "")
        return name.replace("_", " ").strip() if name.isidentifier() else "score"

    def _points_of(self, band: float) -> float:
        return round(self.points * self.bands[band] / max(self.bands.values()), 2)

    @property
    def leaderboard_share(self) -> float:
        return 0 if isinstance(self.leaderboard, bool) else self.leaderboard

    def _rows(self, for_the_leaderboard: bool) -> np.ndarray:
        rows = np.arange(len(self.truth))
        if not self.leaderboard_share:
            return rows
        # Unlike a Generator's, this stream is the same in every NumPy.
        is_apart = np.random.RandomState(0).permutation(rows) < self.leaderboard_share * len(rows)
        return np.flatnonzero(is_apart == for_the_leaderboard)

    def _score(self, result: Any, for_the_leaderboard: bool = False) -> float:
        """It raises where the metric has no answer for such predictions."""
        truth, predictions = np.asarray(self.truth), np.asarray(result)
        if predictions.size == truth.size:
            predictions = predictions.reshape(truth.shape)  # or a column would broadcast
        with suppress(TypeError, ValueError):  # they are not numbers
            if truth.dtype.kind in "biu" and np.all(predictions == predictions.astype(truth.dtype)):
                predictions = predictions.astype(truth.dtype)
        rows = self._rows(for_the_leaderboard)
        if math.isnan(score := float(self.metric(truth[rows], predictions[rows]))):
            raise AuthoringError(f"its {self._metric_name} is not a number for these predictions.")
        return score

    def _band(self, result: Any, expected: Any, *inputs: Any) -> tuple[float, str]:
        if np.size(result) != np.size(self.truth) and len(result) != len(self.truth):
            return 0, f"There are {len(self.truth)} rows, and you predict {len(result)}."
        score, sign = self._score(result), -1 if self.lower_is_better else 1
        reached = [self.bands[band] for band in self.bands if sign * (score - band) >= -1e-12]
        count = len(self._rows(for_the_leaderboard=False))
        said = f"Your {self._metric_name} on {count} rows is {score:.4g}. {self._scale}"
        return max(reached, default=0) / max(self.bands.values()), said

    def validate(self) -> None:
        super().validate()
        if not (isinstance(self.bands, Mapping) and self.bands and min(self.bands.values()) > 0):
            raise AuthoringError("`bands` must map scores to positive points, as {0.9: 5} does.")
        earned = [self.bands[band] for band in self._best_first]
        if earned != sorted(earned, reverse=True):
            raise AuthoringError("a worse score earns more in its `bands`. Set `lower_is_better`?")
        if not np.ndim(self.truth):
            raise AuthoringError("`truth` must be the labels themselves, one for each prediction.")
        if self.leaderboard_share and not 0 < len(self._rows(True)) < len(self.truth):
            raise AuthoringError("`leaderboard` must be True, or a share of the rows such as 0.3.")
        if self.takes_inputs != bool(self.inputs) or self.takes_inputs != bool(self.sample):
            raise AuthoringError("give `inputs` and `sample` if, and only if, it has parameters.")
        if self.file and self.takes_inputs:
            raise AuthoringError("a function's result cannot be handed in as a `file`.")

    def own_probe(self) -> Probe:
        if not self.file:
            return Question.own_probe(self) if self.takes_inputs else super().own_probe()
        return self._reading(self.name)

    def file_probe(self) -> Probe:
        return self._reading("")

    def _reading(self, variable: str) -> Probe:
        form = f"{len(self.truth)}, {as_numbers(self.truth) is not None}"
        source = (
            "from mlgrade_checks.checks.predictions import variable_or_file\n"
            "def probe(student):\n"
            f"    return variable_or_file(student, {variable!r}, {self.file!r}, {form})"
        )
        return Probe(source, f"{self.name}  # or {self.file}", uses=(self.name,))

    def value_of(self, function: Function) -> Any:
        return function if self.takes_inputs else super().value_of(function)

    def stub(self, provided: Provided) -> SourceWithDependencies:
        return Question.stub(self, provided) if self.takes_inputs else super().stub(provided)

    def guesses(self) -> list[Any]:
        truth = np.asarray(self.truth)
        values, counts = np.unique(truth, return_counts=True)
        constants = [*values[np.argsort(-counts)[:10]]]
        constants += [] if self.labels or as_numbers(truth) is None else [truth.mean()]
        return [np.full(truth.shape, constant) for constant in constants]

    def secret_labels(self) -> list[Any]:
        return list(np.ravel(self.truth).tolist())

    def leaderboard_entry(self, result: Any) -> dict[str, Any]:
        if not (self.leaderboard and np.ndim(result) and len(result) == len(self.truth)):
            return {}
        numbers = as_numbers(result)
        if as_numbers(self.truth) is not None and (
            numbers is None or not np.isfinite(numbers).all()
        ):
            return {}  # the check has refused them, so the metric has not seen them
        if not math.isfinite(score := self._score(result, for_the_leaderboard=True)):
            return {}
        order = "asc" if self.lower_is_better else "desc"
        entry = {
            "name": f"{self.id}: {self._metric_name}",
            "value": round(score, 6),
            "order": order,
        }
        return entry | {"is_apart": bool(self.leaderboard_share)}

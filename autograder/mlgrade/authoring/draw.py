"""Drawing cases from a Hypothesis strategy: repeatably, and spread evenly over its range.

Hypothesis's own search favours extreme floats and constants that it finds in whichever modules are
loaded. That suits hunting bugs, but marks need well-conditioned cases that never change.
"""

import math
import random
import string
import tempfile
from contextvars import ContextVar
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.control import current_build_context
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider
from hypothesis.strategies import SearchStrategy

UNBOUNDED_SPAN = 20
_randomness: ContextVar[random.Random] = ContextVar("randomness")


class _EvenProvider(PrimitiveProvider):
    """Uses only `random()`, the one method whose stream Python promises to keep."""

    def _below(self, bound: int) -> int:
        return min(int(_randomness.get().random() * bound), bound - 1)

    def draw_boolean(self, p: float = 0.5) -> bool:
        return _randomness.get().random() < p

    def draw_integer(
        self, min_value: int | None = None, max_value: int | None = None, **_: Any
    ) -> int:
        low, high = _range(min_value, max_value)
        return int(low + self._below(high - low + 1))

    def draw_float(
        self, *, min_value: float = -math.inf, max_value: float = math.inf, **_: Any
    ) -> float:
        low, high = _range(*(v if abs(v) < 1e300 else None for v in (min_value, max_value)))
        if low == high:
            return float(low)
        # Three significant figures of the range keep a failing input short enough to read.
        decimals = 2 - math.floor(math.log10(high - low))
        value = round(low + _randomness.get().random() * (high - low), max(decimals, 2))
        return float(min(max(value + 0.0, low), high))

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 8) -> str:
        letters = [letter for letter in string.ascii_letters if ord(letter) in intervals]
        alphabet = letters or [chr(intervals[i]) for i in range(min(len(intervals), 64))]
        size = self.draw_integer(min_size, min(max_size, min_size + 8)) if alphabet else 0
        return "".join(alphabet[self._below(len(alphabet))] for _ in range(size))

    def draw_bytes(self, min_size: int = 0, max_size: int = 8) -> bytes:
        size = self.draw_integer(min_size, min(max_size, min_size + 8))
        return bytes(self._below(256) for _ in range(size))


def _range(low: Any, high: Any) -> tuple[Any, Any]:
    if low is None:
        low = -UNBOUNDED_SPAN // 2 if high is None else high - UNBOUNDED_SPAN
    return low, low + UNBOUNDED_SPAN if high is None else high


AVAILABLE_PROVIDERS["mlgrade"] = _EvenProvider


def draw(strategy: SearchStrategy[Any], count: int, seed: str) -> list[Any]:
    """`count` values of `strategy`, which depend only on it and on `seed`."""
    values = []

    @settings(
        backend="mlgrade",
        max_examples=count + 1,
        database=None,
        deadline=None,
        derandomize=True,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def collect(value: Any) -> None:
        # Hypothesis may try one value of its own choosing before it turns to a backend.
        if isinstance(current_build_context().data.provider, _EvenProvider):
            values.append(value)

    _randomness.set(random.Random(seed))
    # Otherwise Hypothesis leaves a cache folder wherever the instructor happens to be.
    with tempfile.TemporaryDirectory() as cache:
        set_hypothesis_home_dir(cache)
        try:
            collect()
        finally:
            set_hypothesis_home_dir(None)
    return values[:count]

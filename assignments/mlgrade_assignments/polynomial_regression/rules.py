"""What every fair random split has in common, however it uses the generator."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

Split = Sequence[np.ndarray]
Calls = Sequence[Sequence[Any]]


def is_shuffled_partition(result: Split, expected: object, n: int, *_: object) -> str | None:
    names = ("training", "validation", "test")
    for name, part in zip(names, result, strict=True):
        if part.size and part.dtype.kind not in "iu":
            return f"The {name} indices are not integers, so they cannot index an array."
    found = [index for part in result for index in part.tolist()]
    if outside := [index for index in found if not 0 <= index < n]:
        return f"Index {outside[0]:g} is outside the range 0 to {n - 1}."
    if len(set(found)) < n:
        return f"Index {max(found, key=found.count):g} appears more than once."
    for name, part in zip(names, result, strict=True):
        # With 20 indices inside and 20 outside, a fair part does this once in 30 million times.
        if 20 <= len(part) <= n - 20 and np.count_nonzero(np.diff(np.sort(part)) > 1) < 2:
            return f"The {name} set is cut from consecutive indices, not drawn at random."
    return None


def _first_fault(results: Sequence[Split], calls: Calls) -> str | None:
    for result, call in zip(results, calls, strict=True):
        if fault := is_shuffled_partition(result, None, *call):
            return fault
    return None


def _members(split: Split) -> list[set[int]]:
    return [set(part.tolist()) for part in split]


def follows_the_seed(results: Sequence[Split], calls: Calls) -> str | None:
    """The first two calls have the same seed, and the third has another."""
    if fault := _first_fault(results, calls):
        return fault
    first, again, other = map(_members, results)
    if first != again:
        return "The same seed gave two different splits. Draw all randomness from `rng`."
    if any(a == b for a, b in zip(first, other, strict=True)):
        return "Two different seeds gave the same set. Does `rng` decide all three sets?"
    return None


def _overlap_is_plausible(chosen: np.ndarray, marked: np.ndarray) -> bool:
    """Whether the mask `chosen` could have been drawn with no regard to the mask `marked`.

    By Hoeffding's bound for sampling without replacement, a fair draw fails with probability
    below 2 exp(−22), or 6e-10.
    """
    n_chosen, n_marked, n_both = map(np.count_nonzero, (chosen, marked, chosen & marked))
    surplus = n_both - n_chosen * n_marked / len(marked)
    return bool(surplus**2 <= 11 * min(n_chosen, n_marked))


def _unrelated_masks(inside: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs of masks that are independent if `inside` is fair. Its length is a multiple of 120."""
    n = len(inside)
    for block in (1, n // 8, n // 4, n // 2):
        yield inside, np.arange(n) // block % 2 == 0
    for gap in range(1, 7):
        pairs = inside.reshape(-1, 2, gap)
        yield pairs[:, 0].ravel(), pairs[:, 1].ravel()


def is_well_mixed(results: Sequence[Split], calls: Calls) -> str | None:
    """Two large splits, from different seeds, show no pattern and nothing in common."""
    if fault := _first_fault(results, calls):
        return fault
    indices = np.arange(calls[0][0])
    for parts in zip(*results, strict=True):
        first, second = (np.isin(indices, part) for part in parts)
        pairs = [*_unrelated_masks(first), *_unrelated_masks(second), (first, second)]
        if not all(_overlap_is_plausible(*pair) for pair in pairs):
            return "The splits follow a pattern. Every split should be equally likely."
    return None


def gives_both_splits(results: Sequence[Split], calls: Calls) -> str | None:
    """Two rows split in two ways. A fair method gives just one, in 22 calls, once in 2²¹."""
    if fault := _first_fault(results, calls):
        return fault
    if all(_members(result) == _members(results[0]) for result in results):
        return f"All {len(results)} seeds gave the same split, although two are possible."
    return None

"""Whether markers agree: their means side by side, and like answers with unlike marks."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from statistics import NormalDist, fmean, pvariance
from typing import NamedTuple

from mlgrade.reports.review import Review, Row

# Of questions whose markers all agree, about this share has one of them pointed out.
FALSE_ALARMS = 0.05
MIN_MARKS = 8


class Marker(NamedTuple):
    """`items` is the share of their marks that have each item, by its id."""

    name: str
    marks: int
    mean: float
    others_mean: float | None
    stands_out: bool
    items: dict[int, float]


class Disagreement(NamedTuple):
    """The answers that are like `first`, by their points. Its own come first."""

    first: Row
    by_points: list[list[Row]]


def _is_judged(row: Row) -> bool:
    return row.first.is_marked and row.points is not None and not row.is_blank


def markers(review: Review) -> list[Marker]:
    """A group's mark counts once, and blank answers not at all."""
    rows, own = list(filter(_is_judged, review.rows)), defaultdict(list)
    for row in rows:
        own[row.marker].append(row)
    points = {name: [row.points or 0 for row in theirs] for name, theirs in own.items()}
    found, apart = [], beyond_chance(points)
    for name, theirs in sorted(own.items()):
        others = [row.points or 0 for row in rows if row.marker != name]
        uses = Counter(id for row in theirs for id in row.first.entry.items)
        items = {item.id: uses[item.id] / len(theirs) for item in review.rubric.items}
        means = fmean(points[name]), fmean(others) if others else None
        found.append(Marker(name, len(theirs), *means, name in apart, items))
    return found


def beyond_chance(points: Mapping[str, list[float]]) -> set[str]:
    """The markers whose mean is too far from the others' for a random share of the answers.

    The furthest is set aside first, or one harsh marker would make the fair ones look kind.
    """
    rest, found = dict(points), set[str]()
    while len(rest) > 1:
        errors = {name: _standard_errors(name, rest) for name in rest}
        furthest = max(errors, key=errors.__getitem__)
        if errors[furthest] < NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / len(points)):
            break
        if len(rest) == 2:  # nothing says which of the two is right
            return found | rest.keys()
        found.add(furthest)
        del rest[furthest]
    return found


def _standard_errors(name: str, points: Mapping[str, list[float]]) -> float:
    own = points[name]
    others = [one for other, theirs in points.items() if other != name for one in theirs]
    if min(len(own), len(others)) < MIN_MARKS or not (variance := pvariance(own + others)):
        return 0
    return abs(fmean(own) - fmean(others)) / math.sqrt(variance * (1 / len(own) + 1 / len(others)))


def disagreements(review: Review) -> list[Disagreement]:
    """The most alike first, and of those the furthest apart in marks."""
    rows, alike = review.rows, review.alike()
    judged = {n: row.points or 0 for n, row in enumerate(rows) if _is_judged(row)}
    near = {n: [(m, how) for m, how in alike(n) if m in judged] for n in judged}
    worst = {
        n: max(unlike)
        for n, points in judged.items()
        if (unlike := [(round(h, 2), gap) for m, h in near[n] if (gap := abs(judged[m] - points))])
    }
    found, shown = [], set()
    for n in sorted(worst, key=worst.__getitem__, reverse=True):
        if n not in shown:
            by_points = defaultdict(list)
            for m, _ in sorted(near[n], key=lambda one: (one[0] != n, -one[1])):
                by_points[judged[m]].append(rows[m])
                shown.add(m)
            found.append(Disagreement(rows[n], list(by_points.values())))
    return found

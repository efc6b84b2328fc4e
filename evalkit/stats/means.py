"""A mean rating with its 95% interval, and the gap between two such means."""

from collections.abc import Sequence
from math import erfc, fsum, hypot, sqrt
from typing import NamedTuple, TypeAlias

from evalkit.stats.differences import Difference
from evalkit.stats.rates import Estimate, Z
from evalkit.stats.significance import sign_flip

Ratings: TypeAlias = Sequence[Sequence[float]]
"""For each group of related cases, each case's mean rating. Most groups are one case."""

_TEST_STEPS = 25_200
"""The test counts in these parts of the scale, which keeps halves, thirds and fifths of a level exact."""


def mean_rating(groups: Ratings, low: float, high: float) -> Estimate:
    """The plain mean of the cases' means. The interval is that of the same ratings with one more at each end."""
    mean = _padded(groups, low, high)
    return Estimate(mean.value, *mean.interval(low, high))


def rating_gap(a: Ratings, b: Ratings, low: float, high: float) -> Difference:
    """`b` minus `a` on the same cases. The interval adds one extreme difference each way; the test flips signs."""
    span = high - low
    changes = [[second - first for first, second in zip(*pair, strict=True)] for pair in zip(a, b, strict=True)]
    gap = _padded(changes, -span, span)
    p_value = sign_flip(round(fsum(group) / span * _TEST_STEPS) for group in changes)
    return Difference(gap.value, *gap.interval(-span, span), p_value)


def unpaired_rating_gap(a: Ratings, b: Ratings, low: float, high: float) -> Difference:
    """`b` minus `a` on different cases. The interval and a normal test both rest on the two padded means."""
    first, second = _padded(a, low, high), _padded(b, low, high)
    gap = _PaddedMean(second.value - first.value, second.centre - first.centre, hypot(first.error, second.error))
    # Padding draws a small sample to the middle, which alone must not make a gap.
    least = min(abs(gap.value), abs(gap.centre)) if gap.value * gap.centre > 0 else 0
    return Difference(gap.value, *gap.interval(low - high, high - low), erfc(least / gap.error / sqrt(2)))


class _PaddedMean(NamedTuple):
    value: float
    centre: float
    """The mean with the two added values, and `error` its standard error."""
    error: float

    def interval(self, least: float, most: float) -> tuple[float, float]:
        low, high = min(self.value, self.centre - Z * self.error), max(self.value, self.centre + Z * self.error)
        return float(max(least, low)), float(min(most, high))


def _padded(groups: Ratings, least: float, most: float) -> _PaddedMean:
    totals = [(fsum(group), len(group)) for group in groups]
    cases = sum(size for _, size in totals)
    usual_size = cases / len(totals)
    padded = [*totals, (least * usual_size, usual_size), (most * usual_size, usual_size)]
    weight = cases + 2 * usual_size
    centre = fsum(total for total, _ in padded) / weight
    squares = fsum((total - size * centre) ** 2 for total, size in padded)
    error = sqrt(squares * len(padded) / (len(padded) - 1)) / weight
    return _PaddedMean(fsum(total for total, _ in totals) / cases, centre, error)

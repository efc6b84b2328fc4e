"""A mean rating with its 95% interval, and the gap between two on the same cases."""

from collections.abc import Sequence
from fractions import Fraction
from math import fsum, sqrt
from typing import TypeAlias

from evalkit.stats.differences import Difference
from evalkit.stats.rates import Estimate, Z
from evalkit.stats.significance import sign_flip

Ratings: TypeAlias = Sequence[Sequence[float]]
"""For each group of related cases, each case's mean rating. Most groups are one case."""

_TEST_STEPS = 25_200
"""The test counts in these parts of the scale, which keeps halves, thirds and fifths of a level exact."""


def mean_rating(groups: Ratings, low: float, high: float) -> Estimate:
    """The plain mean of the cases' means. The interval is that of the same ratings with one more at each end."""
    sizes = [len(group) for group in groups]
    value = fsum(fsum(group) for group in groups) / sum(sizes)
    return Estimate(value, *_padded_interval([fsum(group) / len(group) for group in groups], sizes, low, high, value))


def rating_gap(a: Ratings, b: Ratings, low: float, high: float) -> Difference:
    """`b` minus `a`. The interval adds one extreme difference each way, and the test is by sign flips."""
    span, sizes = high - low, [len(group) for group in a]
    moved = [fsum(second) - fsum(first) for first, second in zip(a, b, strict=True)]
    gap = fsum(moved) / sum(sizes)
    changes = [change / size for change, size in zip(moved, sizes, strict=True)]
    p_value = sign_flip(Fraction(round(change / span * _TEST_STEPS)) for change in moved)
    return Difference(gap, *_padded_interval(changes, sizes, -span, span, gap), p_value)


def _padded_interval(
    values: Sequence[float], sizes: Sequence[int], least: float, most: float, mean: float
) -> tuple[float, float]:
    usual_size = sum(sizes) / len(sizes)
    weighted = [*zip(values, sizes, strict=True), (least, usual_size), (most, usual_size)]
    weight = fsum(size for _, size in weighted)
    centre = fsum(value * size for value, size in weighted) / weight
    squares = fsum((size * (value - centre)) ** 2 for value, size in weighted)
    margin = Z * sqrt(squares * len(weighted) / (len(weighted) - 1)) / weight
    return float(max(least, min(mean, centre - margin))), float(min(most, max(mean, centre + margin)))

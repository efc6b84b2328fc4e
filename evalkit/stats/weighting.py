"""A weighted total over workloads, and how far its weights can move before another model leads."""

from collections.abc import Sequence
from math import fsum, hypot
from typing import NamedTuple

from evalkit.stats.rates import Estimate


class Bound(NamedTuple):
    """A weight at which the lead changes hands, and who takes it; or 0 or 1, and None, where no one does."""

    weight: float
    rival: int | None


def weighted_total(scores: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """The weighted mean of independent scores, with an interval recovered from theirs (MOVER). Weights add up to 1."""
    terms = list(zip(scores, weights, strict=True))
    total = fsum(weight * score.value for score, weight in terms)
    below = hypot(*(weight * (score.value - score.low) for score, weight in terms))
    above = hypot(*(weight * (score.high - score.value) for score, weight in terms))
    return Estimate(total, max(0.0, total - below), min(1.0, total + above))


def weight_range(
    scores: Sequence[Sequence[float]], weights: Sequence[float], leader: int, workload: int
) -> tuple[Bound, Bound]:
    """Between which weights for one workload the leader stays ahead, while the others keep their proportions.

    `scores` has a row per model and a column per workload. At least one other workload must have some weight.
    """
    others = [0 if index == workload else weight for index, weight in enumerate(weights)]
    lowest, highest = Bound(0.0, None), Bound(1.0, None)
    for rival, row in enumerate(scores):
        leads = [ours - theirs for ours, theirs in zip(scores[leader], row, strict=True)]
        here = round(leads[workload], 12)
        elsewhere = round(fsum(lead * weight for lead, weight in zip(leads, others, strict=True)) / fsum(others), 12)
        if elsewhere < 0 <= here and (crossing := elsewhere / (elsewhere - here)) > lowest.weight:
            lowest = Bound(crossing, rival)
        if here < 0 <= elsewhere and (crossing := elsewhere / (elsewhere - here)) < highest.weight:
            highest = Bound(crossing, rival)
    return lowest, highest

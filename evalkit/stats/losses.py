"""What failures cost on the average case, where some cost more than others."""

from collections.abc import Sequence
from math import fsum, sqrt
from typing import NamedTuple

from evalkit.stats.differences import Difference
from evalkit.stats.rates import Estimate, Z, wilson
from evalkit.stats.significance import sign_flip

_TEST_STEPS = 1_000
"""The test counts in these parts of the largest difference."""


class Exposure(NamedTuple):
    """Of one case, or one group of related cases."""

    cases: int
    at_stake: float
    lost: float
    """On the average attempt."""


def mean_loss(groups: Sequence[Exposure]) -> Estimate:
    """Wilson's interval for the share of the stakes that is lost. Where a few cases hold most, they count as few."""
    at_stake, lost = fsum(group.at_stake for group in groups), fsum(group.lost for group in groups)
    if not at_stake:
        return Estimate(0, 0, 0)
    share = wilson(lost / at_stake, at_stake**2 / fsum(group.at_stake**2 for group in groups))
    mean_stake = at_stake / sum(group.cases for group in groups)
    return Estimate(share.value * mean_stake, share.low * mean_stake, share.high * mean_stake)


def loss_gap(a: Sequence[Exposure], b: Sequence[Exposure]) -> Difference:
    """`b` minus `a` on the same cases. With equal stakes, the interval is `paired`'s."""
    changes = [(second.lost - first.lost, first.cases) for first, second in zip(a, b, strict=True)]
    cases, total = sum(size for _, size in changes), fsum(change for change, _ in changes)
    # One failure added each way, at the stakes' root mean square, keeps a lucky sample from looking sure.
    usual_size, usual_stake = cases / len(a), sqrt(fsum(group.at_stake**2 for group in a) / len(a))
    padded, weight = [*changes, (usual_stake, usual_size), (-usual_stake, usual_size)], cases + 2 * usual_size
    centre = total / weight
    margin = Z * sqrt(fsum((change - size * centre) ** 2 for change, size in padded)) / weight
    largest = max(abs(change) for change, _ in changes) or 1
    p_value = sign_flip(round(change / largest * _TEST_STEPS) for change, _ in changes)
    most = fsum(group.at_stake for group in a) / cases
    return Difference(total / cases, max(-most, centre - margin), min(most, centre + margin), p_value)

"""What failures cost on the average case, where some cost more than others."""

from collections.abc import Sequence
from math import fsum, inf, isclose, sqrt
from typing import NamedTuple

from evalkit.stats.differences import Difference
from evalkit.stats.rates import Estimate, Z, share_of, wilson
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
    low, high = share.low * mean_stake, share.high * mean_stake
    if not isclose(dearest := _dearest(groups), mean_stake):
        # How often costly cases come is also known only from these, so each loss is a share of the dearest.
        mixed = share_of([(group.lost / dearest, group.cases) for group in groups], trials_each=inf)
        low, high = min(low, mixed.low * dearest), max(high, mixed.high * dearest)
    return Estimate(share.value * mean_stake, low, high)


def _dearest(groups: Sequence[Exposure]) -> float:
    return max(group.at_stake / group.cases for group in groups)


def loss_gap(a: Sequence[Exposure], b: Sequence[Exposure]) -> Difference:
    """`b` minus `a` on the same cases. With equal stakes, the interval is `paired`'s."""
    changes = [(second.lost - first.lost, first.cases) for first, second in zip(a, b, strict=True)]
    cases, total = sum(size for _, size in changes), fsum(change for change, _ in changes)
    # One failure of the dearest kind added each way keeps a lucky sample from looking sure.
    usual_size, most = cases / len(a), _dearest(a)
    padded, weight = (
        [*changes, (most * usual_size, usual_size), (-most * usual_size, usual_size)],
        cases + 2 * usual_size,
    )
    centre = total / weight
    margin = Z * sqrt(fsum((change - size * centre) ** 2 for change, size in padded)) / weight
    largest = max(abs(change) for change, _ in changes) or 1
    p_value = sign_flip(round(change / largest * _TEST_STEPS) for change, _ in changes)
    return Difference(total / cases, max(-most, centre - margin), min(most, centre + margin), p_value)

import numpy as np
import pytest

from evalkit.stats import pass_rate
from evalkit.stats.weighting import weight_range, weighted_total


def test_a_total_is_surer_than_its_parts():
    part = pass_rate([1] * 15 + [0] * 5)
    assert vars(weighted_total([part], [1])) == pytest.approx(vars(part))
    total = weighted_total([part, part], [0.5, 0.5])
    assert part.low < total.low < total.value == part.value < total.high < part.high


@pytest.mark.parametrize("seed", range(10))
def test_the_lead_changes_hands_exactly_at_the_bounds(seed):
    generator = np.random.default_rng(seed)
    scores, weights = generator.random((4, 3)), generator.dirichlet([1, 1, 1])

    def leader_at(weight):
        return (scores @ [weight, *(weights[1:] / weights[1:].sum() * (1 - weight))]).argmax()

    leader = leader_at(weights[0])
    for bound, outward in zip(weight_range(scores, weights, leader, 0), (-1e-6, 1e-6), strict=True):
        assert leader_at(bound.weight - outward) == leader
        assert bound.weight in (0, 1) if bound.rival is None else leader_at(bound.weight + outward) == bound.rival

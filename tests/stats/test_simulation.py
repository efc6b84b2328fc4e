"""A shorter run of the simulation whose full table is in docs/statistics.md."""

import pytest
from scipy.stats import binom

from evalkit.stats import pass_rate
from tests.support.simulation import CASES, LIKENESS, RATES, comparisons, coverage

pytestmark = pytest.mark.slow


def test_exact_coverage_with_one_attempt():
    intervals = [pass_rate([1] * passed + [0] * (CASES - passed)) for passed in range(CASES + 1)]
    for rate in RATES:
        held = [passed for passed, interval in enumerate(intervals) if interval.low <= rate <= interval.high]
        assert binom.pmf(held, CASES, rate).sum() >= 0.92


@pytest.mark.parametrize("likeness", LIKENESS)
def test_coverage_with_five_attempts(likeness):
    assert min(coverage(rate, 5, likeness, 2_000) for rate in (0.05, 0.25, 0.5, 0.75, 0.95)) >= 0.91


@pytest.mark.parametrize("attempts", [(1, 1), (5, 5), (1, 5)])
def test_equal_models_rarely_get_a_winner(attempts):
    assert max(comparisons(rate, rate, *attempts, 0.5, 500)[1] for rate in (0.05, 0.5, 0.95)) <= 0.05


def test_a_large_gap_is_found():
    covered, found = comparisons(0.4, 0.9, 5, 5, 0.5, 300)
    assert covered >= 0.91
    assert found >= 0.9

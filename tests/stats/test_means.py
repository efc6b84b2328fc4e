"""Mean ratings, gaps between them, and agreement on ratings."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from evalkit.stats.means import mean_rating, rating_gap
from evalkit.stats.rating_agreement import rank_correlation, weighted_kappa
from tests.support.lumpy_ratings import SHAPES, coverage, gaps
from tests.support.summeval import ASPECTS, expert_and_judge

ENDS = (1, 5)


def alone(ratings):
    return [[rating] for rating in ratings]


def test_the_interval_is_that_of_the_ratings_with_one_more_at_each_end():
    ratings = [5] * 8 + [4] * 6 + [3, 3, 2, 1, 4.5, 3.5]
    padded, found = [*ratings, 1, 5], mean_rating(alone(ratings), *ENDS)
    assert found.value == pytest.approx(np.mean(ratings))
    assert (found.low, found.high) == pytest.approx(stats.norm.interval(0.95, np.mean(padded), stats.sem(padded)))


def test_twenty_fives_are_not_certain():
    found = mean_rating(alone([5] * 20), *ENDS)
    assert (round(found.low, 2), found.value, found.high) == (4.46, 5, 5)


def test_related_cases_are_one_piece_of_evidence():
    ratings = [5, 4, 2, 5, 3]
    assert mean_rating([[rating] * 4 for rating in ratings], *ENDS) == mean_rating(alone(ratings), *ENDS)
    assert mean_rating([[5, 5, 5], [1]], *ENDS).value == 4


def test_the_gap_is_tested_by_flipping_signs():
    a, b = np.array([3, 4, 2, 5, 4, 3, 1, 4, 10 / 3, 3]), np.array([5, 4, 4, 4, 5, 4.5, 3, 5, 4, 2])
    flips = stats.permutation_test((b - a,), np.mean, permutation_type="samples")
    gap, padded = rating_gap(alone(a), alone(b), *ENDS), [*(b - a), -4, 4]
    assert (gap.difference, gap.p_value) == pytest.approx((np.mean(b - a), flips.pvalue))
    assert (gap.low, gap.high) == pytest.approx(stats.norm.interval(0.95, np.mean(padded), stats.sem(padded)))


@pytest.mark.parametrize("name", SHAPES)
def test_lumpy_ratings_are_covered_at_twenty_cases(name):
    assert coverage(SHAPES[name], 2_000) >= 0.91


def test_two_samples_from_one_source_are_seldom_called_different():
    assert gaps(SHAPES["Ones and fives"], SHAPES["Ones and fives"], 2_000, paired=False)[1] <= 0.05


@pytest.mark.parametrize("seed", range(3))
def test_agreement_matches_statsmodels_and_scipy(seed):
    generator = np.random.default_rng(seed)
    first = generator.choice([1, 2, 4, 5], 40)
    second = np.clip(first + generator.integers(-2, 2, 40), *ENDS)
    table = np.histogram2d(first, second, bins=[np.arange(0.5, 6)] * 2)[0]
    pairs = list(zip(first.tolist(), second.tolist(), strict=True))
    assert weighted_kappa(pairs, ENDS, 40).value == pytest.approx(cohens_kappa(table, wt="quadratic").kappa)
    assert rank_correlation(pairs, ENDS, 40).value == pytest.approx(stats.spearmanr(first, second).statistic)


def test_a_numpy_with_another_default_stream_gives_the_same_range(monkeypatch):
    pairs = [(1, 2), (2, 2), (3, 5), (4, 4), (5, 4), (5, 5)] * 2
    exported = weighted_kappa(pairs, ENDS, 12)
    monkeypatch.setattr(np.random, "default_rng", lambda seed: np.random.Generator(np.random.PCG64DXSM(seed)))
    assert weighted_kappa(pairs, ENDS, 12) == exported


def test_agreement_is_undefined_where_ratings_do_not_vary():
    assert weighted_kappa([(5, 5)] * 12, ENDS, 12) is None
    assert rank_correlation([(5, 4), (5, 3)] * 6, ENDS, 12) is None
    assert weighted_kappa([(5, 4), (5, 3)] * 6, ENDS, 12).value == pytest.approx(0)


def test_summevals_published_ratings(reference):
    rated = {aspect: expert_and_judge(reference, aspect) for aspect in ASPECTS}
    passes = [(np.array(pairs) >= 4).sum(axis=0).tolist() for pairs in rated.values()]
    assert passes == [[679, 616], [1439, 1214], [1442, 784], [890, 118]]
    pairs = rated["coherence"]
    means = [mean_rating(alone(side), *ENDS).value for side in zip(*pairs, strict=True)]
    assert [round(figure, 3) for figure in (*means, rank_correlation(pairs, ENDS, 1600).value)] == [3.413, 3.167, 0.535]

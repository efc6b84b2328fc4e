import itertools
from fractions import Fraction
from math import sqrt

import choix
import numpy as np
import pytest
from scipy import stats as scipy_stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

import evalkit as ek
from evalkit.stats import paired, pass_rate
from evalkit.stats.agreement import cohen_kappa
from evalkit.stats.bradley_terry import POINTS_PER_LOGIT, bradley_terry
from evalkit.stats.differences import cases_to_settle, direction, unpaired
from evalkit.stats.significance import fisher_exact, holm, sign_flip


def two_runs(gained, lost, both, neither=0):
    pairs = [(0, 1)] * gained + [(1, 0)] * lost + [(1, 1)] * both + [(0, 0)] * neither
    return [[a] for a, _ in pairs], [[b] for _, b in pairs]


def test_three_gained_and_one_lost_name_no_winner():
    gap = paired(*two_runs(3, 1, 12, 4))
    assert (gap.difference, gap.p_value, direction(gap)) == (0.1, 0.625, 0)


@pytest.mark.parametrize(("gained", "lost"), [*itertools.product([0, 1, 6, 11], repeat=2), (5_200, 5_000)])
def test_one_attempt_is_mcnemar_with_bonett_and_price(gained, lost):
    gap = paired(*two_runs(gained, lost, 9))
    assert gap.p_value == pytest.approx(mcnemar([[9, lost], [gained, 0]], exact=True).pvalue)
    size = gained + lost + 9 + 2
    up, down = (gained + 1) / size, (lost + 1) / size
    margin = scipy_stats.norm.ppf(0.975) * sqrt((up + down - (up - down) ** 2) / size)
    assert (gap.low, gap.high) == pytest.approx((up - down - margin, up - down + margin))


@pytest.mark.parametrize("seed", range(5))
def test_repeats_use_the_exact_sign_flip_test(seed):
    generator = np.random.default_rng(seed)
    a, b = generator.random((10, 3)) < 0.4, generator.random((10, 5)) < 0.7
    changes = b.mean(axis=1) - a.mean(axis=1)
    totals = np.array(list(itertools.product([-1, 1], repeat=10))) @ changes
    theirs = scipy_stats.permutation_test((np.round(changes * 15),), np.sum, permutation_type="samples")
    gap, reverse = paired(a, b), paired(b, a)
    assert gap.p_value == pytest.approx(theirs.pvalue) == np.mean(np.abs(totals) >= abs(changes.sum()) - 1e-9)
    assert gap.difference == pytest.approx(changes.mean())
    assert (reverse.low, reverse.high, reverse.p_value) == pytest.approx((-gap.high, -gap.low, gap.p_value))


def test_too_many_sums_to_list_are_sampled():
    changes = [Fraction(size, 997) * (-1) ** (size % 7 < 3) for size in range(1, 990, 3)]
    changes += [Fraction(1, 991), Fraction(-1, 983)]
    z = float(sum(changes)) / sqrt(sum(change**2 for change in changes))
    assert sign_flip(changes) == pytest.approx(2 * scipy_stats.norm.sf(abs(z)), abs=0.01)


def test_groups_of_unequal_size_keep_the_plain_difference():
    a, b = [[0] * 8, [1], [1, 0]], [[1] * 8, [0], [1, 0]]
    gap = paired(a, b)
    assert gap.difference == pytest.approx(pass_rate(b).value - pass_rate(a).value)
    assert direction(gap) == 0


def test_the_interval_stays_within_what_is_possible():
    assert paired([[0]] * 3, [[1]] * 3).high == 1
    with pytest.raises(ek.EvalkitError, match="a has 2 and b has 1"):
        paired([[1], [0]], [[1]])


def test_a_winner_needs_both_the_interval_and_the_test():
    five, six = paired(*two_runs(5, 0, 15)), paired(*two_runs(6, 0, 14))
    assert five.low > 0
    assert (direction(five), direction(six), direction(six, p_value=0.06)) == (0, 1, 0)
    assert direction(paired(*two_runs(0, 6, 14))) == -1


@pytest.mark.parametrize(("gained", "lost"), [(3, 1), (4, 0), (7, 3)])
def test_the_cases_to_settle_a_gap_do_settle_it(gained, lost):
    needed = cases_to_settle(*two_runs(gained, lost, 20 - gained - lost), (gained - lost) / 20)
    draws = np.random.default_rng(0).multinomial(needed, [gained / 20, lost / 20, 1 - (gained + lost) / 20], 300)
    assert 0.75 <= np.mean([direction(paired(*two_runs(*draw))) == 1 for draw in draws]) <= 0.93


@pytest.mark.parametrize("counts", [(3, 10, 9, 12), (0, 5, 5, 5), (20, 20, 20, 20), (400, 1000, 1290, 3000)])
def test_separate_samples_use_fisher_and_newcombe(counts):
    passed_a, total_a, passed_b, total_b = counts
    gap = unpaired([1] * passed_a + [0] * (total_a - passed_a), [1] * passed_b + [0] * (total_b - passed_b))
    table = [[passed_a, total_a - passed_a], [passed_b, total_b - passed_b]]
    assert gap.p_value == fisher_exact(*counts) == pytest.approx(scipy_stats.fisher_exact(table).pvalue)
    theirs = confint_proportions_2indep(passed_b, total_b, passed_a, total_a, method="newcomb")
    assert (gap.low, gap.high) == pytest.approx(theirs)


def test_holm_agrees_with_statsmodels():
    p_values = [0.04, 0.001, 0.5, 0.04, 0.012, 0.9]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
    assert holm([]) == []


def test_repeats_that_agree_add_no_weight_to_separate_samples():
    a, b = [1] * 8 + [0] * 2, [1] + [0] * 7
    assert unpaired([[case] * 5 for case in a], [[case] * 5 for case in b]) == unpaired(a, b)


def test_kappa_agrees_with_statsmodels():
    first, second = np.random.default_rng(0).integers(3, size=(2, 50))
    table = scipy_stats.contingency.crosstab(first, second).count
    assert cohen_kappa(first.tolist(), second.tolist()) == pytest.approx(cohens_kappa(table).kappa)
    assert cohen_kappa([], []) is cohen_kappa([True] * 3, [True] * 3) is None


def tournament(generator, strengths, cases):
    """Each player gives one reply per case, so the games on a case are not independent."""
    qualities = strengths + generator.gumbel(size=(cases, len(strengths)))
    pairs = list(itertools.combinations(range(len(strengths)), 2))
    return [[(one, other, float(quality[one] > quality[other])) for one, other in pairs] for quality in qualities]


def test_ratings_agree_with_choix():
    cases = [*tournament(np.random.default_rng(0), np.array([1.0, 0.2, -0.3, -0.9]), 30), [(0, 3, 0.5)]]
    wins = (1 - np.eye(4)) / 2
    for one, other, result in itertools.chain(*cases):
        wins[one, other] += result
        wins[other, one] += 1 - result
    theirs = 1000 + POINTS_PER_LOGIT * choix.ilsr_pairwise_dense(wins)
    assert [rating.value for rating in bradley_terry(cases, 4)] == pytest.approx(theirs, abs=1e-4)


def test_rating_intervals_hold_the_truth():
    generator, strengths = np.random.default_rng(1), np.array([1.0, 0.2, -0.3, -0.9])
    held = [
        rating.low <= 1000 + POINTS_PER_LOGIT * strength <= rating.high
        for _ in range(300)
        for rating, strength in zip(bradley_terry(tournament(generator, strengths, 20), 4), strengths, strict=True)
    ]
    assert np.mean(held) >= 0.92


def test_a_sweep_has_a_finite_rating_and_strangers_have_none():
    winner, loser = bradley_terry([[(0, 1, 1.0)]] * 20, 2)
    assert loser.high < 1000 < winner.low < winner.value < winner.high < 2000
    assert bradley_terry([[(0, 1, 1.0)], [(2, 3, 0.0)]], 4) is bradley_terry([], 2) is None

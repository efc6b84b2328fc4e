import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

import evalkit as ek
from evalkit.stats import corrected_rate, paired
from evalkit.stats.corrected import Strata, Stratum, corrected, corrected_gap, grades_to_reach
from evalkit.stats.disagreements import Settled, gap_over_all, leader, level_of_batch
from tests.support.few_grades import corrected_coverage, false_winners, gap_coverage

B_ONLY, A_ONLY, NEITHER = Settled(False, True), Settled(True, False), Settled(False, False)


def test_a_judge_that_passes_everything_leaves_peoples_jeffreys_interval():
    rate = corrected_rate([True] * 500, [True] * 15 + [False] * 5 + [None] * 480)
    assert rate.value == pytest.approx(15.5 / 21)
    assert [rate.low, rate.high] == pytest.approx(beta.ppf([0.025, 0.975], 15.5, 5.5), abs=0.006)


def test_each_part_counts_by_its_share_however_the_grades_were_drawn():
    rate = corrected(Strata((Stratum(9_000, 9, 1), Stratum(1_000, 2, 8))))
    assert rate.value == pytest.approx(0.9 * 9.5 / 11 + 0.1 * 2.5 / 11, abs=1e-4)


def test_the_ends_allow_for_no_failure_and_no_pass():
    assert corrected_rate([1, 0] * 50, [1] * 20 + [None] * 80).high == 1
    assert corrected_rate([1, 0] * 50, [0] * 20 + [None] * 80).low == 0
    ungraded_half = corrected(Strata((Stratum(5_000, 20, 0), Stratum(5_000, 0, 0))))
    assert (ungraded_half.low < 0.5, ungraded_half.high) == (True, 1)


def test_lost_replies_count_as_failures():
    rate = corrected(Strata((Stratum(5_000, 20, 0),), lost=5_000))
    assert 0.48 < rate.value < 0.5 < rate.high < 0.52


def test_few_or_repeated_replies_widen_the_interval():
    def width(replies, worth=1):
        rate = corrected(Strata((Stratum(0.8 * replies, 16, 0), Stratum(0.2 * replies, 0, 4)), worth=worth))
        return rate.high - rate.low

    assert width(20) == pytest.approx(width(100, worth=0.2))
    assert width(20) > width(2_000) + 0.1


def test_pandas_and_numpy_values_are_read():
    plain = corrected_rate([True, False, None], [True, None, False])
    assert corrected_rate(pd.Series([True, False, None], dtype="boolean"), np.array([1, np.nan, 0])) == plain


@pytest.mark.parametrize(
    ("verdicts", "grades", "said"),
    [
        ([1, 0], [1], "2 verdicts and 1 grades"),
        ([1], [None], "No reply has a grade"),
        (["pass"], [1], "Item 1"),
        (1, [1], "as a list"),
        ([1], [4], "is 4"),
    ],
)
def test_bad_input_is_explained(verdicts, grades, said):
    with pytest.raises(ek.EvalkitError, match=said):
        corrected_rate(verdicts, grades)


def test_two_corrected_rates_are_compared_by_their_posteriors():
    weak, strong = Strata((Stratum(200, 8, 12),)), Strata((Stratum(200, 19, 1),))
    gap, same = corrected_gap(weak, strong), corrected_gap(weak, weak)
    assert gap.difference == pytest.approx(11 / 21)
    assert (gap.low > 0, gap.p_value < 0.01) == (True, True)
    assert (same.difference, same.low < 0 < same.high, same.p_value > 0.9) == (0, True, True)


def test_more_grades_reach_a_width_or_cannot():
    strata = Strata((Stratum(1_000, 10, 10),))
    assert 65 <= grades_to_reach(strata, 0.2) <= 80  # A share near a half needs about 93 in all.
    assert (grades_to_reach(strata, 0.5), grades_to_reach(strata, 0.01)) == (0, None)


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "judge"), [(0.5, "excellent"), (0.8, "useless"), (0.99, "harsh")])
def test_the_corrected_interval_holds_the_truth(rate, judge):
    assert corrected_coverage(rate, judge, 200, 300) >= 0.91


def test_the_gap_is_the_share_that_differ_times_the_lead_among_them():
    settled = [B_ONLY] * 13 + [A_ONLY] * 3 + [NEITHER] * 4
    among = paired([case.a_right for case in settled], [case.b_right for case in settled])
    many, few = gap_over_all(settled, 300_000, 1_000_000), gap_over_all(settled, 30, 100)
    assert many.difference == few.difference == pytest.approx(0.3 * 10 / 20)
    assert (many.low, many.high) == pytest.approx((0.3 * among.low, 0.3 * among.high), abs=1e-4)
    assert 0 < few.low < many.low < many.high < few.high


def test_later_batches_need_more_and_errors_decide_nothing():
    assert [level_of_batch(number) for number in (1, 2, 3)] == pytest.approx([0.04, 0.005, 0.0025])
    assert (leader([B_ONLY] * 6, 1), leader([A_ONLY] * 6, 1), leader([B_ONLY] * 6, 2)) == (1, -1, 0)
    assert leader([B_ONLY] * 15 + [A_ONLY] * 5, 1) == 0  # p is 0.041.
    assert leader([B_ONLY] * 3 + [Settled(False, True, had_error=True)] * 17, 1) == 0


def test_labelling_until_a_winner_shows_rarely_finds_a_false_one():
    assert false_winners(0.25, 1_000, batches=5) <= 0.05


def test_the_tiebreaks_interval_holds_the_truth():
    assert gap_coverage(0.3, 0.6, 0.2, 300, 300) >= 0.91

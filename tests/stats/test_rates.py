import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats
from statsmodels.stats.proportion import proportion_confint

import evalkit as ek
from evalkit.stats import bootstrap, pass_at_k, pass_hat_k, pass_rate
from evalkit.stats.rates import effective_size, tally
from evalkit.stats.resampling import bootstrap_ratio


def once(passed, total):
    return [[1]] * passed + [[0]] * (total - passed)


@pytest.mark.parametrize("total", [1, 2, 7, 20, 250])
def test_one_attempt_is_wilson(total):
    for passed in range(total + 1):
        rate = pass_rate(once(passed, total))
        assert rate.value == passed / total
        assert (rate.low, rate.high) == pytest.approx(proportion_confint(passed, total, method="wilson"), abs=1e-12)


@pytest.mark.parametrize(("passed", "total", "low", "high"), [(20, 20, 0.839, 1), (0, 20, 0, 0.161), (1, 1, 0.207, 1)])
def test_a_clean_sweep_is_never_certain(passed, total, low, high):
    rate = pass_rate(once(passed, total))
    assert (round(rate.low, 3), round(rate.high, 3)) == (low, high)


def test_repeats_that_agree_add_nothing():
    assert pass_rate([[1] * 5] * 15 + [[0] * 5] * 5) == pass_rate(once(15, 20))


def test_repeats_are_worth_between_the_cases_and_the_attempts():
    outcomes = (np.random.default_rng(0).random((20, 5)) < 0.6).astype(int)
    means = np.append(outcomes.mean(axis=1), [0, 1])
    expected = 20 / (means.var(ddof=1) / (means.mean() * (1 - means.mean())))
    assert 20 < expected < 100
    assert effective_size(tally(outcomes)) == pytest.approx(expected)
    assert effective_size(tally([[1, 0]] * 20)) == 40


def test_one_large_group_does_not_count_as_many_cases():
    grouped = pass_rate([[1] * 90, *once(5, 10)])
    assert grouped.value == 0.95
    assert grouped.low < pass_rate(once(10, 11)).low


def test_arrays_booleans_and_flat_lists_read_alike():
    expected = pass_rate(once(2, 3))
    for outcomes in ([True, True, False], np.array([[1.0], [1.0], [0.0]]), pd.Series([1, 1, 0]), iter([1, 1, 0])):
        assert pass_rate(outcomes) == expected


@pytest.mark.parametrize(
    "outcomes", [[], [[]], [[2]], [[0.5]], [[None]], ["pass"], [[pd.NA]], [[np.nan]], None, {0: 1}]
)
def test_anything_else_is_refused(outcomes):
    with pytest.raises(ek.EvalkitError, match="Give"):
        pass_rate(outcomes)


def test_a_score_loads_nothing_heavy():
    code = "import sys, evalkit; evalkit.stats.pass_rate([[1, 0]]); print({'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"


def test_bootstrap_of_a_pass_rate():
    estimate = bootstrap([1] * 126 + [0] * 74)
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx((0.63, 0.56, 0.70), abs=0.008)


def test_bootstrap_agrees_with_scipy_and_ignores_order():
    values = np.random.default_rng(1).lognormal(size=60)
    chance = np.random.default_rng(2)
    theirs = scipy_stats.bootstrap((values,), np.mean, method="percentile", random_state=chance).confidence_interval
    ours = bootstrap(values)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), rel=0.02)
    assert bootstrap(values[::-1]) == ours != bootstrap(values, seed=1)


def test_bootstrap_resamples_cases_not_attempts():
    assert bootstrap([[1.0] * 4, [3.0] * 4, [8.0] * 4]) == bootstrap([1, 3, 8])


def test_a_ratio_with_few_passes_has_no_upper_bound():
    estimate = bootstrap_ratio([(1.0, 1)] + [(1.0, 0)] * 9)
    assert (estimate.value, estimate.high) == (10, np.inf)


@pytest.mark.parametrize("values", [[], [None], [np.nan], ["3"], [[]], 3])
def test_bootstrap_refuses_what_is_not_a_number(values):
    with pytest.raises(ek.EvalkitError, match="Give"):
        bootstrap(values)


def test_pass_at_one_is_the_pass_rate():
    assert pass_at_k([[1] + [0] * 9], 1).value == 0.1
    outcomes = (np.random.default_rng(3).random((20, 4)) < 0.5).tolist()
    assert vars(pass_at_k(outcomes, 1)) == pytest.approx(vars(pass_rate(outcomes)))


def test_with_every_attempt_used_each_case_is_one_trial():
    outcomes = [[1, 1, 1], [1, 0, 0], [0, 0, 0], [0, 1, 1]]
    assert pass_at_k(outcomes, 3) == pass_rate(once(3, 4))
    assert pass_hat_k(outcomes, 3) == pass_rate(once(1, 4))


@pytest.mark.parametrize("measure", [pass_at_k, pass_hat_k])
def test_k_beyond_the_attempts_is_refused(measure):
    with pytest.raises(ek.EvalkitError, match="attempts=4"):
        measure([[0, 0]], 4)
    for k in (0, 1.5, True, "2"):
        with pytest.raises(ek.EvalkitError, match="whole number"):
            measure([[0, 0]], k)


def test_a_table_is_read_by_its_rows_and_not_its_headers():
    rows = [[1, 1], [1, 1], [1, 0]]
    for measure in (ek.stats.pass_rate, ek.stats.bootstrap, lambda cases: ek.stats.pass_hat_k(cases, 2)):
        assert measure(pd.DataFrame(rows)) == measure(rows)

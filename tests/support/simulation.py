"""Seeded studies of twenty cases with a known truth, to count how often the statistics mislead."""

import numpy as np

from evalkit.stats import paired, pass_rate
from evalkit.stats.differences import direction

CASES = 20
RATES = [percent / 100 for percent in range(5, 100, 5)]
# How alike one case's attempts are: not at all, half, or always the same.
LIKENESS = (0.0, 0.5, 1.0)


def case_chances(generator, rate, likeness, studies):
    """Each case's own chance of passing: beta-distributed about the true rate."""
    if likeness == 0:
        return np.full((studies, CASES), rate)
    if likeness == 1:
        return (generator.random((studies, CASES)) < rate).astype(float)
    strength = 1 / likeness - 1
    return generator.beta(rate * strength, (1 - rate) * strength, (studies, CASES))


def attempt(generator, chances, attempts):
    return (generator.random((*chances.shape, attempts)) < chances[..., None]).astype(int).tolist()


def coverage(rate, attempts, likeness, studies):
    """The share of intervals that hold the true pass rate."""
    generator = np.random.default_rng([1, round(rate * 100), attempts, round(likeness * 100)])
    runs = attempt(generator, case_chances(generator, rate, likeness, studies), attempts)
    return sum(estimate.low <= rate <= estimate.high for estimate in map(pass_rate, runs)) / studies


def comparisons(rate_a, rate_b, attempts_a, attempts_b, likeness, studies):
    """How often the interval holds the true gap, and how often a winner is named. Each side has its own hard cases."""
    generator = np.random.default_rng([2, round(rate_a * 100), round(rate_b * 100), attempts_a, attempts_b])
    a = attempt(generator, case_chances(generator, rate_a, likeness, studies), attempts_a)
    b = attempt(generator, case_chances(generator, rate_b, likeness, studies), attempts_b)
    gaps = list(map(paired, a, b))
    covered = sum(gap.low <= rate_b - rate_a <= gap.high for gap in gaps)
    return covered / studies, sum(direction(gap) != 0 for gap in gaps) / studies

"""Simulated studies of twenty cases rated from 1 to 5, where most ratings fall on one or two levels."""

from functools import cache
from itertools import combinations

import numpy as np

from evalkit.stats.differences import direction
from evalkit.stats.means import mean_rating, rating_gap, unpaired_rating_gap

CASES = 20
LEVELS = np.arange(1, 6)
SHAPES = {
    "Nearly all fives": (0, 0, 0.01, 0.04, 0.95),
    "Fives, with a rare one": (0.05, 0, 0, 0, 0.95),
    "Fives, with one in seven a one": (0.14, 0, 0, 0, 0.86),
    "Fours and fives": (0, 0, 0, 0.5, 0.5),
    "Mostly fours": (0.02, 0.03, 0.1, 0.75, 0.1),
    "Leaning high": (0.05, 0.05, 0.1, 0.3, 0.5),
    "Ones and fives": (0.5, 0, 0, 0, 0.5),
    "Even": (0.2, 0.2, 0.2, 0.2, 0.2),
}


def many_shapes(random):
    """Every two levels in shares of 1% to 99%, then random shapes that heap up on a few levels."""
    for one, other in combinations(range(len(LEVELS)), 2):
        for share in np.arange(1, 100) / 100:
            shape = np.zeros(len(LEVELS))
            shape[[one, other]] = share, 1 - share
            yield shape
    yield from np.random.default_rng(0).dirichlet([0.3] * len(LEVELS), random)


def coverage(shape, studies):
    """With one attempt at each case."""
    counts = np.random.default_rng(0).multinomial(CASES, shape, studies)
    _, first, times = np.unique(counts @ (CASES + 1) ** np.arange(len(LEVELS)), return_index=True, return_counts=True)
    truth = LEVELS @ shape
    return times @ [_holds(_mean_of(tuple(seen)), truth) for seen in counts[first].tolist()] / studies


def coverage_with_repeats(shape, studies, attempts=3):
    """Half of a case's attempts repeat its usual rating."""
    generator = np.random.default_rng(0)
    usual = generator.choice(LEVELS, (studies, CASES, 1), p=shape)
    fresh = generator.choice(LEVELS, (studies, CASES, attempts), p=shape)
    means = np.where(generator.random(fresh.shape) < 0.5, usual, fresh).mean(axis=2)
    return np.mean([_holds(mean_rating(_alone(study), 1, 5), LEVELS @ shape) for study in means])


def gaps(first, second, studies, *, paired=True):
    """How often the interval holds the true gap, and how often either run is called higher."""
    generator, gap = np.random.default_rng(0), rating_gap if paired else unpaired_rating_gap
    a, b = (generator.choice(LEVELS, (studies, CASES), p=shape) for shape in (first, second))
    found = [gap(_alone(one), _alone(other), 1, 5) for one, other in zip(a, b, strict=True)]
    truth = LEVELS @ second - LEVELS @ first
    return np.mean([_holds(each, truth) for each in found]), np.mean([bool(direction(each)) for each in found])


@cache
def _mean_of(counts):
    return mean_rating(_alone(np.repeat(LEVELS, counts)), 1, 5)


def _alone(ratings):
    return [[rating] for rating in ratings.tolist()]


def _holds(interval, truth):
    return interval.low - 1e-9 <= truth <= interval.high + 1e-9

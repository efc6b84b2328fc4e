"""How far two raters' ratings agree: in size, by weighted kappa, and in order, by Spearman's correlation."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from evalkit.stats.rates import Estimate

Numbers: TypeAlias = NDArray[np.float64]
_Measure: TypeAlias = Callable[[Numbers, Numbers, Numbers], Numbers]

_DRAWS = 2_000
_PRIOR_PAIRS = 1.0
_PRIOR_LEVELS = 5
_NO_SPREAD = 1e-12


def weighted_kappa(
    pairs: Sequence[tuple[float, float]], ends: tuple[float, float], worth: float, stand_for: Sequence[float] = ()
) -> Estimate | None:
    """With quadratic weights. `worth` is how many independent pairs these amount to. None if all ratings are one."""
    return _estimate(_kappa, pairs, ends, worth, stand_for)


def rank_correlation(
    pairs: Sequence[tuple[float, float]], ends: tuple[float, float], worth: float, stand_for: Sequence[float] = ()
) -> Estimate | None:
    """Spearman's, with tied ratings sharing their ranks. None if either rater gave only one rating."""
    return _estimate(_spearman, pairs, ends, worth, stand_for)


def weighted_bias(
    pairs: Sequence[tuple[float, float]], ends: tuple[float, float], worth: float, stand_for: Sequence[float]
) -> Estimate | None:
    """How much higher the second rates, where the pairs `stand_for` unequal shares of the whole."""
    return _estimate(lambda first, second, shares: shares @ (second - first), pairs, ends, worth, stand_for)


def _estimate(
    measure: _Measure,
    pairs: Sequence[tuple[float, float]],
    ends: tuple[float, float],
    worth: float,
    stand_for: Sequence[float],
) -> Estimate | None:
    """A Bayesian bootstrap, with a little weight on every pair of levels so that perfect agreement is not certain."""
    each = list(stand_for) or [1.0] * len(pairs)
    worth *= sum(each) ** 2 / sum(weight**2 for weight in each) / len(each)  # Kish's count.
    seen: dict[tuple[float, float], float] = {}
    for pair, weight in zip(pairs, each, strict=True):
        seen[pair] = seen.get(pair, 0) + weight
    unseen = list(product(np.linspace(*ends, _PRIOR_LEVELS).tolist(), repeat=2))
    first, second = np.array([*seen, *unseen], dtype=float).T
    shares = np.array([*seen.values(), *[0] * len(unseen)]) / sum(each)
    value = measure(first, second, shares[np.newaxis]).item()
    if np.isnan(value):
        return None
    weights = np.where(shares > 0, shares * worth, _PRIOR_PAIRS / len(unseen))
    random = np.random.RandomState(0)  # Its stream is frozen, so that any later numpy verifies the same figures.
    draws = measure(first, second, random.dirichlet(weights, _DRAWS))
    low, high = np.quantile(np.nan_to_num(draws), [0.025, 0.975]).round(6).tolist()
    return Estimate(value, min(low, value), max(high, value))


def _kappa(first: Numbers, second: Numbers, shares: Numbers) -> Numbers:
    """One less the mean squared difference, over what it would be if the ratings were paired at random."""
    by_chance = shares @ first**2 + shares @ second**2 - 2 * (shares @ first) * (shares @ second)
    return 1 - _ratio(shares @ (first - second) ** 2, by_chance)


def _spearman(first: Numbers, second: Numbers, shares: Numbers) -> Numbers:
    one, other = _centred_ranks(first, shares), _centred_ranks(second, shares)
    spread = np.sqrt((shares * one**2).sum(axis=1) * (shares * other**2).sum(axis=1))
    return np.clip(_ratio((shares * one * other).sum(axis=1), spread), -1, 1)


def _centred_ranks(ratings: Numbers, shares: Numbers) -> Numbers:
    levels, places = np.unique(ratings, return_inverse=True)
    at_level = np.array([np.bincount(places, draw, len(levels)) for draw in shares])
    ranks: Numbers = at_level.cumsum(axis=1) - at_level / 2 - 0.5
    return ranks[:, places]


def _ratio(above: Numbers, below: Numbers) -> Numbers:
    ratio: Numbers = above / np.where(below > _NO_SPREAD, below, np.nan)
    return ratio

"""Exact two-sided tests, and the correction for making many of them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd, lcm

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05

_MOST_EXACT_STEPS = 200_000_000
_RANDOM_FLIPS = 20_000


def sign_flip(differences: Iterable[Fraction | int]) -> float:
    """The chance of a total this far from zero if each sign were a coin's toss. On ±1s it is exact McNemar."""
    moved = {Fraction(difference): times for difference, times in Counter(differences).items() if difference}
    if not moved:
        return 1.0
    scale = lcm(*(difference.denominator for difference in moved))
    unit = gcd(*(int(difference * scale) for difference in moved))
    sizes: Counter[int] = Counter()
    for difference, times in moved.items():
        sizes[abs(int(difference * scale)) // unit] += times
    observed = abs(sum(int(difference * scale) * times for difference, times in moved.items())) // unit
    span = sum(size * times for size, times in sizes.items())
    if span * (sizes.total() - max(sizes.values()) + 10) > _MOST_EXACT_STEPS:
        return _flip_at_random(sizes, observed)
    chances = _chances_of_each_total(sizes)
    return _tidy(chances[np.abs(2 * np.arange(span + 1) - span) >= observed].sum())


def _chances_of_each_total(sizes: Counter[int]) -> NDArray[np.float64]:
    """The distribution of the sum of the sizes that came up positive."""
    from scipy.stats import binom  # It is slow to import, and most sessions compare nothing.

    (size, times), *others = sizes.most_common()
    chances = np.zeros(size * times + 1)
    chances[::size] = binom.pmf(np.arange(times + 1), times, 0.5)
    for size, times in others:
        for _ in range(times):
            gap = np.zeros(size)
            chances = (np.concatenate([chances, gap]) + np.concatenate([gap, chances])) / 2
    return chances


def _flip_at_random(sizes: Counter[int], observed: int) -> float:
    generator = np.random.default_rng(0)
    totals = np.zeros(_RANDOM_FLIPS)
    for size, times in sorted(sizes.items()):
        totals += size / max(sizes) * (2 * generator.binomial(times, 0.5, _RANDOM_FLIPS) - times)
    return (int((np.abs(totals) >= observed / max(sizes) - 1e-9).sum()) + 1) / (_RANDOM_FLIPS + 1)


def fisher_exact(passed_a: int, total_a: int, passed_b: int, total_b: int) -> float:
    """The chance of a split of the passes this unlikely, if two separate groups passed at the same rate.

    scipy's gives the same, but too slowly for the review, which tests every slice after each key.
    """
    passed = passed_a + passed_b
    fewest = max(0, passed - total_b)
    splits = np.arange(fewest, min(total_a, passed), dtype=float)
    ratios = (total_a - splits) * (passed - splits) / ((splits + 1) * (total_b - passed + splits + 1))
    logs = np.concatenate([[0.0], np.cumsum(np.log(ratios))])
    logs -= logs.max()
    chances = np.exp(logs)
    return _tidy(chances[logs <= logs[passed_a - fewest] + 1e-7].sum() / chances.sum())


def places(scores: Mapping[int, float], wins: Collection[tuple[int, int]]) -> dict[int, int]:
    """Each player's place, where `wins` holds (winner, loser) for the pairs that clearly differ.

    Going down by score, players share a place until one clearly differs from any who hold it. Counting who beat
    whom instead could put a lower score above a higher one.
    """
    placed: dict[int, int] = {}
    tier: list[int] = []
    for score in sorted(set(scores.values()), reverse=True):
        level = [player for player in scores if scores[player] == score]
        if any((one, other) in wins or (other, one) in wins for one in tier for other in level):
            tier = []
        placed |= dict.fromkeys(level, len(placed) - len(tier) + 1)
        tier += level
    return placed


def tied_with(player: int, players: Iterable[int], wins: Collection[tuple[int, int]]) -> list[int]:
    """The others who are neither clearly better nor clearly worse."""
    return [
        other for other in players if other != player and (player, other) not in wins and (other, player) not in wins
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given: the chance of any false finding stays within the level."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, p_values[index] * (len(p_values) - place)))
        adjusted[index] = highest
    return adjusted


def _tidy(p_value: float) -> float:
    """Drop the noise that rounding leaves in the last digits, so that 0.625 is 0.625."""
    return min(1.0, float(f"{p_value:.12g}"))

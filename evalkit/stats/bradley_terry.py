"""Bradley–Terry ratings from pairwise preferences, on the Elo scale."""

from collections.abc import Sequence
from math import log
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from evalkit.stats.rates import Estimate, Z

AVERAGE_RATING = 1000
POINTS_PER_LOGIT = 400 / log(10)

Game: TypeAlias = tuple[int, int, float]
"""Two players by number, and the first one's result: 1 for a win, 0.5 for a tie, 0 for a loss."""
Array: TypeAlias = NDArray[np.float64]


def bradley_terry(cases: Sequence[Sequence[Game]], players: int) -> list[Estimate] | None:
    """Each player's rating, from the games played on each case. None until games link every player to the others.

    Each pair that met is given one extra tie, so that a clean sweep has a finite rating.
    """
    games = np.array([game for case in cases for game in case], dtype=float).reshape(-1, 3)
    sides = np.eye(players)[games[:, 0].astype(int)] - np.eye(players)[games[:, 1].astype(int)]
    if not len(games) or np.linalg.matrix_rank(sides) < players - 1:
        return None
    pairs = np.unique(np.sort(games[:, :2].astype(int), axis=1), axis=0)
    ties = np.eye(players)[pairs[:, 0]] - np.eye(players)[pairs[:, 1]]
    strengths, covariance = _fit(np.vstack([sides, ties]), np.concatenate([games[:, 2], np.full(len(ties), 0.5)]))

    # Games on one case share its replies. The sandwich estimate allows for that, but collapses on a clean sweep.
    surprises = np.zeros((len(cases), players))
    case_of_game = np.repeat(np.arange(len(cases)), [len(case) for case in cases])
    np.add.at(surprises, case_of_game, sides * (games[:, 2] - _win_chance(sides, strengths))[:, None])
    clustered = covariance @ surprises.T @ surprises @ covariance * len(cases) / max(len(cases) - 1, 1)
    margins = Z * POINTS_PER_LOGIT * np.sqrt(np.maximum(np.diag(covariance), np.diag(clustered)))
    ratings = AVERAGE_RATING + POINTS_PER_LOGIT * strengths
    return [
        Estimate(rating, rating - margin, rating + margin)
        for rating, margin in zip(ratings.tolist(), margins.tolist(), strict=True)
    ]


def _win_chance(sides: Array, strengths: Array) -> Array:
    odds_against: Array = np.exp(-sides @ strengths)
    return 1 / (1 + odds_against)


def _fit(sides: Array, results: Array) -> tuple[Array, Array]:
    """Strengths that average zero, by Newton's method, and their covariance."""
    strengths = np.zeros(sides.shape[1])
    for _ in range(200):
        chances = _win_chance(sides, strengths)
        covariance = np.linalg.pinv(sides.T @ (sides * (chances * (1 - chances))[:, None]), 1e-10, hermitian=True)
        step = covariance @ sides.T @ (results - chances)
        longest = np.abs(step).max()
        strengths += step / max(longest, 1)
        if longest < 1e-9:
            break
    return strengths, covariance.astype(np.float64)

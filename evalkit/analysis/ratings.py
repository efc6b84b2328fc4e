"""The mean rating of some rows, with its interval and its spread."""

from collections import Counter
from collections.abc import Sequence
from math import floor, fsum

from evalkit.analysis.rows import Row, cluster_of
from evalkit.scale import Scale
from evalkit.schema import RatingFigures
from evalkit.stats.means import Ratings, mean_rating

_BANDS = 10


def rating_of(rows: Sequence[Row], ratings: Sequence[float | None] | None = None) -> RatingFigures | None:
    """None without a scale. A missing rating counts as the lowest, so an error can never raise the mean.

    `ratings` stand in for the rows' own, as those on one criterion do.
    """
    scale = rows[0].scale if rows else None
    if scale is None:
        return None
    ratings = [row.rating for row in rows] if ratings is None else ratings
    given = [rating for rating in ratings if rating is not None]
    mean = mean_rating(_by_cluster(rows, ratings, scale), *scale.ends) if has_mean(rows) else None
    return {
        "value": mean.value if mean else None,
        "low": mean.low if mean else None,
        "high": mean.high if mean else None,
        "lowest": scale.low,
        "highest": scale.high,
        "missing": len(rows) - len(given),
        "spread": _spread(given, scale),
    }


def has_mean(rows: Sequence[Row]) -> bool:
    """As for a pass rate. Nor is there one where replies pass and none is rated, since then nothing gives ratings."""
    outcomes = {row.outcome for row in rows}
    if "pending" in outcomes or outcomes <= {"error"}:
        return False
    return "pass" not in outcomes or any(row.rating is not None for row in rows)


def case_rating(attempts: Sequence[Row], scale: Scale) -> float:
    return _mean([row.rating for row in attempts], scale)


def ratings_by_cluster(rows: Sequence[Row], scale: Scale) -> Ratings:
    return _by_cluster(rows, [row.rating for row in rows], scale)


def _by_cluster(rows: Sequence[Row], ratings: Sequence[float | None], scale: Scale) -> Ratings:
    clusters: dict[tuple[str, str], dict[str, list[float | None]]] = {}
    for row, rating in zip(rows, ratings, strict=True):
        clusters.setdefault(cluster_of(row.case), {}).setdefault(row.case.id, []).append(rating)
    return [[_mean(attempts, scale) for attempts in cases.values()] for cases in clusters.values()]


def _mean(ratings: Sequence[float | None], scale: Scale) -> float:
    return fsum(scale.low if rating is None else rating for rating in ratings) / len(ratings)


def _spread(ratings: Sequence[float], scale: Scale) -> dict[str, int]:
    """By level, rounded down. A long scale, or one from 0 to 1, is cut into ten bands."""
    span = scale.high - scale.low
    if 1 < span <= _BANDS:
        levels = Counter(map(floor, ratings))
        return {str(level): levels[level] for level in range(scale.low, scale.high + 1)}
    bands = Counter(min(floor(round((rating - scale.low) * _BANDS / span, 9)), _BANDS - 1) for rating in ratings)
    edges = [scale.low + span * band / _BANDS for band in range(_BANDS + 1)]
    return {f"{edges[band]:g} to {edges[band + 1]:g}": bands[band] for band in range(_BANDS)}

"""The mean rating of some rows, with its interval and its spread, and the words for it."""

from collections import Counter
from collections.abc import Sequence
from math import floor, fsum

from evalkit.analysis.rows import Row, by_case, by_cluster
from evalkit.scale import Scale
from evalkit.schema import RatingFigures
from evalkit.stats.means import Ratings, mean_rating
from evalkit.stats.rates import Estimate
from evalkit.wording import count, mean_text

_BANDS = 10


def rating_of(rows: Sequence[Row]) -> RatingFigures | None:
    """None without a scale. A missing rating counts as the lowest, so an error can never raise the mean."""
    scale = rows[0].scale if rows else None
    if scale is None:
        return None
    given = [row.rating for row in rows if row.rating is not None]
    mean = mean_rating(ratings_by_cluster(rows, scale), *scale.ends) if has_mean(rows) else None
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


def rating_estimate(rating: RatingFigures | None) -> Estimate | None:
    if rating is None or rating["value"] is None or rating["low"] is None or rating["high"] is None:
        return None
    return Estimate(rating["value"], rating["low"], rating["high"])


def case_rating(attempts: Sequence[Row], scale: Scale) -> float:
    return fsum(scale.low if row.rating is None else row.rating for row in attempts) / len(attempts)


def ratings_by_cluster(rows: Sequence[Row], scale: Scale) -> Ratings:
    return [[case_rating(attempts, scale) for attempts in by_case(cluster).values()] for cluster in by_cluster(rows)]


def rating_headline(rating: RatingFigures) -> str:
    """`Mean rating 4.15 on a scale of 1 to 5`, never without the ratings that are missing."""
    if rating["value"] is None:
        return "No mean rating yet" if any(rating["spread"].values()) else "No reply has a rating"
    text = f"Mean rating {mean_text(rating['value'])} on a scale of {rating['lowest']} to {rating['highest']}"
    missing = f", with {count(rating['missing'], 'missing rating')} counted as {rating['lowest']}"
    return text + missing if rating["missing"] else text


def rating_range(rating: RatingFigures) -> str:
    return "" if rating["value"] is None else f"{mean_text(rating['low'])} to {mean_text(rating['high'])}"


def rating_sentence(rating: RatingFigures) -> str:
    expect = "" if rating["value"] is None else f" On cases like these, expect {rating_range(rating)}."
    return f"{rating_headline(rating)}.{expect}"


def rating_cell(rating: RatingFigures | None) -> str:
    """`4.15 (3.70 to 4.45), 2 missing`, for a table."""
    if rating is None or rating["value"] is None:
        return ""
    missing = f", {rating['missing']:,} missing" if rating["missing"] else ""
    return f"{mean_text(rating['value'])} ({rating_range(rating)}){missing}"


def spread_text(rating: RatingFigures) -> str:
    """`2 rated 3, 8 rated 4, 9 rated 5, 1 missing`."""
    counts = [f"{number:,} rated {level}" for level, number in rating["spread"].items() if number]
    return ", ".join([*counts, f"{rating['missing']:,} missing"] if rating["missing"] else counts)


def _spread(ratings: Sequence[float], scale: Scale) -> dict[str, int]:
    """By level, rounded down. A long scale, or one from 0 to 1, is cut into ten bands."""
    span = scale.high - scale.low
    if 1 < span <= _BANDS:
        levels = Counter(map(floor, ratings))
        return {str(level): levels[level] for level in range(scale.low, scale.high + 1)}
    bands = Counter(min(floor(round((rating - scale.low) * _BANDS / span, 9)), _BANDS - 1) for rating in ratings)
    edges = [scale.low + span * band / _BANDS for band in range(_BANDS + 1)]
    return {f"{edges[band]:g} to {edges[band + 1]:g}": bands[band] for band in range(_BANDS)}

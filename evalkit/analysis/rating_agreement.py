"""How far a judge's ratings agree with a person's, or one person's with another's."""

from collections.abc import Sequence
from typing import NamedTuple

from typing_extensions import TypedDict

from evalkit.analysis.rating_words import signed_gap
from evalkit.analysis.rows import Row, in_clusters
from evalkit.stats.means import rating_gap
from evalkit.stats.rates import Estimate
from evalkit.stats.rating_agreement import rank_correlation, weighted_bias, weighted_kappa
from evalkit.wording import count, mean_text


class RatedTwice(NamedTuple):
    """Two ratings of one reply. `tried` is measured against `standard`."""

    row: Row
    standard: float
    tried: float
    weight: float = 1.0
    """How much of the run it stands for, where replies were drawn by verdict."""


class Measured(TypedDict):
    value: float
    low: float
    high: float


class RatingAgreement(TypedDict):
    total: int
    same: int
    """How many got the very same rating from both."""
    weighted_kappa: Measured | None
    rank_correlation: Measured | None
    bias: Measured
    """How much higher the one that is tried rates, on average."""


def rating_agreement(pairs: Sequence[RatedTwice], fewest: int) -> RatingAgreement | None:
    if len(pairs) < fewest or (scale := pairs[0].row.scale) is None:
        return None
    groups, ratings = in_clusters((pair.row, pair) for pair in pairs), [(pair.standard, pair.tried) for pair in pairs]
    standard, tried = [[p.standard for p in group] for group in groups], [[p.tried for p in group] for group in groups]
    bias = rating_gap(standard, tried, *scale.ends)
    weights, lean = [pair.weight for pair in pairs], Estimate(bias.difference, bias.low, bias.high)
    if len(set(weights)) > 1:
        lean = weighted_bias(ratings, scale.ends, len(groups), weights) or lean
    return {
        "total": len(pairs),
        "same": sum(pair.standard == pair.tried for pair in pairs),
        "weighted_kappa": measured(weighted_kappa(ratings, scale.ends, len(groups), weights)),
        "rank_correlation": measured(rank_correlation(ratings, scale.ends, len(groups), weights)),
        "bias": {"value": lean.value, "low": lean.low, "high": lean.high},
    }


def rating_reading(found: RatingAgreement, standard: str, tried: str) -> str:
    bias, order = found["bias"], found["rank_correlation"]
    gap = f"{signed_gap(bias['value'])} on average, likely {signed_gap(bias['low'])} to {signed_gap(bias['high'])}"
    lean = "higher" if bias["low"] > 0 else "lower" if bias["high"] < 0 else "neither clearly higher nor lower"
    if order is None:
        ordering = "One of them gave every reply the same rating, so their order can't be compared."
    elif order["low"] <= 0:
        ordering = "They do not clearly put the replies in the same order."
    else:
        ordering = f"They put the replies in {'much' if order['low'] >= 0.6 else 'partly'} the same order."
    rated = count(found["total"], "reply", "replies")
    return f"On {rated} rated by both, {tried} rates {lean} than {standard} ({gap}). {ordering}"


def rating_lines(found: RatingAgreement) -> list[str]:
    named = {"Weighted kappa": found["weighted_kappa"], "Rank correlation": found["rank_correlation"]}
    return [
        f"{name}: {mean_text(figure['value'])} ({mean_text(figure['low'])} to {mean_text(figure['high'])})."
        for name, figure in named.items()
        if figure
    ]


def measured(estimate: Estimate | None) -> Measured | None:
    return Measured(value=estimate.value, low=estimate.low, high=estimate.high) if estimate else None

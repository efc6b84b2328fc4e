"""Scores on several workloads side by side, with a total only where weights are given."""

from collections.abc import Mapping, Sequence
from math import fsum, inf, isclose
from numbers import Real
from typing import TypeAlias

from typing_extensions import TypedDict

from evalkit.analysis.estimates import estimate_of
from evalkit.comparison.figures import EstimateFigures, StandingScore, estimate_figures, share_words
from evalkit.comparison.ranking.table import RankingTable
from evalkit.errors import EvalkitError
from evalkit.stats.rates import Estimate
from evalkit.stats.weighting import weight_range, weighted_total
from evalkit.wording import did_you_mean, listing, percent

_Totals: TypeAlias = Mapping[str, EstimateFigures]
"""By label, the highest first."""


class OverallLine(TypedDict):
    label: str
    scores: list[StandingScore | None]
    """None for a workload that it was not run on."""
    total: EstimateFigures | None


class WeightBound(TypedDict):
    weight: float
    rival: str | None
    """Who leads beyond it."""


class WeightRange(TypedDict):
    """Between which weights of one workload the leader stays ahead."""

    workload: str
    weight: float
    low: WeightBound
    high: WeightBound


class Overall(TypedDict):
    workloads: list[str]
    weights: list[float] | None
    lines: list[OverallLine]
    ranges: list[WeightRange]
    advice: list[str]


def checked_weights(weights: Mapping[str, float], names: Sequence[str]) -> dict[str, float]:
    if len(names) < 2:
        raise EvalkitError(f"Weights add up several workloads, but all of these runs are of {names[0]}.")
    example = f"weights={dict.fromkeys(names, 1)}"
    if not isinstance(weights, Mapping):
        raise EvalkitError(f"Give a weight for each workload by name, as in {example}.")
    for name, weight in weights.items():
        if name not in names:
            raise EvalkitError(f"There is no workload '{name}' among these runs. {did_you_mean(str(name), names)}")
        if isinstance(weight, bool) or not isinstance(weight, Real) or not 0 < weight < inf:
            raise EvalkitError(f"The weight of {name} must be a number above 0, not {weight!r}.")
    if missing := [name for name in names if name not in weights]:
        raise EvalkitError(f"No weight is assumed, and none is given for {listing(missing)}. Write {example}.")
    return {name: float(weights[name]) for name in names}


def overall_summary(tables: Sequence[RankingTable], weights: Mapping[str, float] | None) -> Overall:
    names = [table["workload"] for table in tables]
    scores = [{line["label"]: line["score"] for line in table["lines"]} for table in tables]
    lines: dict[str, OverallLine] = {
        label: {"label": label, "scores": [found.get(label) for found in scores], "total": None}
        for table in scores
        for label in table
    }
    if weights is None:
        advice = [f"On {table['workload']}: {table['advice'][0]}" for table in tables]
        advice.append("Scores on different workloads are not averaged unless you give weights.")
        return {"workloads": names, "weights": None, "lines": list(lines.values()), "ranges": [], "advice": advice}
    shares = [weights[name] / fsum(weights.values()) for name in names]
    rates = {label: [rate for s in line["scores"] if s and (rate := estimate_of(s))] for label, line in lines.items()}
    whole = {label: weighted_total(found, shares) for label, found in rates.items() if len(found) == len(tables)}
    totals = {label: estimate_figures(whole[label]) for label in sorted(whole, key=lambda label: -whole[label].value)}
    for label, total in totals.items():
        lines[label]["total"] = total
    ranges = _ranges({label: rates[label] for label in totals}, names, shares) if len(totals) > 1 else []
    advice = _total_advice(totals, ranges) if totals else []
    if unscored := [label for label in lines if label not in totals]:
        advice.append(f"A total needs a score on every workload, so there is none for {listing(unscored)}.")
    ordered = [lines[label] for label in (*totals, *unscored)]
    return {"workloads": names, "weights": shares, "lines": ordered, "ranges": ranges, "advice": advice}


def overall_headline(overall: Overall) -> str:
    totals = {line["label"]: line["total"] for line in overall["lines"] if line["total"]}
    return f"Highest weighted total: {_highest(totals)}" if totals else "Scores side by side"


def _highest(totals: _Totals) -> str:
    top = max(total["value"] for total in totals.values())
    return listing(label for label, total in totals.items() if isclose(total["value"], top))


def _ranges(rates: Mapping[str, list[Estimate]], names: Sequence[str], shares: Sequence[float]) -> list[WeightRange]:
    """The leader is the first of `rates`."""
    labels, scores = list(rates), [[rate.value for rate in found] for found in rates.values()]
    ranges: list[WeightRange] = []
    for position, (name, share) in enumerate(zip(names, shares, strict=True)):
        low, high = (
            WeightBound(weight=weight, rival=None if rival is None else labels[rival])
            for weight, rival in weight_range(scores, shares, 0, position)
        )
        ranges.append({"workload": name, "weight": share, "low": low, "high": high})
    return ranges


def _total_advice(totals: _Totals, ranges: Sequence[WeightRange]) -> list[str]:
    best = next(iter(totals.values()))
    close = [
        label
        for label, total in totals.items()
        if total["high"] >= best["low"] and not isclose(total["value"], best["value"])
    ]
    overlap = f", though its likely range overlaps that of {listing(close)}" if close else ""
    advice = [f"With these weights, the highest total is {share_words(best)}, for {_highest(totals)}{overlap}."]
    turns = [
        (found, bound, move)
        for found in ranges
        for bound, move in ((found["low"], "fell below"), (found["high"], "rose above"))
        if bound["rival"] is not None
    ]
    if not turns:
        return [*advice, "No change to any one weight would put another ahead."] if ranges else advice
    found, bound, move = min(turns, key=lambda turn: round(abs(turn[1]["weight"] - turn[0]["weight"]), 9))
    weight = f"the weight of {found['workload']}, now {percent(found['weight'])},"
    return [*advice, f"{bound['rival']} would lead if {weight} {move} {percent(bound['weight'])}."]

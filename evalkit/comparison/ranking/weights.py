"""Scores on several workloads side by side, with a total only where weights are given."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from math import fsum, inf, isclose
from numbers import Real

from evalkit.errors import EvalkitError
from evalkit.stats.rates import Estimate
from evalkit.stats.weighting import weight_range, weighted_total
from evalkit.types import Json
from evalkit.wording import did_you_mean, listing, percent


def overall_headline(overall: Json) -> str:
    best = overall["lines"][0]
    return f"Highest weighted total: {_highest(overall['lines'])}" if best["total"] else "Scores side by side"


def _highest(lines: Sequence[Json]) -> str:
    top = lines[0]["total"]["value"]
    return listing(line["label"] for line in lines if line["total"] and isclose(line["total"]["value"], top))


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


def side_by_side(tables: Sequence[Json], weights: Mapping[str, float] | None) -> Json:
    names = [table["workload"] for table in tables]
    scores = [{line["label"]: line["score"] for line in table["lines"]} for table in tables]
    labels = dict.fromkeys(label for found in scores for label in found)
    lines: list[Json] = [
        {"label": label, "scores": [found.get(label) for found in scores], "total": None} for label in labels
    ]
    if weights is None:
        advice = [f"On {table['workload']}: {table['advice'][0]}" for table in tables]
        advice.append("Scores on different workloads are not averaged unless you give weights.")
        return {"workloads": names, "weights": None, "lines": lines, "ranges": [], "advice": advice}
    shares = [weights[name] / fsum(weights.values()) for name in names]
    whole = [line for line in lines if all(score and score["value"] is not None for score in line["scores"])]
    for line in whole:
        estimates = [Estimate(score["value"], score["low"], score["high"]) for score in line["scores"]]
        line["total"] = asdict(weighted_total(estimates, shares))
    whole.sort(key=lambda line: -line["total"]["value"])
    partial = [line for line in lines if line["total"] is None]
    ranges = _ranges(whole, names, shares) if len(whole) > 1 else []
    advice = _total_advice(whole, ranges) if whole else []
    if unscored := [line["label"] for line in partial]:
        advice.append(f"A total needs a score on every workload, so there is none for {listing(unscored)}.")
    return {"workloads": names, "weights": shares, "lines": [*whole, *partial], "ranges": ranges, "advice": advice}


def _ranges(lines: Sequence[Json], names: Sequence[str], shares: Sequence[float]) -> list[Json]:
    """For each workload, the weights between which the first of `lines` stays ahead."""
    scores = [[score["value"] for score in line["scores"]] for line in lines]
    ranges = []
    for position, (name, share) in enumerate(zip(names, shares, strict=True)):
        bounds = zip(("low", "high"), weight_range(scores, shares, 0, position), strict=True)
        ranges.append(
            {"workload": name, "weight": share}
            | {
                end: {"weight": at, "rival": None if rival is None else lines[rival]["label"]}
                for end, (at, rival) in bounds
            }
        )
    return ranges


def _total_advice(lines: Sequence[Json], ranges: Sequence[Json]) -> list[str]:
    total = lines[0]["total"]
    close = [
        line["label"]
        for line in lines[1:]
        if line["total"]["high"] >= total["low"] and not isclose(line["total"]["value"], total["value"])
    ]
    overlap = f", though its interval overlaps that of {listing(close)}" if close else ""
    figure = f"{percent(total['value'])} (95% interval {percent(total['low'])} to {percent(total['high'])})"
    advice = [f"With these weights, the highest total is {figure}, for {_highest(lines)}{overlap}."]
    turns = [(found, end) for found in ranges for end in ("low", "high") if found[end]["rival"] is not None]
    if not turns:
        return [*advice, "No change to any one weight would put another ahead."] if ranges else advice
    found, end = min(turns, key=lambda turn: round(abs(turn[0][turn[1]]["weight"] - turn[0]["weight"]), 9))
    move = f"{'fell below' if end == 'low' else 'rose above'} {percent(found[end]['weight'])}"
    weight = f"the weight of {found['workload']}, now {percent(found['weight'])},"
    return [*advice, f"{found[end]['rival']} would lead if {weight} {move}."]

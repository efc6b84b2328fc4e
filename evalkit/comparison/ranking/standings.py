"""The order of many runs on one set of cases: who leads, who ties, and who is best for the money."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import inf

from evalkit.analysis.criteria import assess_criteria, overall_status
from evalkit.analysis.pairing import Shared, holds_without_errors, outcomes, rows_of
from evalkit.analysis.prompts import prompt_labels
from evalkit.analysis.rating_gaps import clearly_higher, paired_contrast
from evalkit.analysis.readings import read_against
from evalkit.analysis.record_values import model_name
from evalkit.analysis.run_labels import frame_labels
from evalkit.comparison.contests import Contest
from evalkit.comparison.figures import Standing, standing
from evalkit.schema import CriterionResult, CriterionSettings, CriterionStatus
from evalkit.stats import paired
from evalkit.stats.differences import Difference, direction
from evalkit.stats.significance import holm, places, tied_with


class RankedRun(Standing):
    model: str
    """Its name, with which the label begins."""
    model_label: str
    """The label, without the prompt if every prompt has a name."""
    prompt: str | None
    """Its prompt's name or mark."""
    position: int
    """Among the contest's sides."""
    criteria: list[CriterionResult]
    rank: int | None
    """None without a pass rate."""
    tied_with: list[str]
    rated_above: list[int]
    """The positions of the runs whose ratings are clearly lower."""
    cost_frontier: bool | None
    latency_frontier: bool | None
    status: CriterionStatus | None


def ranked_runs(contest: Contest, criteria: Sequence[CriterionSettings]) -> list[RankedRun]:
    """From the best down."""
    labels, shared = contest.labels, contest.shared
    standings = [standing(labels[at], side, rows_of(shared, at)) for at, side in enumerate(contest.sides)]
    rates = {at: rate for at, found in enumerate(standings) if (rate := found["score"]["value"]) is not None}
    wins = _wins(shared, _gaps(shared, list(rates)))
    ranks, rated = places(rates, wins), _rating_wins(shared, list(rates))
    cheap = _frontier(rates, [found["usage"]["cost_per_pass_usd"] for found in standings])
    quick = _frontier(rates, [found["usage"]["median_latency_s"] for found in standings])
    assessed = [assess_criteria(side.stored, side.rows, criteria) for side in contest.sides]
    records = [side.stored.record for side in contest.sides]
    prompts = prompt_labels(records)
    models = frame_labels(records, with_prompts=not all("prompt_name" in record for record in records))
    lines: list[RankedRun] = [
        {
            **found,
            "model": model_name(records[at]),
            "model_label": models[at],
            "prompt": prompts[at],
            "position": at,
            "criteria": assessed[at],
            "rank": ranks.get(at),
            "tied_with": [labels[other] for other in tied_with(at, rates, wins) if at in rates],
            "rated_above": sorted(lower for higher, lower in rated if higher == at),
            "cost_frontier": cheap.get(at),
            "latency_frontier": quick.get(at),
            "status": overall_status(assessed[at]),
        }
        for at, found in enumerate(standings)
    ]
    return sorted(
        lines, key=lambda line: (line["rank"] or inf, -(line["score"]["value"] or 0), -mean_of(line), cost_of(line))
    )


def mean_of(line: Standing) -> float:
    """The mean rating as a share of its scale, for sorting. Without one it is 0."""
    rating = line["score"].get("rating")
    if rating is None or rating["value"] is None:
        return 0
    return (rating["value"] - rating["lowest"]) / (rating["highest"] - rating["lowest"])


def cost_of(line: Standing) -> float:
    """Per pass, for sorting: an unknown cost comes last."""
    cost = line["usage"]["cost_per_pass_usd"]
    return inf if cost is None else cost


def replies_to_read(shared: Sequence[Shared], lines: Sequence[RankedRun]) -> int:
    """Where other readings of unsure replies would undo the leader's clear win, how many they are. Otherwise 0."""
    ranked = [line["position"] for line in lines if line["rank"]]
    if not ranked or lines[0]["tied_with"] or not any("unsure" in line["doubts"] for line in lines):
        return 0
    leader, gaps = ranked[0], _gaps(shared, sorted(ranked))
    against = {rival: read_against(shared, leader, rival) for rival in ranked[1:]}
    pairs = {rival: (min(leader, rival), max(leader, rival)) for rival in against}
    gaps |= {pair: paired(*outcomes(against[rival][0], *pair)) for rival, pair in pairs.items()}
    undone = [flipped for rival, (cases, flipped) in against.items() if (leader, rival) not in _wins(cases, gaps)]
    # The correction ties the pairs together, so a win can be undone by the readings against another rival.
    return len(set().union(*undone) or set().union(*(flipped for _, flipped in against.values()))) if undone else 0


def _gaps(shared: Sequence[Shared], positions: Sequence[int]) -> dict[tuple[int, int], Difference]:
    passes = dict(zip(positions, outcomes(shared, *positions), strict=True))
    return {(one, other): paired(passes[one], passes[other]) for one, other in combinations(positions, 2)}


def _wins(shared: Sequence[Shared], gaps: Mapping[tuple[int, int], Difference]) -> set[tuple[int, int]]:
    """(winner, loser) for each pair that differs, after Holm's correction over all pairs."""
    wins = set()
    for ((one, other), gap), corrected in zip(gaps.items(), holm([gap.p_value for gap in gaps.values()]), strict=True):
        found = direction(gap, corrected)
        if found and holds_without_errors(shared, one, other, found):
            wins.add((other, one) if found > 0 else (one, other))
    return wins


def _rating_wins(shared: Sequence[Shared], positions: Sequence[int]) -> set[tuple[int, int]]:
    """Likewise for ratings."""
    found = {pair: contrast for pair in combinations(positions, 2) if (contrast := paired_contrast(shared, *pair))}
    return {pair[::-1] if way > 0 else pair for pair, way in clearly_higher(found).items() if way}


def _frontier(rates: Mapping[int, float], spent: Sequence[float | None]) -> dict[int, bool]:
    """For each run that knows both: whether no other is at least as good on quality and spend, and better on one."""
    known = {at: (rate, amount) for at, rate in rates.items() if (amount := spent[at]) is not None}
    return {
        at: not any(rate >= own[0] and amount <= own[1] for rate, amount in set(known.values()) - {own})
        for at, own in known.items()
    }

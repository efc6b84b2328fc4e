"""The order of many runs on one set of cases: who leads, who ties, and who is best for the money."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import inf

from evalkit.analysis.criteria import assess_criteria, overall_status
from evalkit.analysis.pairing import Shared, holds_without_errors, outcomes, rows_of
from evalkit.comparison.contests import Contest
from evalkit.comparison.figures import Standing, standing
from evalkit.schema import CriterionResult, CriterionSettings, CriterionStatus
from evalkit.stats import paired
from evalkit.stats.differences import direction
from evalkit.stats.significance import holm, places, tied_with


class RankedRun(Standing):
    position: int
    """Among the contest's sides."""
    criteria: list[CriterionResult]
    rank: int | None
    """None without a pass rate."""
    tied_with: list[str]
    cost_frontier: bool | None
    latency_frontier: bool | None
    status: CriterionStatus | None


def ranked_runs(contest: Contest, criteria: Sequence[CriterionSettings]) -> list[RankedRun]:
    """From the best down."""
    labels, shared = contest.labels, contest.shared
    standings = [standing(labels[at], side.stored.id, rows_of(shared, at)) for at, side in enumerate(contest.sides)]
    rates = {at: rate for at, found in enumerate(standings) if (rate := found["score"]["value"]) is not None}
    wins = _wins(shared, list(rates))
    ranks = places(rates, wins)
    cheap = _frontier(rates, [found["usage"]["cost_per_pass_usd"] for found in standings])
    quick = _frontier(rates, [found["usage"]["median_latency_s"] for found in standings])
    assessed = [assess_criteria(side.stored, side.rows, criteria) for side in contest.sides]
    lines: list[RankedRun] = [
        {
            **found,
            "position": at,
            "criteria": assessed[at],
            "rank": ranks.get(at),
            "tied_with": [labels[other] for other in tied_with(at, rates, wins) if at in rates],
            "cost_frontier": cheap.get(at),
            "latency_frontier": quick.get(at),
            "status": overall_status(assessed[at]),
        }
        for at, found in enumerate(standings)
    ]
    return sorted(lines, key=lambda line: (line["rank"] or inf, -(line["score"]["value"] or 0), cost_of(line)))


def cost_of(line: Standing) -> float:
    """Per pass, for sorting: an unknown cost comes last."""
    cost = line["usage"]["cost_per_pass_usd"]
    return inf if cost is None else cost


def _wins(shared: Sequence[Shared], positions: Sequence[int]) -> set[tuple[int, int]]:
    """(winner, loser) for each pair that differs, after Holm's correction over all pairs."""
    passes = dict(zip(positions, outcomes(shared, *positions), strict=True))
    pairs = list(combinations(positions, 2))
    gaps = [paired(passes[one], passes[other]) for one, other in pairs]
    wins = set()
    for (one, other), gap, corrected in zip(pairs, gaps, holm([gap.p_value for gap in gaps]), strict=True):
        found = direction(gap, corrected)
        if found and holds_without_errors(shared, one, other, found):
            wins.add((other, one) if found > 0 else (one, other))
    return wins


def _frontier(rates: Mapping[int, float], spent: Sequence[float | None]) -> dict[int, bool]:
    """For each run that knows both: whether no other is at least as good on quality and spend, and better on one."""
    known = {at: (rate, amount) for at, rate in rates.items() if (amount := spent[at]) is not None}
    return {
        at: not any(rate >= own[0] and amount <= own[1] for rate, amount in set(known.values()) - {own})
        for at, own in known.items()
    }

"""Each run's monthly cost, the cheapest in all, how sure that is, and the cost of failure at which it changes."""

from collections.abc import Mapping, Sequence
from math import fsum, inf
from statistics import fmean

from typing_extensions import TypedDict

from evalkit.analysis.criteria import MISSED
from evalkit.analysis.estimates import estimate_of
from evalkit.analysis.pairing import Shared, clustered, rows_of, without_errors
from evalkit.analysis.readings import read_against
from evalkit.analysis.record_values import start_of
from evalkit.comparison.contests import Contest
from evalkit.comparison.ranking.standings import RankedRun
from evalkit.errors import EvalkitError
from evalkit.schema import Stakes
from evalkit.stats.differences import direction
from evalkit.stats.losses import Exposure, loss_gap, mean_loss
from evalkit.stats.rates import Estimate
from evalkit.workload.stakes import stake_of

NOMINAL_VOLUME = 1_000
"""Without a volume, the figures are for this many cases."""


class CostLine(TypedDict):
    position: int
    label: str
    fit: bool
    """Whether it misses no criterion."""
    calls_usd: float | None
    """Asking each case once, without any judge. None unless every reply has a price."""
    failures: float
    """With errors and ungraded replies."""
    failures_usd: float | None
    total_usd: float | None
    low_usd: float | None
    high_usd: float | None
    """The likely range of the total."""
    by_people_usd: float | None
    """The total at the rate that people would pass, where they have corrected a judge."""


class Saving(TypedDict):
    """Of the cheapest run over a rival."""

    rival: int
    usd: float
    low_usd: float
    high_usd: float
    clear: bool
    rests_on_errors: bool
    """The rival is cheaper on the cases that had none."""
    replies_to_read: int
    """Where other readings of unsure replies would make the rival cheaper, how many they are. Otherwise 0."""


class BreakEven(TypedDict):
    rival: int
    failure_usd: float
    """The cost of a failure at which the rival takes over. With a column, its mean once every cell is scaled alike."""


class Costs(TypedDict):
    volume: float | None
    column: str | None
    """The one that gives each case's cost of failure."""
    failure_usd: float | None
    """The mean over the cases. None if it was not given, or if the column lacks an amount."""
    decides: bool
    """Whether the recommendation goes by these figures."""
    lines: list[CostLine]
    """Of the runs with a pass rate. With a cost of failure, the lowest total comes first."""
    cheapest: int | None
    """Of those that miss no criterion. If none of them has a price, the one whose failures cost least."""
    cheapest_by_people: int | None
    savings: list[Saving]
    """Over each other such run with a price, the nearest first."""
    below: BreakEven | None
    above: BreakEven | None


def stakes_for(contest: Contest, given: Stakes) -> Stakes:
    """Whatever is not given comes from the workload file, by way of the latest run that kept any."""
    records = sorted((side.stored.record for side in contest.sides if side.stored.record.get("stakes")), key=start_of)
    return records[-1]["stakes"] | given if records else given


def amounts_at_stake(shared: Sequence[Shared], failure_cost: float | str) -> dict[str, float] | None:
    """By case id, from the last run that has the column. None if any is unknown."""
    amounts = {}
    for case in shared:
        found = (stake_of(rows[0].case, failure_cost) for rows in reversed(case.rows))
        if (amount := next((amount for amount in found if amount is not None), None)) is None:
            return None
        amounts[case.case.id] = amount
    return amounts


def costs_of(contest: Contest, ranked: Sequence[RankedRun], stakes: Stakes) -> Costs:
    given, volume = stakes.get("failure_cost"), stakes.get("volume", NOMINAL_VOLUME)
    amounts = None if given is None else amounts_at_stake(contest.shared, given)
    pricer = _Pricer(contest.shared, volume, amounts or {})
    runs = {run["position"]: run for run in ranked if run["rank"]}
    lines = [pricer.line(run, rate) for run in runs.values() if (rate := estimate_of(run["score"]))]
    costs: Costs = {
        "volume": stakes.get("volume"),
        "column": given if isinstance(given, str) else None,
        "failure_usd": pricer.mean_stake if amounts else None,
        "decides": given is not None and "volume" in stakes,
        "lines": sorted(lines, key=_order) if amounts else lines,
        "cheapest": None,
        "cheapest_by_people": None,
        "savings": [],
        "below": None,
        "above": None,
    }
    fit = [line for line in costs["lines"] if line["fit"]]
    if not (amounts and fit):
        return costs
    best, *others = fit
    costs["cheapest"] = best["position"]
    if best["total_usd"] is None:
        return costs
    rivals = [line for line in others if line["total_usd"] is not None]
    costs["savings"] = [pricer.saving(runs[best["position"]], best, rival) for rival in rivals]
    costs["below"], costs["above"] = pricer.break_evens(best, rivals)
    if all(line["by_people_usd"] is not None for line in (best, *rivals)):
        costs["cheapest_by_people"] = min([best, *rivals], key=lambda line: line["by_people_usd"] or 0)["position"]
    return costs


def check_still_priced(shown: Costs, exported: Costs) -> None:
    """An export must not recommend otherwise than the screen did."""
    if shown["failure_usd"] != exported["failure_usd"]:
        raise EvalkitError(
            f"The monthly costs come from the column '{shown['column']}', which this export would withhold, so nothing "
            "was written. Leave that column in (for held-out cases, with holdout=True), or rank the runs with one "
            "amount for every failure, as in ek.rank(runs, volume=20_000, failure_cost=25)."
        )


def _order(line: CostLine) -> tuple[float, float, float]:
    """Of equal totals, fewer failures come first. An unknown total comes last."""
    total = inf if line["total_usd"] is None else _tidy(line["total_usd"])
    return total, _tidy(line["failures_usd"] or 0), _tidy(line["failures"])


def _tidy(amount: float) -> float:
    """Without the noise of floating point, so that equal sums are equal."""
    return float(f"{amount:.12g}")


class _Pricer:
    def __init__(self, shared: Sequence[Shared], volume: float, amounts: Mapping[str, float]) -> None:
        """`amounts` are what each case's failure costs, and empty where that is unknown."""
        self._shared, self._volume, self._amounts = shared, volume, amounts
        self._is_flat = len(set(amounts.values())) == 1
        self.mean_stake = _tidy(fmean(amounts.values())) if amounts else 0

    def line(self, run: RankedRun, rate: Estimate) -> CostLine:
        # A call that failed has no price, and must not make a run look cheaper. So the mean is over the replies.
        usage, volume = run["usage"], self._volume
        calls = None if usage["cost_usd"] is None else volume * usage["cost_usd"] / usage["replies"]
        loss = self._loss(run["position"], rate) if self._amounts else None

        def total(per_case: float) -> float | None:
            return None if calls is None else calls + volume * per_case

        people = run["score"].get("corrected")
        overrated = (rate.value - people["value"]) * self.mean_stake if people else 0
        return {
            "position": run["position"],
            "label": run["label"],
            "fit": run["status"] != MISSED,
            "calls_usd": calls,
            "failures": volume * (1 - rate.value),
            "failures_usd": volume * loss.value if loss else None,
            "total_usd": total(loss.value) if loss else None,
            "low_usd": total(loss.low) if loss else None,
            "high_usd": total(loss.high) if loss else None,
            "by_people_usd": total(max(loss.value + overrated, 0)) if loss and people else None,
        }

    def saving(self, run: RankedRun, best: CostLine, rival: CostLine) -> Saving:
        sides, volume = (best["position"], rival["position"]), self._volume
        on_calls = (rival["calls_usd"] or 0) - (best["calls_usd"] or 0)

        def is_undone(cases: Sequence[Shared]) -> bool:
            own, other = (volume * mean_loss(self._exposures(cases, side)).value for side in sides)
            return _tidy(own) > _tidy(other + on_calls)

        gap = loss_gap(*(self._exposures(self._shared, side) for side in sides))
        usd, low, high = (on_calls + volume * amount for amount in (gap.difference, gap.low, gap.high))
        # A saving that comes only from failing less must pass the same test as any other win.
        fails_less = rival["label"] not in run["tied_with"] if self._is_flat else direction(gap) > 0
        sound = without_errors(self._shared, *sides)
        on_errors = len(sound) < len(self._shared) and (not sound or is_undone(sound))
        unsure = any(row.unsure for side in sides for row in rows_of(self._shared, side))
        reread, flipped = read_against(self._shared, *sides) if unsure else ([], set())
        return {
            "rival": rival["position"],
            "usd": max(usd, 0) if _order(best)[0] != _order(rival)[0] else 0,
            "low_usd": min(low, usd),
            "high_usd": max(high, usd),
            "clear": low > 0 and (on_calls > 0 or fails_less) and not on_errors,
            "rests_on_errors": on_errors,
            "replies_to_read": len(flipped) if flipped and is_undone(reread) else 0,
        }

    def break_evens(self, best: CostLine, rivals: Sequence[CostLine]) -> tuple[BreakEven | None, BreakEven | None]:
        """Each total is a straight line in the cost of a failure. These are the nearest crossings, below and above."""

        def slope(line: CostLine) -> float:
            return _tidy((line["failures_usd"] or 0) / self.mean_stake if self.mean_stake else line["failures"])

        def crossing(rival: CostLine) -> float:
            return (_tidy(rival["calls_usd"] or 0) - _tidy(best["calls_usd"] or 0)) / (slope(best) - slope(rival))

        worse = [rival for rival in rivals if slope(rival) > slope(best) and crossing(rival) > 0]
        better = [rival for rival in rivals if slope(rival) < slope(best)]
        nearest = (
            max(worse, key=lambda rival: (_tidy(crossing(rival)), slope(rival)), default=None),
            min(better, key=lambda rival: (_tidy(crossing(rival)), slope(rival)), default=None),
        )
        below, above = (
            BreakEven(rival=rival["position"], failure_usd=crossing(rival)) if rival else None for rival in nearest
        )
        return below, above

    def _loss(self, side: int, rate: Estimate) -> Estimate:
        """On the average case. With one cost for all, its range is the pass rate's own."""
        if self._is_flat:
            return Estimate(*(self.mean_stake * (1 - share) for share in (rate.value, rate.high, rate.low)))
        return mean_loss(self._exposures(self._shared, side))

    def _exposures(self, shared: Sequence[Shared], side: int) -> list[Exposure]:
        return [
            Exposure(
                len(group),
                fsum(self._amounts[case.case.id] for case in group),
                fsum(self._amounts[case.case.id] * (1 - case.share(side)) for case in group),
            )
            for group in clustered(shared)
        ]

"""Whether a run meets its workload's criteria: for good, only on these cases, or not at all."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, fsum, isfinite
from typing import Final, NamedTuple

from evalkit.analysis.corrected import rests_on_a_judge
from evalkit.analysis.estimates import estimate_of
from evalkit.analysis.judge_doubts import against_people, criteria_proviso
from evalkit.analysis.rating_words import rating_headline, rating_range
from evalkit.analysis.ratings import rating_of
from evalkit.analysis.readings import read_as, replies_to_read
from evalkit.analysis.record_values import start_of
from evalkit.analysis.rows import Row, by_cluster
from evalkit.analysis.section import Section
from evalkit.errors import EvalkitError
from evalkit.runs.stored import StoredRun
from evalkit.schema import CriterionResult, CriterionSettings, CriterionStatus, JudgeProviso, Record
from evalkit.stats.rates import Estimate, Z, share_of, wilson
from evalkit.stats.resampling import bootstrap_ratio
from evalkit.types import as_text
from evalkit.wording import count, listing, money, percent
from evalkit.workload.criteria import (
    DEFAULT_PERCENTILE,
    Criterion,
    cases_covered,
    criterion_from_settings,
    describe_criterion,
    failure_cost,
    limit_of,
)

MET: Final = "met"
MET_HERE: Final = "met on these cases"
MISSED: Final = "missed"
_ROUNDING = 1e-9


def status_words(status: CriterionStatus | None) -> str:
    """A status as people read it. Records and tables keep the status itself."""
    return "met but not proven" if status == MET_HERE else status or ""


class _Standing(NamedTuple):
    status: CriterionStatus
    sentence: str
    replies_to_read: int = 0
    judge_doubt: JudgeProviso | None = None


class CriteriaSection(Section):
    criteria: list[CriterionResult]


def latest_criteria(records: Sequence[Record]) -> list[CriterionSettings]:
    """One bar for several runs: that of the latest which has any."""
    held = sorted((record for record in records if record.get("criteria_settings")), key=start_of)
    return list(held[-1]["criteria_settings"]) if held else []


def assess_criteria(
    stored: StoredRun, rows: Sequence[Row], criteria: Sequence[CriterionSettings] | None = None
) -> list[CriterionResult]:
    """The run's own criteria, or those whose settings are given. One that can't be checked is missed, and says why."""
    assessed: list[CriterionResult] = []
    for settings in (stored.record.get("criteria_settings") or ()) if criteria is None else criteria:
        try:
            criterion = criterion_from_settings(settings)
            description, finding = describe_criterion(criterion), _assess(criterion, stored, rows)
        except EvalkitError as error:  # A later release may have written it, and the run must still open.
            description, finding = as_text(settings), _Standing(MISSED, f"This version can't check it. {error}")
        result = CriterionResult(
            settings=settings, description=description, status=finding.status, sentence=finding.sentence
        )
        if finding.judge_doubt:
            result["judge_doubt"] = finding.judge_doubt
        assessed.append(result | {"replies_to_read": finding.replies_to_read} if finding.replies_to_read else result)
    return assessed


def overall_status(assessed: Sequence[CriterionResult]) -> CriterionStatus | None:
    """The worst status, or None without criteria."""
    return min((criterion["status"] for criterion in assessed), key=(MISSED, MET_HERE, MET).index, default=None)


def hangs_on_readings(assessed: Sequence[CriterionResult]) -> int:
    """At least how many replies to read, where unsure grades could decide whether all are met. Otherwise 0."""
    missed = [criterion for criterion in assessed if criterion["status"] == MISSED]
    replies = [criterion.get("replies_to_read", 0) for criterion in missed or assessed]
    return 0 if missed and not all(replies) else max(replies, default=0)


def criteria_section(assessed: list[CriterionResult]) -> CriteriaSection | None:
    lines = [
        f"Criterion {status_words(line['status'])}{criteria_proviso([line])}: {line['description']}. {line['sentence']}"
        for line in assessed
    ]
    return {"criteria": assessed, "lines": lines} if assessed else None


def _assess(criterion: Criterion, stored: StoredRun, rows: Sequence[Row]) -> _Standing:
    limit = limit_of(criterion)
    ids = {case.id for case in cases_covered(criterion, stored.cases)}
    covered = [row for row in rows if row.case.id in ids]
    if not covered:
        return _Standing(MISSED, "This run has none of the cases that it is about.")
    needs_grades = limit not in ("max_latency_s", "max_error_rate")
    waiting = sum(row.outcome == "pending" and (needs_grades or row.reply is None) for row in covered)
    if waiting:
        return _Standing(MISSED, f"Not known yet, with {waiting:,} of {len(covered):,} still to run or to grade.")
    bar = getattr(criterion, limit)
    standing = _with_other_readings(partial(_CHECKS[limit], criterion, bar), covered)
    if not needs_grades:
        return standing
    least = bar if limit == "min_pass_rate" else 1 - bar / len(ids) if limit == "max_failures" else None
    doubt, said = against_people(covered, rows, least, standing.status)
    sentence = f"{said} As judged: {standing.sentence}" if said else standing.sentence
    return standing._replace(sentence=sentence, judge_doubt=doubt)


def _with_other_readings(check: Callable[[Sequence[Row]], _Standing], rows: Sequence[Row]) -> _Standing:
    """The status is that of the grades as given. Its sentence says where the unsure ones decide if it is missed."""
    standing = check(rows)
    passed = standing.status == MISSED
    if not (doubtful := [row for row in rows if row.unsure and row.passed != passed]):
        return standing
    other = check([read_as(row, passed=passed) for row in rows]).status
    if (other == MISSED) == (standing.status == MISSED):
        return standing
    replies = replies_to_read(doubtful)
    doubt = (
        f"This hangs on unsure grades: read the other way, it would be {status_words(other)}. "
        f"Read {count(replies, 'reply', 'replies')} in the review to settle it."
    )
    return _Standing(standing.status, f"{standing.sentence} {doubt}", replies)


def _at_most(limit: float, seen: float, worst: float) -> CriterionStatus:
    allowed = limit * (1 + _ROUNDING)
    return MISSED if seen > allowed else MET if worst <= allowed else MET_HERE


def _at_least(limit: float, share: Estimate) -> CriterionStatus:
    return MISSED if share.value < limit - _ROUNDING else MET if share.low >= limit else MET_HERE


def _share(rows: Sequence[Row], counts: Callable[[Row], bool]) -> tuple[str, Estimate]:
    tallies: list[tuple[float, int]] = [(sum(map(counts, found)), len(found)) for found in by_cluster(rows)]
    return f"{sum(map(counts, rows)):,} of {len(rows):,}", share_of(tallies)


def _expect(share: Estimate) -> str:
    return f"({percent(share.value)}); expect {percent(share.low)} to {percent(share.high)}."


def _pass_rate(criterion: Criterion, least: float, rows: Sequence[Row]) -> _Standing:
    counted, rate = _share(rows, lambda row: row.passed)
    status = _at_least(least, rate)
    sentence = f"{counted} passed {_expect(rate)}"
    if status == MET_HERE and rate.value > least + _ROUNDING and not rests_on_a_judge(rows):
        # The size at which Wilson's lower bound reaches the limit.
        needed = ceil(Z**2 * least * (1 - least) / (rate.value - least) ** 2)
        sentence += f" At this rate, about {count(needed, 'unrelated case')} would confirm it."
    return _Standing(status, sentence)


def _mean_rating(criterion: Criterion, least: float, rows: Sequence[Row]) -> _Standing:
    rating = rating_of(rows)
    if rating is None or (mean := estimate_of(rating)) is None:
        return _Standing(MISSED, "It can't be checked, since no reply has a rating.")
    return _Standing(_at_least(least, mean), f"{rating_headline(rating)}; expect {rating_range(rating)}.")


def _must_pass(criterion: Criterion, ids: Sequence[str], rows: Sequence[Row]) -> _Standing:
    failed = dict.fromkeys(row.case.id for row in rows if not row.passed)
    absent = sorted(set(ids) - {row.case.id for row in rows})
    faults = [f"{words}: {listing(found)}." for words, found in (("Not passed", failed), ("Not run", absent)) if found]
    return _Standing(MISSED, " ".join(faults)) if faults else _Standing(MET, "Passed on every attempt.")


def _lost(rows: Sequence[Row], stake: Callable[[Row], float]) -> tuple[float, float]:
    """What failures add up to in one pass over the cases, and the most that they might on another such set."""
    attempts = Counter(row.case.id for row in rows)
    stakes = [fsum(stake(row) / attempts[row.case.id] for row in found) for found in by_cluster(rows)]
    lost = fsum(stake(row) / attempts[row.case.id] for row in rows if not row.passed)
    total = fsum(stakes)
    if not total:
        return 0, 0
    # Kish's count: where a few cases hold most of what is at stake, the set is worth few trials.
    return lost, total * wilson(lost / total, total**2 / fsum(amount**2 for amount in stakes)).high


def _which_failed(rows: Sequence[Row]) -> str:
    failed = dict.fromkeys(row.case.id for row in rows if not row.passed)
    on_average = " on the average attempt" if failed and any(row.attempt > 1 for row in rows) else ""
    return f"{on_average} ({listing(failed, limit=6)})" if failed else ""


def _amount(number: float) -> str:
    return f"{number:,.2f}".rstrip("0").rstrip(".")


def _failures(criterion: Criterion, most: float, rows: Sequence[Row]) -> _Standing:
    failed, worst = _lost(rows, lambda row: 1)
    cases = count(len({row.case.id for row in rows}), "case")
    sentence = f"{_amount(failed)} of {cases} failed{_which_failed(rows)}."
    return _Standing(_at_most(most, failed, worst), f"{sentence} On as many new cases, expect up to {ceil(worst):,}.")


def _failure_cost(criterion: Criterion, most: float, rows: Sequence[Row]) -> _Standing:
    costs = {row.case.id: failure_cost(row.case, criterion.column or "") for row in rows}
    if unread := [case_id for case_id, cost in costs.items() if cost is None]:
        return _Standing(MISSED, f"It can't be checked: {criterion.column} holds no amount for {listing(unread)}.")
    lost, worst = _lost(rows, lambda row: costs[row.case.id] or 0)
    sentence = f"Failures add up to {_amount(lost)}{_which_failed(rows)}."
    ceiling = _amount(ceil(worst) if worst >= 100 else worst)
    return _Standing(_at_most(most, lost, worst), f"{sentence} On as many new cases, expect up to {ceiling}.")


def _cost_per_pass(criterion: Criterion, most: float, rows: Sequence[Row]) -> _Standing:
    if not any(row.passed for row in rows):
        return _Standing(MISSED, "Nothing passed.")
    if any(row.reply is not None and row.cost_usd is None for row in rows):
        return _Standing(MISSED, "It can't be checked, since the cost is unknown. Give the model a price.")
    spent = [(fsum(row.cost_usd or 0 for row in found), sum(row.passed for row in found)) for found in by_cluster(rows)]
    cost, rate = bootstrap_ratio(spent), _share(rows, lambda row: row.passed)[1]
    # Resampling a clean sweep never draws a failure, so the pass rate's own interval is allowed for too.
    worst = max(cost.high, cost.value * rate.value / rate.low)
    ceiling = f"expect up to {money(worst)}" if isfinite(worst) else "with so few passes it could be far more"
    return _Standing(_at_most(most, cost.value, worst), f"A pass cost {money(cost.value)}; {ceiling}.")


def _latency(criterion: Criterion, seconds: float, rows: Sequence[Row]) -> _Standing:
    if any(row.reply is not None and row.latency_s is None for row in rows):
        return _Standing(MISSED, "It can't be checked, since not every reply has a recorded time.")
    counted, share = _share(rows, lambda row: row.reply is not None and row.reply["latency_s"] <= seconds)
    least = (criterion.percentile or DEFAULT_PERCENTILE) / 100
    return _Standing(_at_least(least, share), f"{counted} were answered in time {_expect(share)}")


def _error_rate(criterion: Criterion, most: float, rows: Sequence[Row]) -> _Standing:
    counted, share = _share(rows, lambda row: row.outcome == "error")
    return _Standing(_at_most(most, share.value, share.high), f"{counted} ended in an error {_expect(share)}")


_CHECKS: dict[str, Callable[..., _Standing]] = {
    "min_pass_rate": _pass_rate,
    "min_rating": _mean_rating,
    "must_pass": _must_pass,
    "max_failures": _failures,
    "max_failure_cost": _failure_cost,
    "max_cost_per_pass": _cost_per_pass,
    "max_latency_s": _latency,
    "max_error_rate": _error_rate,
}

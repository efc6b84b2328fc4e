"""What repeated attempts show: how steady a model is, and what more calls per case would buy."""

from collections.abc import Sequence
from math import fsum

from typing_extensions import TypedDict

from evalkit.analysis.rows import Row, by_case, by_cluster
from evalkit.analysis.section import Section
from evalkit.runs.stored import StoredRun
from evalkit.runs.usage import totals
from evalkit.schema import Outcome
from evalkit.stats.attempts import chance_of_all, chance_of_any, with_k_attempts
from evalkit.stats.rates import share_of
from evalkit.types import as_text
from evalkit.wording import clip, count, listing, percent

_USUAL_KS = (1, 2, 3, 4, 5, 10, 20, 50, 100)
_FLAKY_SHOWN = 30


class Measure(TypedDict):
    name: str
    meaning: str
    k: int
    value: float
    low: float
    high: float
    cost_per_case_usd: float | None


class FlakyCase(TypedDict):
    case_id: str
    input: str
    outcomes: list[Outcome]


class AttemptsSection(Section):
    passes: list[int]
    """For each attempt."""
    flaky_count: int
    flaky: list[FlakyCase]
    measures: list[Measure]
    sentence: str


def attempts_section(stored: StoredRun, rows: Sequence[Row]) -> AttemptsSection | None:
    """None for a run with one attempt, or with no result."""
    attempts, outcomes = stored.attempts, {row.outcome for row in rows}
    if attempts < 2 or "pending" in outcomes or outcomes <= {"error"}:
        return None
    cases = list(by_case(rows).values())
    passes = [sum(case[attempt].passed for case in cases) for attempt in range(attempts)]
    flaky = [case for case in cases if 0 < sum(row.passed for row in case) < attempts]
    measures = _measures(rows, attempts)
    spread = f"Each attempt passed {passes[0]:,}"
    if min(passes) < max(passes):
        spread = f"Single attempts passed from {min(passes):,} to {max(passes):,}"
    steadiness = "No case changed its outcome."
    if flaky:
        ids = listing((case[0].case.id for case in flaky), limit=6)
        steadiness = f"{count(len(flaky), 'inconsistent case')} passed only some of the time: {ids}."
    sentence = f"{spread} of {count(len(cases), 'case')}. {steadiness}"
    figures = ", ".join(_in_words(measure) for measure in measures if measure["k"] == attempts)
    return {
        "passes": passes,
        "flaky_count": len(flaky),
        "flaky": [
            {"case_id": case[0].case.id, "input": clip(case[0].case.input_text), "outcomes": [r.outcome for r in case]}
            for case in flaky[:_FLAKY_SHOWN]
        ],
        "measures": measures,
        "sentence": sentence,
        "lines": [sentence, f"With {attempts} calls per case: {figures}."],
    }


def _in_words(measure: Measure) -> str:
    return f"{measure['name']} {percent(measure['value'])} ({percent(measure['low'])} to {percent(measure['high'])})"


def _measures(rows: Sequence[Row], attempts: int) -> list[Measure]:
    """Each with its calls and cost per case, since a score bought with retries is another score."""
    groups = [list(by_case(found).values()) for found in by_cluster(rows)]
    tallies = [[(sum(row.passed for row in case), len(case)) for case in group] for group in groups]
    ks = [*(k for k in _USUAL_KS if k < attempts), attempts]
    found = [
        (
            f"pass@{k}",
            "one attempt passes" if k == 1 else f"any of {k} passes",
            k,
            with_k_attempts(chance_of_any, tallies, k),
        )
        for k in ks
    ]
    found += [(f"pass^{k}", f"all {k} pass", k, with_k_attempts(chance_of_all, tallies, k)) for k in ks[1:]]
    if _can_vote(rows):
        vote = share_of([(fsum(map(_chance_that_majority_passes, group)), len(group)) for group in groups])
        found.append(("majority vote", f"the commonest of {attempts} answers passes", attempts, vote))
    usage = totals([row.reply for row in rows if row.reply is not None])
    each = None if usage["cost_usd"] is None else usage["cost_usd"] / usage["replies"]
    return [
        {
            "name": name,
            "meaning": meaning,
            "k": k,
            "value": rate.value,
            "low": rate.low,
            "high": rate.high,
            "cost_per_case_usd": each and each * k,
        }
        for name, meaning, k, rate in found
    ]


def _ballot(row: Row) -> str:
    return as_text(row.answer).strip().casefold()


def _can_vote(rows: Sequence[Row]) -> bool:
    """Voting needs an answer read from right and wrong replies alike. Anything else would be a vote on the grade."""
    entries = (entry for row in rows for entry in row.entries)
    judged = any("judge" in (entry.get("detail") or {}) for entry in entries)
    return not judged and any(map(_ballot, rows)) and all(_ballot(row) for row in rows if row.cause in (None, "wrong"))


def _chance_that_majority_passes(attempts: Sequence[Row]) -> float:
    """A tie is drawn by lot. A reply with no answer abstains; an error sides with the commonest wrong answer."""
    votes: dict[str, list[bool]] = {}
    for row in attempts:
        if row.outcome in ("pass", "fail") and _ballot(row):
            votes.setdefault(_ballot(row), []).append(row.passed)
    blocs = [*votes.values(), []]
    wrong = max((bloc for bloc in blocs if not any(bloc)), key=len)
    wrong += [False for row in attempts if row.outcome in ("error", "ungraded")]
    leading = [passed for bloc in blocs if len(bloc) == max(map(len, blocs)) for passed in bloc]
    return sum(leading) / len(leading) if leading else 0.0

"""A pass rate with its count and interval, and the words for it."""

from collections import Counter
from collections.abc import Sequence

from evalkit.analysis.ratings import rating_of
from evalkit.analysis.rows import Row, outcomes_by_cluster
from evalkit.schema import ScoreRecord
from evalkit.stats import pass_rate
from evalkit.types import CAUSES
from evalkit.wording import clip, count, listing, percent

CAUSE_WORDS = {
    "wrong": "wrong answer",
    "no_answer": "no readable answer",
    "empty": "empty reply",
    "cut_off": "cut off",
    "refused": "refused",
    "step_limit": "ran out of steps",
    "provider_error": "provider error",
    "timeout": "timed out",
    "app_error": "app error",
    "grader_error": "not graded",
    "not_run": "not run yet",
    "needs_review": "awaiting review",
}


def score_of(rows: Sequence[Row]) -> ScoreRecord:
    """Every row stays in the denominator. There is no value while a row is pending, or when no call succeeded."""
    outcomes = Counter(row.outcome for row in rows)
    cases = len({row.case.id for row in rows})
    known = not outcomes["pending"] and outcomes["error"] < len(rows)
    rate = pass_rate(outcomes_by_cluster(rows)) if known else None
    score: ScoreRecord = {
        "passed": outcomes["pass"],
        "total": len(rows),
        "cases": cases,
        "attempts": max((row.attempt for row in rows), default=0),
        "value": rate.value if rate else None,
        "low": rate.low if rate else None,
        "high": rate.high if rate else None,
        "outcomes": {outcome: outcomes[outcome] for outcome in CAUSES},
        "causes": dict(Counter(row.cause for row in rows if row.cause).most_common()),
    }
    if unsure := [row.passed for row in rows if row.unsure]:
        score["unsure"], score["unsure_passes"] = len(unsure), sum(unsure)
    if rating := rating_of(rows):
        score["rating"] = rating
    return score


def rated_words(row: Row, words: str) -> str:
    """The words for a row's outcome with its rating, or the rating alone where that explains it."""
    if row.rating is None or row.scale is None:
        return words
    rated = f"rated {round(row.rating, 2):g}"
    return rated if row.cause in (None, "wrong") and row.scale.passes(row.rating) == row.passed else f"{words}, {rated}"


def headline(score: ScoreRecord) -> str:
    """`17 of 20 passed (85%)`, never without the rows that were errors, could not be graded or are unsure."""
    if score["value"] is None:
        return "No result yet" if score["outcomes"]["pending"] else "No result"
    outcomes = score["outcomes"]
    unit = " attempts" if score["attempts"] > 1 else ""
    beside = [count(outcomes["error"], "error")] if outcomes["error"] else []
    beside += [f"{outcomes['ungraded']:,} not graded"] if outcomes["ungraded"] else []
    beside += [count(unsure, "unsure grade")] if (unsure := score.get("unsure")) else []
    text = f"{score['passed']:,} of {score['total']:,}{unit} passed ({percent(score['value'])})"
    return f"{text}, with {listing(beside)}" if beside else text


def expectation(score: ScoreRecord, rows: Sequence[Row] = ()) -> str:
    """The interval in plain words, or why there is none."""
    if score["value"] is not None:
        return f"On cases like these, expect {percent(score['low'])} to {percent(score['high'])}."
    causes, so_far = score["causes"], f"{score['passed']:,} passed so far."
    if causes.get("not_run"):
        return f"{causes['not_run']:,} of {score['total']:,} still to run; {so_far}"
    if causes.get("needs_review"):
        return f"{causes['needs_review']:,} of {score['total']:,} still to grade in run.review(); {so_far}"
    reasons = Counter(row.reason for row in rows if row.reason).most_common(1)
    return f"Every call failed. {clip(reasons[0][0], 300) if reasons else ''}".strip()


def score_sentence(score: ScoreRecord, rows: Sequence[Row] = ()) -> str:
    return f"{headline(score)}. {expectation(score, rows)}"

"""A pass rate with its count and interval, and the words for it."""

from collections import Counter
from collections.abc import Sequence

from evalkit.analysis.corrected import blind_sample, corrected_of, rests_on_a_judge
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
    return with_judge_check(score, rows)


def with_judge_check(score: ScoreRecord, rows: Sequence[Row]) -> ScoreRecord:
    """Where it rests on a judge: how many blind grades check that, and with enough, what people would say."""
    if score["value"] is None or not rests_on_a_judge(rows):
        return score
    score = score | {"blind_grades": len(blind_sample(rows))}
    return score | {"corrected": found} if (found := corrected_of(rows)) else score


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
    if found := score.get("corrected"):
        passed, total = found["graders_passed"], score["total"]
        judged = f"{passed:,} of {total:,}{unit} passed ({percent(passed / total)})"
        text = f"People would pass about {percent(found['value'])}; by the judge, {judged}"
    elif "blind_grades" in score:
        text += " by an unchecked judge"
    return f"{text}, with {listing(beside)}" if beside else text


def expectation(score: ScoreRecord, rows: Sequence[Row] = ()) -> str:
    """The interval in plain words, or why there is none."""
    if found := score.get("corrected"):
        basis = f"That is the judge's score, corrected by {count(score['blind_grades'], 'blind grade')}."
        return f"On cases like these, expect {percent(found['low'])} to {percent(found['high'])}. {basis}"
    if score["value"] is not None:
        unchecked = " That range leaves out the judge's own errors." if "blind_grades" in score else ""
        return f"On cases like these, expect {percent(score['low'])} to {percent(score['high'])}.{unchecked}"
    causes, so_far = score["causes"], f"{score['passed']:,} passed so far."
    if causes.get("not_run"):
        return f"{causes['not_run']:,} of {score['total']:,} still to run; {so_far}"
    if causes.get("needs_review"):
        return f"{causes['needs_review']:,} of {score['total']:,} still to grade in run.review(); {so_far}"
    reasons = Counter(row.reason for row in rows if row.reason).most_common(1)
    return f"Every call failed. {clip(reasons[0][0], 300) if reasons else ''}".strip()


def score_sentence(score: ScoreRecord, rows: Sequence[Row] = ()) -> str:
    return f"{headline(score)}. {expectation(score, rows)}"

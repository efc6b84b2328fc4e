"""Telling a judge's flicker from the model's, by judging the same replies twice."""

from collections.abc import Sequence
from itertools import combinations

from evalkit.analysis.agreement import in_words, judge_entries, machine_verdict, proportion
from evalkit.analysis.rows import Row, by_case
from evalkit.types import Json
from evalkit.wording import count, percent


def flicker_summary(first: Sequence[Row], second: Sequence[Row]) -> Json:
    """`first` and `second` are the same replies, judged apart.

    Both shares are the chance that two verdicts differ: on one reply, and on two attempts at one case.
    """
    again = {row.slot: row for row in second}
    asked = [row for row in first if judge_entries(row)]
    verdicts = {
        row.slot: (machine_verdict(row, judged=True), machine_verdict(again[row.slot], judged=True)) for row in asked
    }
    decided = [row for row in asked if None not in verdicts[row.slot]]
    changed = {row.slot for row in decided if len(set(verdicts[row.slot])) > 1}
    judge = proportion((row, row.slot in changed) for row in decided)
    cases = by_case(decided).values()
    attempts = proportion(
        (one, verdicts[one.slot][0] != verdicts[other.slot][0])
        for case in cases
        for one, other in combinations(case, 2)
    )
    flaky = [case for case in cases if len({verdicts[row.slot][0] for row in case}) > 1]
    by_model = sum(len({verdicts[row.slot][0] for row in case if row.slot not in changed}) > 1 for case in flaky)
    headline = f"Asked again, the judge changed {judge['count']:,} of {count(judge['total'], 'verdict')}"
    lines = [_judge_line(judge), _model_line(attempts, len(flaky), by_model)] if decided else []
    if len(decided) < len(asked):
        lines.append(f"Left out: {count(len(asked) - len(decided), 'reply', 'replies')} without a verdict both times.")
    return {
        "headline": headline if decided else "The judge gave no reply a verdict both times",
        "lines": lines,
        "judge": judge,
        "attempts": attempts,
        "changes": [_change(row, again[row.slot], verdicts[row.slot][0]) for row in decided if row.slot in changed],
    }


def _judge_line(judge: Json) -> str:
    expect = f"On replies like these, expect {percent(judge['low'])} to {percent(judge['high'])} to change."
    return f"{expect} A steady judge can still be wrong: only blind grades show that."


def _model_line(attempts: Json, flaky: int, by_model: int) -> str:
    if not attempts["total"]:
        return "To set the model's own flicker beside this, run with attempts=3."
    both = (
        f"Between two attempts at one case, where the model varies too, the verdicts differed on {in_words(attempts)}."
    )
    if not flaky:
        return both
    return (
        f"{both} Of {count(flaky, 'flaky case')}, {by_model:,} differed on verdicts that the judge repeated, which "
        f"points to the model; {flaky - by_model:,} rested on a verdict that it changed."
    )


def _change(row: Row, again: Row, passed: bool | None) -> Json:
    reasons = [" ".join(str(entry.get("reason")) for entry in judge_entries(judged)) for judged in (row, again)]
    place = {"case_id": row.case.id, "attempt": row.attempt, "reply": row.from_reply("text")}
    return place | {"first": passed, "second": not passed, "first_reason": reasons[0], "second_reason": reasons[1]}

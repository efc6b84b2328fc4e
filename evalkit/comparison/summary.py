"""Two runs side by side, as plain data. The notebook, the page, the terminal and `--json` all show this summary."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from evalkit.analysis.inputs import compare_inputs, run_labels
from evalkit.analysis.pairing import (
    Shared,
    Side,
    holds_without_errors,
    left_out,
    outcomes,
    rows_of,
    shared_cases,
    without_errors,
)
from evalkit.analysis.record_values import shown_time
from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import Row
from evalkit.analysis.score import expectation, score_of
from evalkit.comparison import breakdown
from evalkit.comparison.verdict import GAP_WORTH_FINDING, heading, points, verdict
from evalkit.errors import EvalkitError
from evalkit.models.base import PROVIDER_DEFAULT
from evalkit.stats import paired
from evalkit.stats.differences import cases_to_settle, direction
from evalkit.types import Json, as_text
from evalkit.wording import count, listing


def comparison_summary(a: Side, b: Side) -> Json:
    sides, records = (a, b), (a.stored.record, b.stored.record)
    labels = run_labels(records)
    shared = comparable_cases(sides)
    standings = [breakdown.standing(rows_of(shared, side)) for side in (0, 1)]
    for position, (side, standing) in enumerate(zip(sides, standings, strict=True)):
        if standing["score"]["value"] is None:
            why = expectation(standing["score"], rows_of(shared, position))
            if "needs_review" in standing["score"]["causes"]:
                why += " To choose between open-ended replies instead, use ek.rank([a, b])."
            raise EvalkitError(f"Run {side.stored.id} has no result to compare. {why}")
    # An imported reply is known by its content, which two models can have in common.
    same_replies = _same_replies(shared) if len(set(_both(records, "model", "name"))) == 1 else []
    omitted = left_out(sides, shared, labels)
    summary = {
        "workload": listing(dict.fromkeys(side.stored.workload for side in sides)),
        "sides": [
            {"label": label, "id": side.stored.id, **standing}
            for label, side, standing in zip(labels, sides, standings, strict=True)
        ],
        "runs": [run_reference(side.stored, score_of(side.rows)) for side in sides],
        "cases": len(shared),
        "left_out": omitted,
        **_gap(shared),
        "inputs": _inputs(records, shared, same_replies, all_shared=omitted is None),
        "all_replies_shared": len(same_replies) == max(standing["score"]["total"] for standing in standings),
        **breakdown.changed_cases(shared, "gained", better=1),
        **breakdown.changed_cases(shared, "lost", better=0),
        "slices": breakdown.by_slice(sides, shared),
        "fields": breakdown.by_field(shared),
        "partial_score": breakdown.partial_score(shared),
        "cost_per_reply": breakdown.usage_change(shared, "cost_usd"),
        "latency_per_reply": breakdown.usage_change(shared, "latency_s"),
        "notes": [*filter(None, [omitted]), *_notices(records, labels, shared, len(same_replies))],
        "footnotes": list(_footnotes(records, all_shared=omitted is None)),
    }
    return summary | {"headline": heading(summary), "verdict": verdict(summary)}


def comparable_cases(sides: Sequence[Side]) -> list[Shared]:
    """The cases that all of these runs share. Scores on different task sets are never subtracted."""
    shared = shared_cases(sides)
    if not shared:
        raise EvalkitError(
            f"The runs {listing(side.stored.id for side in sides)} have no unchanged case in common, so they are on "
            "different task sets and their scores can't be compared. Run each on the same cases. To follow "
            "successive samples, use ek.history(baseline=run)."
        )
    return shared


def _gap(shared: Sequence[Shared]) -> Json:
    a, b = outcomes(shared, 0, 1)
    gap = paired(a, b)
    found = direction(gap)
    holds = bool(found) and holds_without_errors(shared, 0, 1, found)
    needed = cases_to_settle(a, b, gap.difference or GAP_WORTH_FINDING)
    if gap.difference or max(-gap.low, gap.high) > GAP_WORTH_FINDING:
        needed = max(needed, len(a) + 1)
    settle = not found and needed > len(a)
    return asdict(gap) | {
        "winner": {1: "b", -1: "a"}[found] if holds else None,
        "rests_on_errors": bool(found) and not holds,
        "cases_with_errors": len(shared) - len(without_errors(shared, 0, 1)),
        "groups": len(a) if len(a) < len(shared) else None,
        "groups_to_settle": _roughly(needed) if settle and len(a) < len(shared) else None,
        "cases_to_settle": _roughly(_roughly(needed) * len(shared) // len(a)) if settle else None,
    }


def _roughly(number: int) -> int:
    """Rounded up to two figures."""
    step: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // step) * step


def _same_replies(shared: Sequence[Shared]) -> list[tuple[Row, Row]]:
    """Rows that hold one and the same call, copied from run to run."""
    pairs = (pair for case in shared for pair in zip(case.rows[0], case.rows[1], strict=False))
    return [(a, b) for a, b in pairs if a.from_reply("call_id") and a.from_reply("call_id") == b.from_reply("call_id")]


def _own_human_grades(shared: Sequence[Shared], side: int) -> list[Row]:
    """The rows that people graded in one run, other than those whose grade carries over to the same reply in both."""
    rows = []
    for case in shared:
        both = {row.from_reply("text") for row in case.rows[1 - side] if row.by_person}
        rows += [row for row in case.rows[side] if row.by_person and row.from_reply("text") not in both]
    return rows


def _inputs(
    records: Sequence[Json], shared: Sequence[Shared], same_replies: Sequence[tuple[Row, Row]], *, all_shared: bool
) -> Json:
    """What the records say, corrected by what only the rows can tell."""
    inputs = compare_inputs(*records)
    inputs["task_set"] |= {"same": all_shared, "changes": []}
    changes = inputs["grader"]["changes"]
    regraded = sum({a.grader_outcome, b.grader_outcome} == {"pass", "fail"} for a, b in same_replies)
    if regraded and not changes:
        after = f"{regraded:,} changed"
        changes.append({"what": "grades of the same replies", "a": "as they were", "b": after, "brief": True})
    marked = [_own_human_grades(shared, side) for side in (0, 1)]
    if not all(marked) and any(row.outcome != row.grader_outcome for rows in marked for row in rows):
        changes.append({"what": "people's grades", "a": str(len(marked[0])), "b": str(len(marked[1])), "brief": True})
    if changes:
        inputs["grader"]["same"] = False
    return inputs


def _notices(records: Sequence[Json], labels: Sequence[str], shared: Sequence[Shared], reused: int) -> Iterator[str]:
    """What would make the comparison unfair, or is easily missed."""
    a, b = labels
    names, served = _both(records, "model", "name"), _both(records, "model", "served")
    if names[0] == names[1] and all(served) and set(served[0]) != set(served[1]):
        yield f"The served version changed under the same name, from {listing(served[0])} to {listing(served[1])}."
    budgets = [_budget(record) for record in records]
    if all(budgets) and budgets[0] != budgets[1]:
        yield f"The budgets are unequal: {a} had {budgets[0]}, and {b} had {budgets[1]}."
    attempts = _both(records, "harness", "attempts")
    if attempts[0] != attempts[1]:
        yield f"The attempts are unequal: {attempts[0]} per case for {a}, {attempts[1]} for {b}. Each case counts once."
    if reused:
        yield f"Both runs share {count(reused, 'stored reply', 'stored replies')}, so they are not independent draws."
    marked = [len(_own_human_grades(shared, side)) for side in (0, 1)]
    if any(marked):
        rates = [[row.grader_outcome for row in rows_of(shared, side)] for side in (0, 1)]
        gap = rates[1].count("pass") / len(rates[1]) - rates[0].count("pass") / len(rates[0])
        who = f"{count(marked[0], 'reply', 'replies')} of {a} and {marked[1]:,} of {b}"
        if not all(marked):
            who = f"one side only: {count(max(marked), 'reply', 'replies')} of {a if marked[0] else b}"
        alone = (
            ""
            if any("pending" in rate for rate in rates)
            else f" By the graders alone, the gap is {points(gap)} points."
        )
        yield f"People graded {who}.{alone}"
    if any(
        record.get("model") and record["model"].get("kind") == "app" and not record["model"].get("version")
        for record in records
    ):
        yield "An app has no version, so a change to its code would not show here."


def _both(records: Sequence[Json], key: str, name: str) -> list[Any]:
    return [(record.get(key) or {}).get(name) for record in records]


def _budget(record: Json) -> str:
    """The limits that were asked for, or where none was, those that litellm sent of its own accord."""
    budget = record.get("budget") or {}
    asked = {name: value for name, value in budget.items() if name != "sent" and value is not None}
    chosen = {name: value for name, value in asked.items() if value != PROVIDER_DEFAULT} or budget.get("sent") or {}
    words = listing(f"{name} {as_text(value)}" for name, value in chosen.items())
    return words or ("the provider's default" if asked else "")


def _footnotes(records: Sequence[Json], *, all_shared: bool) -> Iterator[str]:
    """What is worth knowing, but is never counted as a difference."""
    yield f"Started {' and '.join(dict.fromkeys(map(shown_time, _both(records, 'time', 'start'))))}."
    for key, name in (("retries", "concurrency"), ("harness", "draw"), ("harness", "evalkit"), ("harness", "litellm")):
        a, b = _both(records, key, name)
        if None not in (a, b) and a != b:
            yield f"The {name} {'version ' if name in ('evalkit', 'litellm') else ''}was {a}, then {b}."
    if all_shared and len(set(_both(records, "task_set", "version"))) > 1:
        yield "The two sets hold the same cases, and differ only in other columns."

"""What two runs show side by side, before any verdict is drawn."""

from collections.abc import Sequence
from typing import Literal

from evalkit.analysis.corrected import gap_by_people
from evalkit.analysis.inputs import ComparedInput, compare_inputs
from evalkit.analysis.pairing import (
    Shared,
    Side,
    holds_without_errors,
    left_out,
    outcomes,
    rows_of,
    same_replies,
    without_errors,
)
from evalkit.analysis.readings import read_against
from evalkit.analysis.record_values import model_of
from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import Row
from evalkit.analysis.score import expectation, score_of
from evalkit.comparison import breakdown
from evalkit.comparison.breakdown import ExampleCase, FieldGap, MeanChange, SliceGap
from evalkit.comparison.contests import Contest, contest_of
from evalkit.comparison.figures import GapFigures, ShownPrompts, Standing, gap_figures, shown_prompts, standing
from evalkit.comparison.notes import footnotes, notes, own_human_grades
from evalkit.comparison.ratings import RatingGap, rating_gap_of, scale_notes
from evalkit.errors import EvalkitError
from evalkit.schema import Record, RunReference
from evalkit.stats import paired
from evalkit.stats.differences import cases_to_settle, direction

GAP_WORTH_FINDING = 0.1
"""Where two runs score alike, the verdict says how many cases would find a gap of this size."""


class OverallGap(GapFigures):
    winner: Literal["a", "b"] | None
    rests_on_errors: bool
    """The gap is more than chance, but not once the cases with errors are left out."""
    cases_with_errors: int
    replies_to_read: int
    """Where other readings of unsure replies would undo the winner, how many they are. Otherwise 0."""
    groups: int | None
    """None unless some cases are related."""
    groups_to_settle: int | None
    cases_to_settle: int | None


class ComparisonFacts(OverallGap, ShownPrompts):
    workload: str
    sides: list[Standing]
    runs: list[RunReference]
    cases: int
    left_out: str | None
    inputs: dict[str, ComparedInput]
    all_replies_shared: bool
    only_grades_differ: bool
    """The replies are the same and the graders are not, so a gap says nothing about the models."""
    gained: list[str]
    gained_examples: list[ExampleCase]
    lost: list[str]
    lost_examples: list[ExampleCase]
    slices: list[SliceGap]
    fields: list[FieldGap]
    rating: RatingGap | None
    """None unless both have a mean on one scale."""
    corrected: GapFigures | None
    """The gap in what people would pass. None unless both have a corrected rate."""
    partial_score: MeanChange | None
    cost_per_reply: MeanChange | None
    latency_per_reply: MeanChange | None
    notes: list[str]
    footnotes: list[str]


def comparison_facts(a: Side, b: Side, shown: int) -> ComparisonFacts:
    """`shown` is how many gained cases, and how many lost ones, come with their replies."""
    contest, records = contest_of((a, b)), (a.stored.record, b.stored.record)
    sides, labels, shared = contest.sides, contest.labels, contest.shared
    standings = [_standing(contest, side) for side in (0, 1)]
    # An imported reply is known by its content, which two models can have in common.
    one_model = len({model_of(record).get("name") for record in records}) == 1
    reused = _reused(shared) if one_model else []
    omitted = left_out(sides, shared, labels)
    inputs = _inputs(records, shared, reused, all_shared=omitted is None)
    gained, gained_examples = breakdown.changed_cases(shared, better=1, shown=shown)
    lost, lost_examples = breakdown.changed_cases(shared, better=0, shown=shown)
    return {
        "workload": contest.workload,
        "sides": standings,
        "runs": [run_reference(side.stored, score_of(side.rows)) for side in sides],
        "cases": len(shared),
        "left_out": omitted,
        **_gap(shared),
        "inputs": inputs,
        "prompts": shown_prompts(sides),
        "only_grades_differ": inputs["grader"]["same"] is False and same_replies(shared),
        "all_replies_shared": len(reused) == max(side["score"]["total"] for side in standings),
        "gained": gained,
        "gained_examples": gained_examples,
        "lost": lost,
        "lost_examples": lost_examples,
        "slices": breakdown.by_slice(sides, shared),
        "fields": breakdown.by_field(shared),
        "rating": rating_gap_of(sides, shared),
        "corrected": _corrected(standings),
        "partial_score": breakdown.partial_score(shared),
        "cost_per_reply": breakdown.usage_change(shared, "cost_usd"),
        "latency_per_reply": breakdown.usage_change(shared, "latency_s"),
        "notes": [*filter(None, [omitted]), *notes(records, labels, shared, len(reused)), *scale_notes(sides)],
        "footnotes": list(footnotes(records, all_shared=omitted is None)),
    }


def _corrected(standings: Sequence[Standing]) -> GapFigures | None:
    a, b = (side["score"] for side in standings)
    gap = gap_by_people(a, b) if "corrected" in a and "corrected" in b else None
    return gap_figures(gap) if gap else None


def _standing(contest: Contest, side: int) -> Standing:
    rows = rows_of(contest.shared, side)
    found = standing(contest.labels[side], contest.sides[side], rows)
    if found["score"]["value"] is None:
        why = expectation(found["score"], rows)
        if "needs_review" in found["score"]["causes"]:
            why += " To choose between open-ended replies instead, use ek.rank([a, b])."
        raise EvalkitError(f"Run {found['id']} has no result to compare. {why}")
    return found


def _gap(shared: Sequence[Shared]) -> OverallGap:
    a, b = outcomes(shared, 0, 1)
    gap = paired(a, b)
    found = direction(gap)
    holds = bool(found) and holds_without_errors(shared, 0, 1, found)
    needed = cases_to_settle(a, b, gap.difference or GAP_WORTH_FINDING)
    if gap.difference or max(-gap.low, gap.high) > GAP_WORTH_FINDING:
        needed = max(needed, len(a) + 1)
    settle = not found and needed > len(a)
    return {
        **gap_figures(gap),
        "winner": None if not holds else "b" if found > 0 else "a",
        "rests_on_errors": bool(found) and not holds,
        "cases_with_errors": len(shared) - len(without_errors(shared, 0, 1)),
        "replies_to_read": _replies_to_read(shared, found) if holds else 0,
        "groups": len(a) if len(a) < len(shared) else None,
        "groups_to_settle": _roughly(needed) if settle and len(a) < len(shared) else None,
        "cases_to_settle": _roughly(_roughly(needed) * len(shared) // len(a)) if settle else None,
    }


def _replies_to_read(shared: Sequence[Shared], found: int) -> int:
    cases, flipped = read_against(shared, *((1, 0) if found > 0 else (0, 1)))
    if not flipped:
        return 0
    holds = direction(paired(*outcomes(cases, 0, 1))) == found and holds_without_errors(cases, 0, 1, found)
    return 0 if holds else len(flipped)


def _roughly(number: int) -> int:
    """Rounded up to two figures."""
    step: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // step) * step


def _reused(shared: Sequence[Shared]) -> list[tuple[Row, Row]]:
    """Rows that hold one and the same call, copied from run to run."""
    pairs = (pair for case in shared for pair in zip(case.rows[0], case.rows[1], strict=False))
    return [(a, b) for a, b in pairs if _call_id(a) and _call_id(a) == _call_id(b)]


def _call_id(row: Row) -> str | None:
    return None if row.reply is None else row.reply.get("call_id")


def _inputs(
    records: Sequence[Record], shared: Sequence[Shared], reused: Sequence[tuple[Row, Row]], *, all_shared: bool
) -> dict[str, ComparedInput]:
    """What the records say, corrected by what only the rows can tell."""
    inputs = compare_inputs(*records)
    inputs["task_set"] |= {"same": all_shared, "changes": []}
    changes = inputs["grader"]["changes"]
    regraded = sum({a.grader_outcome, b.grader_outcome} == {"pass", "fail"} for a, b in reused)
    if regraded and not changes:
        after = f"{regraded:,} changed"
        changes.append({"what": "grades of the same replies", "a": "as they were", "b": after, "brief": True})
    marked = [own_human_grades(shared, side) for side in (0, 1)]
    if not all(marked) and any(row.outcome != row.grader_outcome for rows in marked for row in rows):
        changes.append({"what": "people's grades", "a": str(len(marked[0])), "b": str(len(marked[1])), "brief": True})
    if changes:
        inputs["grader"]["same"] = False
    return inputs

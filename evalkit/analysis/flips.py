"""Which grades changed when the same replies were graded again."""

from typing_extensions import TypedDict

from evalkit.analysis.rows import grader_rows
from evalkit.analysis.section import Section
from evalkit.runs.stored import StoredRun
from evalkit.schema import Outcome
from evalkit.wording import clip, count

_SHOWN = 50


class Flip(TypedDict):
    case_id: str
    attempt: int
    before: Outcome
    after: Outcome
    reply: str
    reason: str


class FlipsSection(Section):
    changed: int
    gained: int
    lost: int
    flips: list[Flip]


def _rerated(before: StoredRun, after: StoredRun) -> int:
    earlier = {slot: grade.get("rating") for slot, grade in before.grades.items()}
    return sum(earlier.get(slot) != grade.get("rating") for slot, grade in after.grades.items() if slot in earlier)


def flips_between(before: StoredRun, after: StoredRun) -> FlipsSection:
    earlier = {row.slot: row.outcome for row in grader_rows(before)}
    # A regrade that was stopped has not changed the grades that it never reached.
    reached = [row for row in grader_rows(after) if row.outcome != "pending" or row.slot in after.grades]
    changed = [row for row in reached if earlier.get(row.slot, row.outcome) != row.outcome]
    gained, lost = sum(row.passed for row in changed), sum(earlier[row.slot] == "pass" for row in changed)
    sentence = f"No grade differs from run {before.id}."
    if changed:
        sentence = f"{count(len(changed), 'grade')} changed from run {before.id}: {gained} to a pass, {lost} from one."
    if not after.complete:
        sentence = f"So far: {sentence[0].lower()}{sentence[1:]}"
    if rerated := _rerated(before, after):
        passes = sentence if changed else f"No pass or fail differs from run {before.id}."
        sentence = f"{passes} {count(rerated, 'rating')} changed."
    if len(changed) > _SHOWN:
        sentence += f" The first {_SHOWN} are listed."
    flips: list[Flip] = [
        {
            "case_id": row.case.id,
            "attempt": row.attempt,
            "before": earlier[row.slot],
            "after": row.outcome,
            "reply": clip(row.text or "", 120),
            "reason": clip(row.reason or "", 160),
        }
        for row in changed[:_SHOWN]
    ]
    return {"changed": len(changed), "gained": gained, "lost": lost, "flips": flips, "lines": [sentence]}

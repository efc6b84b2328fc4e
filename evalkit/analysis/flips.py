"""Which grades changed when the same replies were graded again."""

from evalkit.analysis.rows import grader_rows
from evalkit.runs.stored import StoredRun
from evalkit.types import Json
from evalkit.wording import clip, count

_SHOWN = 50


def flips_between(before: StoredRun, after: StoredRun) -> Json:
    earlier = {row.slot: row.outcome for row in grader_rows(before)}
    changed = [row for row in grader_rows(after) if earlier.get(row.slot, row.outcome) != row.outcome]
    gained, lost = sum(row.passed for row in changed), sum(earlier[row.slot] == "pass" for row in changed)
    sentence = f"No grade differs from run {before.id}."
    if changed:
        sentence = f"{count(len(changed), 'grade')} changed from run {before.id}: {gained} to a pass, {lost} from one."
    if len(changed) > _SHOWN:
        sentence += f" The first {_SHOWN} are listed."
    flips = [
        {"case_id": row.case.id, "attempt": row.attempt, "before": earlier[row.slot], "after": row.outcome}
        | {"reply": clip(row.from_reply("text") or "", 120), "reason": clip(row.reason or "", 160)}
        for row in changed[:_SHOWN]
    ]
    return {"flips": flips, "lines": [sentence]}

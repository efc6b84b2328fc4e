"""The score card as plain data. The notebook, the report, the terminal and `--json` all show this one summary."""

from collections.abc import Callable, Sequence

from evalkit.analysis.agent import agent_section
from evalkit.analysis.attempts import attempts_section
from evalkit.analysis.criteria import criteria_section
from evalkit.analysis.exports import exports_section
from evalkit.analysis.flips import flips_between
from evalkit.analysis.grading import grading_section
from evalkit.analysis.people import judge_check_section, people_section
from evalkit.analysis.record_values import eleven_values, model_name, shown_time
from evalkit.analysis.results import default_slices
from evalkit.analysis.rows import Row, grader_rows
from evalkit.analysis.score import CAUSE_WORDS, expectation, headline, score_of
from evalkit.bulk import in_bulk
from evalkit.cases.sampling import selection_warnings
from evalkit.runs.stored import StoredRun
from evalkit.runs.usage import usage_of
from evalkit.types import CAUSES, Json
from evalkit.wording import count

Section = Callable[[StoredRun, Sequence[Row]], Json | None]
SECTIONS: dict[str, Section] = {
    "criteria": criteria_section,
    "judge_check": judge_check_section,
    "people": people_section,
    "agent": agent_section,
    "attempts": attempts_section,
    "grading": grading_section,
    "exports": exports_section,
}
"""Parts that only some runs have. Each is shown by `templates/sections/<name>.html`, in this order.
The `exports` section has no template: its lines go in the footer.

A section's `notes` join the card's, and its `lines` are what the terminal shows of it.
"""

_OUTCOME_OF = {cause: outcome for outcome, causes in CAUSES.items() for cause in causes}


@in_bulk()
def card_summary(stored: StoredRun, rows: Sequence[Row], earlier: StoredRun | None = None) -> Json:
    """`earlier` is the run that this one was regraded from."""
    record, score, usage = stored.record, score_of(rows), usage_of(stored)
    reviewed = any(row.outcome != row.grader_outcome for row in rows)
    sections = {name: section for name, make in SECTIONS.items() if (section := make(stored, rows))}
    if earlier is not None:
        sections = {"flips": flips_between(earlier, stored)} | sections
    return {
        "id": stored.id,
        "workload": stored.workload,
        "objective": record.get("objective"),
        "model": model_name(record),
        "when": shown_time((record.get("time") or {}).get("start")),
        "complete": stored.complete,
        "score": score,
        "headline": headline(score),
        "expectation": expectation(score, rows),
        "graders_score": score_of(grader_rows(stored)) if reviewed else None,
        "counts": _counts(score),
        "usage": usage | {"cost_per_pass_usd": cost_per_pass(usage, score)},
        "slices": default_slices(stored, rows) if score["value"] is not None else {},
        "notes": [*_notes(stored), *(note for section in sections.values() for note in section.get("notes", ()))],
        "sections": sections,
        "values": eleven_values(record | {"usage": record.get("usage") or usage}),
    }


def cost_per_pass(usage: Json, score: Json) -> float | None:
    return usage["cost_usd"] / score["passed"] if usage["cost_usd"] is not None and score["passed"] else None


def _counts(score: Json) -> list[Json]:
    passed = [{"outcome": "pass", "label": "passed", "count": score["passed"]}]
    return passed + [
        {"outcome": _OUTCOME_OF.get(cause, "fail"), "label": CAUSE_WORDS.get(cause, cause), "count": number}
        for cause, number in score["causes"].items()
    ]


def _notes(stored: StoredRun) -> list[str]:
    record, task_set = stored.record, stored.record.get("task_set") or {}
    notes = [*stored.damage, *(record.get("deviations") or ()), *(record.get("warnings") or ())]
    notes += selection_warnings(task_set)
    if task_set.get("holdout"):
        notes.append(
            f"These are held-out cases, now run {count(task_set.get('holdout_runs') or 1, 'time')}. "
            "Each look at them makes them less of a fair test."
        )
    elif task_set.get("held_out"):
        notes.append(f"Not run: {count(task_set['held_out'], 'held-out case')}.")
    return notes

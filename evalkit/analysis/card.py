"""The score card as plain data. The notebook, the report, the terminal and `--json` all show this one summary."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, assert_never, get_args

from typing_extensions import TypedDict

from evalkit.analysis.agent import agent_section
from evalkit.analysis.attempts import attempts_section
from evalkit.analysis.criteria import assess_criteria, criteria_section, overall_status
from evalkit.analysis.doubts import Doubts, doubts_from
from evalkit.analysis.exports import exports_section
from evalkit.analysis.flips import flips_between
from evalkit.analysis.grading import grading_section
from evalkit.analysis.people import JudgeCheckSection, judge_check_section, people_section
from evalkit.analysis.prompts import PromptText, prompt_texts, with_prompt_name
from evalkit.analysis.rating_section import rating_section
from evalkit.analysis.record_values import RecordValue, eleven_values, model_name, shown_time, start_of
from evalkit.analysis.results import default_slices
from evalkit.analysis.rows import Row, grader_rows
from evalkit.analysis.score import CAUSE_WORDS, expectation, headline, score_of
from evalkit.analysis.section import Section
from evalkit.bulk import in_bulk
from evalkit.cases.selection import selection_warnings
from evalkit.runs.deviations import ungraded_note
from evalkit.runs.stored import StoredRun
from evalkit.runs.usage import usage_of
from evalkit.schema import (
    CriterionResult,
    CriterionStatus,
    Outcome,
    Record,
    ScaleRecord,
    ScoreFigures,
    ScoreRecord,
    SliceScore,
    UsageRecord,
    UsageTotals,
)
from evalkit.types import CAUSES
from evalkit.wording import count

SectionName: TypeAlias = Literal[
    "flips", "criteria", "ratings", "judge_check", "people", "agent", "attempts", "grading", "exports"
]
"""Parts that only some runs have, in the card's order. Add a name here, and mypy shows what else it needs."""

_OUTCOME_OF = {cause: outcome for outcome, causes in CAUSES.items() for cause in causes}


class OutcomeCount(TypedDict):
    outcome: Outcome
    label: str
    count: int


class CardUsage(UsageRecord):
    cost_per_pass_usd: float | None


class CardSummary(TypedDict):
    id: str
    workload: str
    objective: str | None
    model: str
    prompt_name: str | None
    prompts: list[PromptText]
    """Its own, if it has a name. Any other is among the `values`."""
    when: str
    complete: bool
    score: ScoreRecord
    scale: ScaleRecord | None
    headline: str
    expectation: str
    doubts: Doubts
    graders_score: ScoreRecord | None
    """Where people changed an outcome."""
    status: CriterionStatus | None
    """The worst of the criteria's."""
    counts: list[OutcomeCount]
    usage: CardUsage
    slices: dict[str, list[SliceScore]]
    notes: list[str]
    sections: dict[SectionName, Section]
    values: list[RecordValue]


@in_bulk()
def card_summary(stored: StoredRun, rows: Sequence[Row], earlier: StoredRun | None = None) -> CardSummary:
    """`earlier` is the run that this one was regraded from."""
    record, score, usage = stored.record, score_of(rows), usage_of(stored)
    reviewed = any(row.outcome != row.grader_outcome for row in rows)
    criteria, check = assess_criteria(stored, rows), judge_check_section(stored, rows)
    sections = {
        name: made for name in get_args(SectionName) if (made := _section(name, stored, rows, criteria, check, earlier))
    }
    return {
        "id": stored.id,
        "workload": stored.workload,
        "objective": record.get("objective"),
        "model": model_name(record),
        "prompt_name": record.get("prompt_name"),
        "prompts": prompt_texts([record]) if record.get("prompt_name") else [],
        "when": shown_time(start_of(record)),
        "complete": stored.complete,
        "score": score,
        "scale": stored.scale.to_json() if stored.scale else None,
        "headline": headline(score),
        "expectation": expectation(score, rows),
        "doubts": doubts_from(record, score, rows, check),
        "graders_score": score_of(grader_rows(stored)) if reviewed else None,
        "status": overall_status(criteria),
        "counts": _counts(score, rows),
        "usage": {**usage, "cost_per_pass_usd": cost_per_pass(usage, score)},
        "slices": default_slices(stored, rows) if score["value"] is not None else {},
        "notes": [
            *_notes(stored, score),
            *(note for section in sections.values() for note in section.get("notes", ())),
        ],
        "sections": sections,
        "values": eleven_values({**record, "usage": record.get("usage") or usage}),
    }


def tested(summary: CardSummary) -> str:
    """The model, and the prompt if it has a name."""
    return with_prompt_name(summary["model"], summary["prompt_name"])


def _section(
    name: SectionName,
    stored: StoredRun,
    rows: Sequence[Row],
    criteria: list[CriterionResult],
    check: JudgeCheckSection | None,
    earlier: StoredRun | None,
) -> Section | None:
    match name:
        case "flips":
            return flips_between(earlier, stored) if earlier else None
        case "criteria":
            return criteria_section(criteria)
        case "ratings":
            return rating_section(rows)
        case "judge_check":
            return check
        case "people":
            return people_section(stored, rows)
        case "agent":
            return agent_section(stored, rows)
        case "attempts":
            return attempts_section(stored, rows)
        case "grading":
            return grading_section(stored, rows)
        case "exports":
            return exports_section(stored, rows)
    assert_never(name)


def cost_per_pass(usage: UsageTotals, score: ScoreFigures) -> float | None:
    return usage["cost_usd"] / score["passed"] if usage["cost_usd"] is not None and score["passed"] else None


def _counts(score: ScoreRecord, rows: Sequence[Row]) -> list[OutcomeCount]:
    passed: list[OutcomeCount] = [{"outcome": "pass", "label": "passed", "count": score["passed"]}]
    words, scale = dict(CAUSE_WORDS), rows[0].scale if rows else None
    if scale and all(row.rating is not None and not scale.passes(row.rating) for row in rows if row.cause == "wrong"):
        words["wrong"] = f"rated below {scale.pass_at:g}"
    return passed + [
        {"outcome": _OUTCOME_OF.get(cause, "fail"), "label": words.get(cause, cause), "count": number}
        for cause, number in score["causes"].items()
    ]


def _deviations(record: Record, score: ScoreRecord) -> list[str]:
    """The record counts what the graders could not grade, and people may have graded some of it since."""
    stated, left = record.get("score"), score["outcomes"]["ungraded"]
    stale = ungraded_note(stated["outcomes"].get("ungraded", 0)) if stated and "outcomes" in stated else None
    notes = [note for note in record.get("deviations") or () if left or note != stale]
    return [ungraded_note(left) if note == stale else note for note in notes]


def _notes(stored: StoredRun, score: ScoreRecord) -> list[str]:
    record, task_set = stored.record, stored.record.get("task_set")
    notes = [*stored.damage, *_deviations(record, score), *(record.get("warnings") or ())]
    if not task_set:
        return notes
    notes += selection_warnings(task_set)
    if task_set.get("holdout"):
        notes.append(
            f"These are held-out cases, now run {count(task_set.get('holdout_runs') or 1, 'time')}. "
            "Each look at them makes them less of a fair test."
        )
    elif task_set.get("held_out"):
        notes.append(f"Not run: {count(task_set['held_out'], 'held-out case')}.")
    return notes

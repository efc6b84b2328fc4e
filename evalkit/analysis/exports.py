"""The card's section on exports: the id to quote, and how the score has moved since."""

from collections.abc import Sequence
from datetime import UTC, datetime

from evalkit.analysis.record_values import start_of
from evalkit.analysis.rows import Row
from evalkit.analysis.score import score_of
from evalkit.analysis.section import Section
from evalkit.hashing import digest, short
from evalkit.runs.exports import exports_beside
from evalkit.runs.stored import StoredRun
from evalkit.schema import ExportLine, ExportRecord, RunStanding, ScoreFigures
from evalkit.wording import count, listing, mean_text, percent

_MOST_SHOWN = 3
# Not from the locale, since a recipient must draw the same report.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def standing(stored: StoredRun, rows: Sequence[Row]) -> RunStanding:
    """What an export's line keeps of a run, to explain a later change."""
    record, score = stored.record, score_of(rows)
    harness, task_set, keys = record["harness"], record.get("task_set"), record.get("keys")
    asked = [record.get(key) for key in ("system_prompt", "endpoint")]
    asked += [harness.get(key) for key in ("prompt", "examples", "tools", "attempts", "draw")]
    model = (keys and keys.get("responders")) or [stored.id]
    found: RunStanding = {
        "workload": stored.workload,
        "run": stored.id,
        "asked": short(digest([asked, model[0], task_set.get("holdout") if task_set else None])),
        "cases": task_set.get("version") if task_set else None,
        "graders": short(digest(record.get("graders"))),
        "passed": score["passed"],
        "total": score["total"],
        "value": score["value"],
        "unanswered": sum(row.outcome == "error" or row.cause == "not_run" for row in rows),
        "ungraded": sum(row.grader_outcome == "ungraded" for row in rows),
        "by_people": short(digest([[*row.slot, row.outcome] for row in rows if row.outcome != row.grader_outcome])),
    }
    if "rating" in score:
        rated = [[*row.slot, row.rating] for row in rows if row.rating != row.grader_rating]
        found["graders"] = short(digest([record.get("graders"), record.get("scale")]))
        found["by_people"], found["mean_rating"] = short(digest([found["by_people"], rated])), score["rating"]["value"]
    return found


def exports_section(stored: StoredRun, rows: Sequence[Row]) -> Section | None:
    """Covers exports of this run, and of those that asked the same model the same way before it was made."""
    if export := stored.record.get("export"):
        return _opened(export, rows)
    lines = exports_beside(stored)
    if not lines:
        return None
    now, started = standing(stored, rows), start_of(stored.record)
    own = [line for line in lines if line["run"] == stored.id]
    before = [line for line in lines if line["asked"] == now["asked"] and line["time"] <= started]
    latest = {(line["run"], *_figures(line), line["value"]): line for line in [*before, *own]}
    moved = [line for line in latest.values() if _figures(line) != _figures(now)]
    current = [line for line in own if _figures(line) == _figures(now)]
    notes = [_drift(line, now) for line in moved[-_MOST_SHOWN:]]
    said = [f"Exported on {shown_day(line['time'])} as {line['id']}." for line in current[-1:]]
    return {"notes": notes, "lines": said} if notes or said else None


def shown_day(stamp: str) -> str:
    """`3 March 2026`."""
    try:
        day = datetime.fromisoformat(stamp).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return stamp
    return f"{day.day} {_MONTHS[day.month - 1]} {day.year}"


def _opened(export: ExportRecord, rows: Sequence[Row]) -> Section:
    then, now = export["score"], score_of(rows)
    moved = _figures(then) != _figures(now)
    said = f"Export {export['id']}, made on {shown_day(export['time'])}."
    return {
        "notes": [f"{_then_and_now(export, then, now)}, because people's grades changed."] if moved else [],
        "lines": [said, *(f"Withheld: {sentence}" for sentence in export["withheld"])],
    }


def _figures(score: ScoreFigures | RunStanding) -> tuple[int, int, bool, str]:
    return score["passed"], score["total"], score["value"] is None, _mean(score)


def _mean(score: ScoreFigures | RunStanding) -> str:
    rating = score.get("rating")
    mean = rating["value"] if isinstance(rating, dict) else score.get("mean_rating")
    return mean_text(mean) if isinstance(mean, int | float) else ""


def _then_and_now(
    export: ExportLine | ExportRecord, then: ScoreFigures | RunStanding, now: ScoreFigures | RunStanding
) -> str:
    shown = ["no result" if score["value"] is None else percent(score["value"]) for score in (then, now)]
    if shown[0] == shown[1]:
        shown = [f"{score['passed']:,} of {score['total']:,}" for score in (then, now)]
    if shown[0] == shown[1] and _mean(then) != _mean(now):
        shown = [f"a mean rating of {_mean(score)}" if _mean(score) else "no mean rating" for score in (then, now)]
    return f"{shown[0].capitalize()} as exported on {shown_day(export['time'])} ({export['id']}), {shown[1]} now"


def _drift(then: ExportLine, now: RunStanding) -> str:
    answered, graded = then["unanswered"] - now["unanswered"], then["ungraded"] - now["ungraded"]
    same_run = then["run"] == now["run"]
    reasons = {
        "the cases or their labels changed": then["cases"] != now["cases"],
        "the graders changed": then["graders"] != now["graders"],
        "people's grades changed": then["by_people"] != now["by_people"],
        f"{count(answered, 'more call')} brought a reply": same_run and answered > 0,
        f"{count(graded, 'more reply', 'more replies')} could be graded": same_run and graded > 0,
    }
    because = listing(reason for reason, holds in reasons.items() if holds)
    return f"{_then_and_now(then, then, now)}, because {because or 'the replies or their grades are not the same'}."

"""What came of a verification, as plain data."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from evalkit.analysis.criteria import assess_criteria
from evalkit.analysis.doubts import Doubts, doubts_of
from evalkit.analysis.prompts import with_prompt_name
from evalkit.analysis.record_values import model_name
from evalkit.analysis.rows import current_rows, grader_rows
from evalkit.analysis.score import expectation, headline, score_of
from evalkit.evidence.verify.checked import Checked
from evalkit.evidence.verify.findings import Findings, Trusted
from evalkit.evidence.verify.requests import reads_answers
from evalkit.runs.stored import StoredRun
from evalkit.runs.usage import usage_of
from evalkit.schema import CriterionResult, PriceRecord, ScoreRecord, UsageRecord
from evalkit.wording import count, listing

_ANOTHER_BUILD = (
    "The display: its text, tables and charts, since another version of evalkit drew them. They could have been "
    "altered unseen, so go by the scores given here, or by the page that evalkit verify --report draws."
)
_IN_NO_ID = [
    "The objective, the criteria, and any volume or cost of a failure. They could have been chosen to suit the result.",
    "The prices, dates, names and version numbers; how many calls ran at once; the wording of notes and of graders' "
    "reasons; parts of examples that are not sent; where the cases came from and how they were chosen.",
    "For a run that evalkit 0.1 stored: that no column that grouped its cases, or picked their graders, was left out.",
    "That no grade by a person, and no other run, was left out.",
]
_CAVEAT = (
    "This shows consistency, not authorship: it can't show who made the file, or that a model gave these replies. "
    "Check the export's id against the one quoted with the score, and use evalkit rerun to ask the model yourself."
)


class RecomputedRun(TypedDict):
    id: str
    export: str
    workload: str
    model: str
    score: ScoreRecord
    """Counting people's grades."""
    graders_score: ScoreRecord
    graded_by_people: int
    """The replies that have a grade of theirs, disputed or not. Blind grades are not counted."""
    criteria: list[CriterionResult]
    headline: str
    expectation: str
    doubts: Doubts
    cautions: list[str]
    """What the data shows of how the score was got, however well it adds up."""
    usage: UsageRecord
    price: PriceRecord | None


class VerificationSummary(TypedDict):
    file: str
    ok: bool
    complete: bool
    headline: str
    runs: list[RecomputedRun]
    differences: list[str]
    newer_graders: list[str]
    not_rechecked: list[str]
    """All that this evidence leaves on trust."""
    always_on_trust: list[str]
    """What even complete evidence leaves on trust: some of the above, and what holds for any evidence."""
    checked: list[str]
    on_trust: list[Trusted]
    display_checked: bool
    caveat: str


def verification_summary(path: Path, checked: Checked) -> VerificationSummary:
    findings = checked.findings
    display = [] if findings.display_checked else [_ANOTHER_BUILD]
    return {
        "file": path.expanduser().absolute().name,
        "ok": not findings.differences,
        "complete": findings.complete,
        "headline": _headline(findings),
        "runs": list(map(_recomputed, checked.runs)),
        "differences": findings.differences,
        "newer_graders": findings.newer_graders,
        "not_rechecked": [*display, *findings.not_rechecked, *findings.beyond_reach],
        "always_on_trust": [*findings.beyond_reach, *_IN_NO_ID],
        "checked": findings.checked,
        "on_trust": findings.on_trust,
        "display_checked": findings.display_checked,
        "caveat": _CAVEAT,
    }


def _headline(findings: Findings) -> str:
    if findings.differences:
        return f"Failed verification, with {count(len(findings.differences), 'difference')}"
    if findings.complete:
        return "Verified: the figures follow from the evidence"
    trusted = f"some {listing(findings.on_trust)} could not be rechecked" if findings.on_trust else ""
    if not findings.display_checked:
        return f"Verified in part: the data adds up, but the display was not checked{trusted and f', and {trusted}'}"
    return f"Verified in part: nothing differs, but {trusted}"


def _recomputed(stored: StoredRun) -> RecomputedRun:
    rows = current_rows(stored)
    score = score_of(rows)
    return {
        "id": stored.id,
        "export": stored.record["export"]["id"],
        "workload": stored.workload,
        "model": with_prompt_name(model_name(stored.record), stored.record.get("prompt_name")),
        "score": score,
        "graders_score": score_of(grader_rows(stored)),
        "graded_by_people": sum(bool(row.people and row.people.verdicts) for row in rows),
        "criteria": assess_criteria(stored, rows),
        "headline": headline(score),
        "expectation": expectation(score),
        "doubts": doubts_of(stored, rows),
        "cautions": list(_cautions(stored)),
        "usage": usage_of(stored),
        "price": stored.record["model"].get("price"),
    }


def _cautions(stored: StoredRun) -> Iterator[str]:
    """Never the record's own sentences, which are the sender's to write."""
    if reads_answers(stored):
        yield "The replies were made with the expected answers in sight, so the score says little."
    criteria = stored.record["criteria_settings"]
    if criteria != stored.record.get("first_criteria_settings", criteria):
        yield "These are not the criteria that stood when results on these cases were first seen."

"""Verifying whatever a path holds, and what came of it as plain data."""

from pathlib import Path
from typing import TypedDict

from evalkit.analysis.doubts import Doubts, doubts_of
from evalkit.analysis.prompts import with_prompt_name
from evalkit.analysis.record_values import model_name
from evalkit.analysis.rows import current_rows
from evalkit.analysis.score import expectation, headline, score_of
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import MANIFEST, REPORT, read_bundle
from evalkit.evidence.verify.bundle import check_bundle
from evalkit.evidence.verify.findings import Findings, Trusted
from evalkit.evidence.verify.notebook import check_notebook
from evalkit.files import shown_path
from evalkit.runs.stored import StoredRun
from evalkit.schema import ScoreRecord
from evalkit.wording import count, listing

_ANOTHER_BUILD = (
    "The display: its text, tables and charts, since another version of evalkit drew them. They could have been "
    "altered unseen, so go by the scores given here, which were worked out afresh."
)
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
    headline: str
    expectation: str
    doubts: Doubts


class VerificationSummary(TypedDict):
    file: str
    ok: bool
    headline: str
    runs: list[RecomputedRun]
    differences: list[str]
    newer_graders: list[str]
    not_rechecked: list[str]
    checked: list[str]
    on_trust: list[Trusted]
    display_checked: bool
    caveat: str


def verification_summary(path: Path) -> VerificationSummary:
    source = path.expanduser()
    runs, findings = _check(source)
    return {
        "file": source.name,
        "ok": not findings.differences,
        "headline": _headline(findings),
        "runs": list(map(_recomputed, runs)),
        "differences": findings.differences,
        "newer_graders": findings.newer_graders,
        "not_rechecked": ([] if findings.display_checked else [_ANOTHER_BUILD]) + findings.not_rechecked,
        "checked": findings.checked,
        "on_trust": findings.on_trust,
        "display_checked": findings.display_checked,
        "caveat": _CAVEAT,
    }


def _check(source: Path) -> tuple[list[StoredRun], Findings]:
    what, suffix = shown_path(source), source.suffix.lower()
    if suffix == ".ipynb":
        return check_notebook(source)
    if suffix == ".html" and source.with_suffix(".ipynb").is_file():
        return check_notebook(source.with_suffix(".ipynb"), page=source)
    is_bundle = suffix == ".zip" or not source.exists() or (source / MANIFEST).exists()
    files = read_bundle(source) if is_bundle else {}
    if not files.keys() & {MANIFEST, REPORT}:
        raise EvalkitError(
            f"{what} is not evidence that can be verified. That takes the raw replies: a .zip from run.export or "
            "evalkit export, or a notebook from evalkit share."
        )
    stored, findings = check_bundle(files, what)
    return [stored] if stored else [], findings


def _headline(findings: Findings) -> str:
    if findings.differences:
        return f"Failed verification, with {count(len(findings.differences), 'difference')}"
    trusted = f"some {listing(findings.on_trust)} could not be rechecked" if findings.on_trust else ""
    if not findings.display_checked:
        return f"Verified in part: the data adds up, but the display was not checked{trusted and f', and {trusted}'}"
    if trusted:
        return f"Verified in part: nothing differs, but {trusted}"
    return "Verified: the figures follow from the evidence"


def _recomputed(stored: StoredRun) -> RecomputedRun:
    rows = current_rows(stored)
    score = score_of(rows)
    return {
        "id": stored.id,
        "export": stored.record["export"]["id"],
        "workload": stored.workload,
        "model": with_prompt_name(model_name(stored.record), stored.record.get("prompt_name")),
        "score": score,
        "headline": headline(score),
        "expectation": expectation(score),
        "doubts": doubts_of(stored, rows),
    }

"""Every stored run in order of time, with what changed since the run before."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from evalkit.analysis.agreement import judges_in
from evalkit.analysis.card import cost_per_pass
from evalkit.analysis.corrected import leading_figures
from evalkit.analysis.criteria import assess_criteria, overall_status
from evalkit.analysis.doubts import Doubts, doubts_from, doubts_in_brief
from evalkit.analysis.estimates import estimate_of
from evalkit.analysis.inputs import INPUT_WORDS, changed_inputs
from evalkit.analysis.judge_doubts import criteria_proviso, doubt_of_win, proviso
from evalkit.analysis.pairing import Side, holds_without_errors, outcomes, shared_cases, side_of
from evalkit.analysis.people import JudgeSearches, judge_check_section
from evalkit.analysis.prompts import prompt_labels
from evalkit.analysis.rating_gaps import RatingContrast, clearly_higher, paired_contrast, unpaired_contrast
from evalkit.analysis.record_values import model_name, start_of
from evalkit.analysis.rows import Row, current_rows, outcomes_by_cluster
from evalkit.analysis.score import score_of, score_sentence
from evalkit.errors import EvalkitError
from evalkit.files import shown_path
from evalkit.runs.logs import read_log
from evalkit.runs.prompt_names import PromptNames
from evalkit.runs.reviews import REVIEWS
from evalkit.runs.store import read_record, read_run, run_folders, tracked
from evalkit.runs.stored import RECORD, StoredRun
from evalkit.runs.usage import usage_of
from evalkit.schema import (
    CorrectedFigures,
    CriterionResult,
    CriterionStatus,
    JudgeProviso,
    RatingFigures,
    Record,
    ReviewLine,
    ScoreRecord,
    UsageTotals,
)
from evalkit.stats import paired
from evalkit.stats.differences import Difference, direction, unpaired
from evalkit.stats.rates import Estimate
from evalkit.stats.significance import holm

Pairing: TypeAlias = Literal["paired", "unpaired"]


@dataclass(frozen=True)
class BaselineGap:
    difference: float
    difference_low: float
    difference_high: float
    p_value: float
    comparison: Pairing
    direction: int
    """1 or -1 where the change is clear, else 0."""
    rating: Difference | None = None
    rating_direction: int = 0
    """Likewise for the mean rating."""
    judge_doubt: JudgeProviso | None = None

    @property
    def finding(self) -> str:
        passing = {1: "better", -1: "worse", 0: "no clear change"}[self.direction]
        if self.rating_direction in (0, self.direction):
            return passing + proviso(self.judge_doubt)
        rated = "rated higher" if self.rating_direction > 0 else "rated lower"
        return (f"{passing}, but {rated}" if self.direction else rated) + proviso(self.judge_doubt)


@dataclass(frozen=True)
class HistoryLine:
    run: str
    workload: str
    model: str
    started: str | None
    passed: int | None
    total: int | None
    value: float | None
    low: float | None
    high: float | None
    errors: int | None
    cases: int | None
    attempts: int | None
    cost_usd: float | None
    cost_per_pass_usd: float | None
    median_latency_s: float | None
    criteria: CriterionStatus | None
    complete: bool
    changed: Sequence[str]
    """The keys of the parts of the setup that differ from the workload's run before."""
    path: str
    doubts: str
    rating: RatingFigures | None = None
    corrected: CorrectedFigures | None = None
    criteria_proviso: str = ""
    prompt: str | None = None
    gap: BaselineGap | None = None

    @property
    def changed_words(self) -> list[str]:
        return [INPUT_WORDS[name] for name in self.changed]


@dataclass(frozen=True)
class BaselineRun:
    id: str
    workload: str
    rate: Estimate


@dataclass(frozen=True)
class HistorySummary:
    lines: Sequence[HistoryLine]
    """One for each readable run, oldest first."""
    notes: Sequence[str]
    """Names the others."""
    baseline: BaselineRun | None
    records: Mapping[str, Record]
    """By the line's `path`."""


@dataclass(frozen=True)
class _Results:
    record: Record
    score: ScoreRecord
    usage: UsageTotals
    criteria: Sequence[CriterionResult]
    complete: bool
    doubts: Doubts


def history_summary(runs_dir: Path, baseline: Side | None = None) -> HistorySummary:
    reference = _baseline(baseline) if baseline else None
    if runs_dir.is_file():
        raise EvalkitError(f"{shown_path(runs_dir)} is a file. Give the folder that holds the runs, such as 'runs'.")
    reviewed = {line["workload"] for line in read_log(runs_dir / REVIEWS, ReviewLine)}
    results, notes = {}, []
    searched: JudgeSearches = {}
    for folder in run_folders(runs_dir):
        try:
            if (folder / RECORD).exists():
                results[folder] = _current_results(folder, reviewed, searched)
        except EvalkitError as error:
            notes.append(str(error))
    names = PromptNames(runs_dir)
    for found in results.values():
        names.apply(found.record)
    prompts = _prompt_labels({folder: found.record for folder, found in results.items()})
    lines = {}
    previous: dict[str, Record] = {}
    for folder, found in sorted(results.items(), key=lambda item: start_of(item[1].record)):
        lines[folder] = _line(folder, found, previous.get(found.record["workload"], found.record))
        previous[found.record["workload"]] = found.record
    gaps = _gaps(lines, baseline) if baseline else {}
    whole = [replace(line, prompt=prompts[folder], gap=gaps.get(folder)) for folder, line in lines.items()]
    return HistorySummary(
        whole, notes, reference, {line.path: results[folder].record for folder, line in lines.items()}
    )


def _prompt_labels(records: Mapping[Path, Record]) -> dict[Path, str | None]:
    """Workload by workload, since each names its own prompts."""
    groups: dict[str, list[Path]] = {}
    for folder, record in records.items():
        groups.setdefault(record["workload"], []).append(folder)
    return {
        folder: label
        for folders in groups.values()
        for folder, label in zip(folders, prompt_labels([records[folder] for folder in folders]), strict=True)
    }


def _baseline(side: Side) -> BaselineRun:
    score = score_of(side.rows)
    if (rate := estimate_of(leading_figures(score))) is None:
        raise EvalkitError(f"The baseline has no result to compare with. {score_sentence(score, side.rows)}")
    return BaselineRun(side.stored.id, side.stored.workload, rate)


def _current_results(folder: Path, reviewed: set[str], searched: JudgeSearches) -> _Results:
    """The record alone is enough, unless the run was killed or people have graded its workload."""
    record = read_record(folder)
    score, usage = record.get("score"), record.get("usage")
    graded_by_people = record["workload"] in reviewed or read_log(folder / REVIEWS, ReviewLine)
    lacks_judge_doubts = judges_in(record) and "blind_grades" not in (score or ())
    if usage and isinstance(score, dict) and "outcomes" in score and not graded_by_people and not lacks_judge_doubts:
        check = judge_check_section(StoredRun(record, [], folder=tracked(folder)), [], searched)
        doubts = doubts_from(record, score, [], check)
        return _Results(record, score, usage, record.get("criteria") or (), bool(record.get("complete")), doubts)
    stored = read_run(folder)
    rows = current_rows(stored)
    score = score_of(rows)
    doubts = doubts_from(record, score, rows, judge_check_section(stored, rows, searched))
    return _Results(record, score, usage_of(stored), assess_criteria(stored, rows), stored.complete, doubts)


def _line(folder: Path, results: _Results, previous: Record) -> HistoryLine:
    record, score, usage = results.record, results.score, results.usage
    cost = usage.get("cost_usd")
    return HistoryLine(
        run=record["id"],
        workload=record["workload"],
        model=model_name(record),
        started=start_of(record) or None,
        passed=score.get("passed"),
        total=score.get("total"),
        value=score.get("value"),
        low=score.get("low"),
        high=score.get("high"),
        errors=score["outcomes"].get("error"),
        cases=score.get("cases"),
        attempts=score.get("attempts"),
        cost_usd=cost,
        cost_per_pass_usd=None if cost is None else cost_per_pass(usage, score),
        median_latency_s=usage.get("median_latency_s"),
        criteria=overall_status(results.criteria),
        complete=results.complete,
        changed=changed_inputs(previous, record),
        path=shown_path(folder),
        doubts=doubts_in_brief(results.doubts),
        rating=score.get("rating"),
        corrected=score.get("corrected"),
        criteria_proviso=criteria_proviso(results.criteria),
    )


def _gaps(lines: Mapping[Path, HistoryLine], baseline: Side) -> dict[Path, BaselineGap]:
    """Set each run against the baseline. Watching many samples is many tests, so they are corrected together."""
    found, contrasts, scores = {}, {}, {}
    for folder, line in lines.items():
        if line.workload == baseline.stored.workload and line.value is not None and line.run != baseline.stored.id:
            with suppress(EvalkitError):  # Its record is readable, so it keeps its line.
                side = side_of(read_run(folder))
                found[folder], scores[folder] = _gap(baseline, side), score_of(side.rows)
                if contrast := _contrast(baseline, side, found[folder][0]):
                    contrasts[folder] = contrast
    corrected = holm([gap.p_value for _, gap, _ in found.values()])
    gaps = {
        folder: BaselineGap(gap.difference, gap.low, gap.high, p_value, kind, direction(gap, p_value) if holds else 0)
        for (folder, (kind, gap, holds)), p_value in zip(found.items(), corrected, strict=True)
    }
    for folder, way in clearly_higher(contrasts).items():
        gaps[folder] = replace(gaps[folder], rating=contrasts[folder].gap, rating_direction=way)
    own = score_of(baseline.rows)
    for folder, change in gaps.items():
        if way := change.direction or change.rating_direction:
            gaps[folder] = replace(change, judge_doubt=doubt_of_win(*(scores[folder], own)[::way]))
    return gaps


def _contrast(baseline: Side, side: Side, pairing: Pairing) -> RatingContrast | None:
    if pairing == "paired" and side.stored.scale:
        return paired_contrast(shared_cases([baseline, side]), 0, 1)
    return unpaired_contrast(baseline.rows, side.rows)


def _gap(baseline: Side, side: Side) -> tuple[Pairing, Difference, bool]:
    """How the two were compared, the gap, and whether it is still there without the errors."""
    shared = shared_cases([baseline, side])
    if len(shared) == len(baseline.stored.cases) == len(side.stored.cases):
        gap = paired(*outcomes(shared, 0, 1))
        return "paired", gap, holds_without_errors(shared, 0, 1, direction(gap))
    gap = unpaired(outcomes_by_cluster(baseline.rows), outcomes_by_cluster(side.rows))
    sound = [outcomes_by_cluster(_graded(run.rows)) for run in (baseline, side)]
    return "unpaired", gap, all(sound) and direction(unpaired(*sound)) == direction(gap)


def _graded(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.outcome in ("pass", "fail")]

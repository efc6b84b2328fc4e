"""Every stored run in order of time, with what changed since the run before."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from evalkit.analysis.card import cost_per_pass
from evalkit.analysis.criteria import assess_criteria, overall_status
from evalkit.analysis.inputs import INPUT_WORDS, compare_inputs
from evalkit.analysis.pairing import Side, holds_without_errors, outcomes, shared_cases
from evalkit.analysis.record_values import model_name
from evalkit.analysis.rows import Row, current_rows, outcomes_by_cluster
from evalkit.analysis.score import score_of
from evalkit.errors import EvalkitError
from evalkit.files import read_lines, shown_path
from evalkit.runs.reviews import REVIEWS
from evalkit.runs.store import read_record, read_run, run_folders
from evalkit.runs.stored import RECORD
from evalkit.runs.usage import usage_of
from evalkit.stats import paired
from evalkit.stats.differences import Difference, direction, unpaired
from evalkit.stats.significance import holm
from evalkit.types import Json


def history_summary(runs_dir: Path, baseline: Side | None = None) -> Json:
    """`lines` has one for each readable run, oldest first. `notes` names the others."""
    reviewed = {
        line.get("workload") for line in read_lines(runs_dir / REVIEWS)[0] if isinstance(line.get("workload"), str)
    }
    records, notes = {}, []
    for folder in run_folders(runs_dir):
        try:
            if (folder / RECORD).exists():
                records[folder] = _current_record(folder, reviewed)
        except EvalkitError as error:
            notes.append(str(error))
    lines: list[Json] = []
    previous: dict[str, Json] = {}
    for folder, record in sorted(records.items(), key=lambda item: _started(item[1]) or ""):
        inputs = compare_inputs(previous.get(record["workload"], record), record)
        changed = [INPUT_WORDS[name] for name, found in inputs.items() if found["same"] is False]
        lines.append(_line(record) | {"changed": changed, "path": shown_path(folder), "folder": folder.name})
        previous[record["workload"]] = record
    if baseline is not None:
        _add_gaps([line for line in lines if line["workload"] == baseline.stored.workload], runs_dir, baseline)
    reference = baseline and {"id": baseline.stored.id, "workload": baseline.stored.workload, **score_of(baseline.rows)}
    return {"lines": lines, "notes": notes, "baseline": reference}


def _current_record(folder: Path, reviewed: set[object]) -> Json:
    """The record alone is enough, unless the run was killed or people have graded its workload."""
    record = read_record(folder)
    closed = record.get("usage") and isinstance(record.get("score"), dict) and "outcomes" in record["score"]
    if closed and record["workload"] not in reviewed and not (folder / REVIEWS).exists():
        return record
    stored = read_run(folder)
    rows = current_rows(stored)
    results = {"score": score_of(rows), "criteria": assess_criteria(stored, rows), "usage": usage_of(stored)}
    return record | results | {"complete": stored.complete}


def _started(record: Json) -> str | None:
    start = (record.get("time") or {}).get("start")
    return start if isinstance(start, str) else None


def _line(record: Json) -> Json:
    score, usage = record["score"], {"cost_usd": None} | record["usage"]
    return {
        "run": record["id"],
        "workload": record["workload"],
        "model": model_name(record),
        "started": _started(record),
        **{name: score.get(name) for name in ("passed", "total", "value", "low", "high", "cases", "attempts")},
        "errors": score["outcomes"].get("error"),
        "cost_usd": usage["cost_usd"],
        "cost_per_pass_usd": cost_per_pass(usage, score),
        "median_latency_s": usage.get("median_latency_s"),
        "criteria": overall_status(record.get("criteria") or ()),
        "complete": bool(record.get("complete")),
        "gap": None,
    }


def _add_gaps(lines: Sequence[Json], runs_dir: Path, baseline: Side) -> None:
    """Set each run against the baseline. Watching many samples is many tests, so they are corrected together."""
    found = []
    for line in lines:
        if line["value"] is not None and line["run"] != baseline.stored.id:
            with suppress(EvalkitError):  # Its record is readable, so it keeps its line.
                stored = read_run(runs_dir / line["folder"])
                found.append((line, *_gap(baseline, Side(stored, current_rows(stored)))))
    corrected = holm([gap.p_value for _, _, gap, _ in found])
    for (line, kind, gap, holds), p_value in zip(found, corrected, strict=True):
        finding = {1: "better", -1: "worse", 0: "no clear change"}[direction(gap, p_value) if holds else 0]
        line["gap"] = asdict(gap) | {"p_value": p_value, "comparison": kind, "finding": finding}


def _gap(baseline: Side, side: Side) -> tuple[str, Difference, bool]:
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

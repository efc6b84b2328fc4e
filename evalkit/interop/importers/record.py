"""The record of an imported run. What the log does not say stays None, and shows as not reported."""

import re
from collections.abc import Iterator, Sequence
from math import fsum
from typing import cast

from evalkit.analysis.results import record_results
from evalkit.analysis.rows import grader_rows
from evalkit.analysis.score import score_of
from evalkit.cases.caseset import CaseSet
from evalkit.hashing import digest, digest_bytes, short
from evalkit.interop.importers.log import Log, reported
from evalkit.interop.importers.privacy import Private
from evalkit.runs.store import folder_name
from evalkit.runs.stored import StoredRun
from evalkit.runs.usage import usage_of
from evalkit.schema import (
    EndpointRecord,
    GraderRecord,
    HarnessRecord,
    ModelRecord,
    Record,
    ScoreRecord,
    TaskSetRecord,
)
from evalkit.types import Case
from evalkit.version import FORMAT
from evalkit.wording import clip, count, listing

IMPORTED = "imported"

_PARTIAL = "This import is partial:"
_SAMPLING = (
    *("temperature", "top_p", "top_k", "min_p", "seed", "stop", "do_sample", "num_beams", "best_of", "logit_bias"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty"),
)
_BUDGET = ("max_tokens", "reasoning", "reasoning_tokens", "thinking")
_SYNONYMS = {
    **dict.fromkeys(("max_gen_toks", "max_new_tokens", "max_completion_tokens", "max_output_tokens"), "max_tokens"),
    **dict.fromkeys(("until", "stop_seqs", "stop_sequences"), "stop"),
    "reasoning_effort": "reasoning",
}
_LOCAL_PATH = re.compile(r"[/\\~.]|[A-Za-z]:[\\/]|file:")
_ROUNDING = 0.0005


def opening_record(
    log: Log, file: str, cases: Sequence[Case], attempts: int, private: Private, *, graded: bool
) -> Record:
    decoding = {_SYNONYMS.get(_snake(name), _snake(name)): value for name, value in reported(log.decoding).items()}
    model: ModelRecord = {
        "name": log.model,
        "kind": IMPORTED,
        "weights": {"commit": log.weights} if log.weights else None,
    }
    endpoint: EndpointRecord = {} if log.provider is None else {"provider": log.provider}
    if private.has_address:
        endpoint["custom_address"] = "hidden"
    # The tool's own settings stand beside evalkit's, under any name.
    harness = cast(HarnessRecord, {"tool": log.tool, **reported(log.harness), "prompt": None, "attempts": attempts})
    grader: GraderRecord = {
        "name": log.metric or "score",
        "kind": IMPORTED,
        "version": None,
        "options": log.metric_options,
    }
    gaps = [*_cases_lacking(log, len(cases)), *log.gaps]
    record: Record = {
        "format": FORMAT,
        "id": "",
        "workload": clip(log.task or "", 120) or log.tool,
        "objective": None,
        "complete": False,
        "run_by": None,
        "score": None,
        "model": model if log.model else model | {"label": f"the model in {file}"},
        "endpoint": endpoint or None,
        "time": {"start": log.start, "end": log.end} if log.start else None,
        "sampling": {name: decoding[name] for name in _SAMPLING if name in decoding} or None,
        "budget": {name: decoding[name] for name in _BUDGET if name in decoding} or None,
        "system_prompt": None,
        "harness": harness,
        "retries": reported(log.retries) or None,
        "task_set": _task_set(log, cases),
        "graders": [grader] if graded else None,
        "usage": None,
        "criteria_settings": [],
        "warnings": [
            f"Imported from {' '.join(filter(None, (log.tool, log.tool_version)))} ({file}).",
            *(f"{_PARTIAL} {gap}" for gap in gaps),
            *_cases_not_run(log, len(cases)),
            *log.notes,
        ],
        "slices": {},
        "criteria": [],
        "deviations": [],
        "imported": {
            "tool": log.tool,
            "version": log.tool_version,
            "file": file,
            "stated_score": log.stated,
            "partial": bool(gaps),
        },
    }
    record = private.from_settings(record)
    record["harness"]["prompt"] = private.from_content(log.harness.get("prompt"))
    if log.system is not None:
        text = private.from_content(log.system)
        hashed = digest_bytes(text.encode(errors="replace")) if text else None
        record["system_prompt"] = {"text": text or None, "hash": hashed}
    return record


def closed_record(stored: StoredRun, log: Log, private: Private) -> Record:
    """The id follows from the results alone, so people's grades outlast a move or a new name for the file."""
    record, results = stored.record, record_results(stored)
    variant = private.from_settings(log.variant)
    name = "-".join(folder_name(part) for part in (record["workload"], variant) if part)
    outcomes = {slot: line["outcome"] for slot, line in stored.grades.items()}
    grades = [(line["call_id"], outcomes.get(slot)) for slot, line in stored.replies.items()]
    decided_by = [record["model"]["name"], variant, record["time"], record["task_set"]["version"], grades]
    served = sorted({line["served_model"] for line in stored.replies.values() if "served_model" in line})
    score = results["score"] or score_of(grader_rows(stored))
    partial = record["imported"]["partial"] or "not_run" in score["causes"]
    return record | {
        "id": f"{name}-{short(digest(decided_by))}",
        "complete": stored.complete,
        "model": record["model"] | {"served": served},
        "usage": usage_of(stored),
        "score": score,
        "slices": results["slices"],
        "criteria": results["criteria"],
        "deviations": private.from_settings(list(_deviations(stored, log, score, served))),
        "imported": record["imported"] | {"partial": partial},
    }


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _task_set(log: Log, cases: Sequence[Case]) -> TaskSetRecord:
    source = log.source
    if source and _LOCAL_PATH.match(source):
        source = re.split(r"[\\/]", source.rstrip("\\/"))[-1]
    task_set: TaskSetRecord = {
        "name": log.task,
        "source": source,
        "version": CaseSet(cases).version,
        "subset": log.subset,
        "count": len(cases),
        "columns": {},
        "selection": {},
    }
    if log.task_version is not None:
        task_set["task_version"] = log.task_version
    if log.cases_run is not None:
        task_set["cases_run"] = log.cases_run
    if log.cases_in_source is not None:
        task_set["in_source"] = log.cases_in_source
    return task_set


def _cases_lacking(log: Log, held: int) -> Iterator[str]:
    if (log.cases_run or 0) > held:
        yield f"it holds {held:,} of the {log.cases_run:,} cases, and scores only those."


def _cases_not_run(log: Log, held: int) -> Iterator[str]:
    if (log.cases_run or 0) <= held < (log.cases_in_source or 0):
        yield f"Only {held:,} of the task's {log.cases_in_source:,} cases were run, and they may not be typical of it."


def _deviations(stored: StoredRun, log: Log, score: ScoreRecord, served: Sequence[str]) -> Iterator[str]:
    """Unlike warnings, these do not stay true when the replies are graded again."""
    outcomes, metric = score["outcomes"], log.metric or "score"
    if missing := score["causes"].get("not_run"):
        yield f"{_PARTIAL} the log lacks {count(missing, 'attempt')} at its cases, so there is no score."
    if stored.record["graders"] is None and stored.grades:
        why = f"The log's {metric} is not a pass or a fail" if log.metric else "The log has no grades"
        yield f"{why}. Grade the replies with run.regrade() or in run.review()."
    if others := dict.fromkeys(name for sample in log.samples if sample.verdict for name in sample.verdict.others):
        yield f"Pass or fail follows {metric}. Each grade's reason also gives {listing(others, limit=4)}."
    scores = [line["score"] for line in stored.grades.values() if line["score"] is not None]
    by_threshold = all(sample.verdict is None or sample.verdict.passed is None for sample in log.samples)
    if by_threshold and (between := sum(0 < value < 1 for value in scores)):
        mean = fsum(scores) / len(scores)
        yield f"Only a full score passes, and {count(between, 'reply', 'replies')} had part of one. Mean: {mean:.3f}."
    if broken := outcomes["error"] + outcomes["ungraded"]:
        yield f"{count(broken, 'attempt')} had an error or no grade, and counted as not passed."
    if log.stated is not None and (score["value"] is None or abs(log.stated - score["value"]) > _ROUNDING):
        yield f"The log's own figure for {metric} is {log.stated:.4g}, which is not the pass rate counted here."
    if len(served) > 1:
        yield f"More than one model version answered: {listing(served)}."

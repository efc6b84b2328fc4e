"""The record: the eleven values that let someone repeat a run, written when it starts and again when it ends."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypedDict, TypeVar

from evalkit import version
from evalkit.files import now
from evalkit.hashing import digest
from evalkit.runs.deviations import deviations
from evalkit.runs.plan import Plan
from evalkit.runs.prompt_names import note_prompt
from evalkit.runs.reuse import why_not_reused
from evalkit.runs.store import records_mentioning
from evalkit.runs.stored import StoredRun
from evalkit.runs.usage import usage_of
from evalkit.schema import CriterionSettings, GradedResults, PlannedRecord, Record, ReplyLine, TimeRecord, is_reply
from evalkit.types import Json
from evalkit.version import installed_version

T = TypeVar("T")

USER_VARIABLE = "EVALKIT_USER"
_BUDGET_WORDS = ("token", "thinking", "reasoning")


def chosen_name() -> str | None:
    """The name that the user chose to go by. A login or host name is never used in its place."""
    return os.environ.get(USER_VARIABLE, "").strip() or None


def setup_key(plan: Plan) -> str:
    """Changes with anything in the record that is not in the run's id, such as the criteria or the row order."""
    setup = {**plan.setup, "model": plan.setup["model"].get("price"), "retries": None, "regraded_from": None}
    return digest([setup, [case.id for case in plan.cases]])


def blank_record(plan: Plan) -> Record:
    """Of a run that has not started. The keys are in the order in which a person would read them."""
    setup = plan.setup
    ordered: Record = {
        "format": version.FORMAT,
        "id": plan.id,
        "workload": setup["workload"],
        "objective": setup["objective"],
        "complete": False,
        "run_by": chosen_name(),
        "score": None,
        "model": setup["model"],
        "endpoint": setup["endpoint"],
        "time": None,
        "sampling": setup["sampling"],
        "budget": setup["budget"],
        "system_prompt": setup["system_prompt"],
        "harness": setup["harness"],
        "retries": setup["retries"],
        "task_set": setup["task_set"],
        "graders": setup["graders"],
        "usage": None,
        "criteria_settings": setup["criteria_settings"],
        "warnings": setup["warnings"],
        "keys": setup["keys"],
        "slices": {},
        "criteria": [],
        "deviations": [],
    }
    return {**ordered, **setup}


def opening_record(plan: Plan, earlier: Record | None, runs_dir: Path, concurrency: int, *, calling: bool) -> Record:
    """`earlier` is the record of the run that this one resumes. `calling`: whether replies are missing."""
    setup, record = plan.setup, blank_record(plan)
    versions: _Versions = {"evalkit": installed_version(), "litellm": installed_version("litellm")}
    record["time"] = {"start": now(), "end": None}
    record["keys"] = setup["keys"] | {"setup": setup_key(plan)}
    record["warnings"] = [*setup["warnings"], *why_not_reused(runs_dir, plan)]
    if plan.source is None:
        record["retries"] = (setup["retries"] or {}) | {"concurrency": concurrency}
    if earlier:
        for name in ("evalkit", "litellm"):
            if name in earlier["harness"]:
                versions[name] = earlier["harness"][name]
        for link in ("branched_from", "regraded_from"):
            if link in earlier:
                record[link] = earlier[link]
        record["run_by"], record["time"] = earlier["run_by"] or record["run_by"], earlier["time"] or record["time"]
        if not calling:  # Settings that no call will use are not how this run was made.
            record["retries"] = earlier["retries"]
    record["harness"] = {**versions, **setup["harness"]}
    note_prompt(record, plan.source.record if plan.source else setup)
    if setup["task_set"].get("holdout"):
        counted = earlier["task_set"].get("holdout_runs") if earlier else None
        record["task_set"] = setup["task_set"] | {"holdout_runs": counted or holdout_looks(runs_dir, setup)}
    if "regraded_from" in setup:
        record["regraded_from"] = setup["regraded_from"]
    if record.get("regraded_from") == plan.id:
        del record["regraded_from"]
    same_cases = (found for _, found in records_mentioning(runs_dir, setup["task_set"]["version"]))
    return record | {"first_criteria_settings": _first_criteria(setup, [earlier] if earlier else same_cases)}


class _Versions(TypedDict):
    evalkit: str | None
    litellm: str | None


def closing_record(stored: StoredRun, results: GradedResults, *, changed: bool) -> Record:
    """Add what only the replies can tell. Where they tell nothing, what an imported log said stays."""
    record = stored.record
    replies = [line for line in stored.replies.values() if is_reply(line)]
    calls = [*replies, *(line for line in stored.calls if line["role"] == "step")]
    sent = _sent(calls)
    budget = {name: value for name, value in sent.items() if any(word in name.casefold() for word in _BUDGET_WORDS)}
    sampling = {name: value for name, value in sent.items() if name not in budget}
    model, retries = record["model"], record["retries"] or {}
    served = _distinct(line.get("served_model") for line in calls)
    fingerprints = _distinct(line["extra"].get("fingerprint") for line in calls if "extra" in line)
    made = sum(line.get("retries", 0) for line in stored.replies.values())
    closed: Record = {
        **record,
        **results,
        "complete": stored.complete,
        "model": {
            **model,
            "served": served or model.get("served", []),
            "fingerprints": fingerprints or model.get("fingerprints", []),
        },
        "time": _time(record["time"] or {"start": None, "end": None}, calls, changed=changed),
        "sampling": _with_sent(record["sampling"] or {}, sampling if sent else None),
        "budget": _with_sent(record["budget"] or {}, budget if sent else None),
        "retries": retries | {"made": made or retries.get("made", 0)},
        "usage": usage_of(stored),
    }
    return closed | {"deviations": list(deviations(closed, stored))}


def _with_sent(asked: Json, sent: Json | None) -> Json:
    return asked | {"sent": sent or asked.get("sent", sent)}


def holdout_looks(runs_dir: Path, setup: PlannedRecord | Record) -> int:
    """Sets of replies to these private cases, this one included, also under another name or with a label corrected."""
    own = setup["task_set"]
    looks: set[str | None] = {setup["keys"]["requests"] if "keys" in setup else None}
    for _, record in records_mentioning(runs_dir, '"holdout": true'):
        other = record["task_set"]
        same_file = own["source"] is not None and other["source"] == own["source"]
        if same_file or record["workload"] == setup["workload"] or other["version"] == own["version"]:
            looks.add(record["keys"]["requests"] if "keys" in record else None)
    return len(looks)


def _first_criteria(setup: PlannedRecord, others: Iterable[Record]) -> list[CriterionSettings]:
    """The criteria that stood when results on these cases were first seen."""
    seen = [
        (time["start"] or "", record.get("first_criteria_settings", setup["criteria_settings"]))
        for record in others
        if record["workload"] == setup["workload"] and (time := record["time"])
    ]
    return min(seen, key=lambda found: found[0])[1] if seen else setup["criteria_settings"]


def _sent(calls: Sequence[ReplyLine]) -> Json:
    """What really went out. A parameter that varied between calls is given as the list of its values."""
    forms = _distinct(line.get("sent") for line in calls)
    values = {name: _distinct(form.get(name) for form in forms) for form in forms for name in form}
    return {name: found[0] if len(found) == 1 else found for name, found in values.items() if found}


def _time(time: TimeRecord, calls: Sequence[ReplyLine], *, changed: bool) -> TimeRecord:
    made = sorted(line["time"] for line in calls if isinstance(line.get("time"), str))
    reused = [line for line in calls if "reused_from" in line]
    ages = [age for line in reused if (age := seconds_between(line.get("time"), time["start"])) is not None]
    oldest = round(max(ages)) if ages else None
    return time | {
        "end": now() if changed or not time["end"] else time["end"],
        "first_reply": made[0] if made else time.get("first_reply"),
        "last_reply": made[-1] if made else time.get("last_reply"),
        "reused_replies": len(reused) or time.get("reused_replies", 0),
        "oldest_reused_age_s": oldest or time.get("oldest_reused_age_s", oldest),
    }


def seconds_between(earlier: str | None, later: str | None) -> float | None:
    try:
        return max(0.0, (datetime.fromisoformat(later or "") - datetime.fromisoformat(earlier or "")).total_seconds())
    except (TypeError, ValueError):  # Recorded replies carry dates as their owner typed them.
        return None


def _distinct(values: Iterable[T | None]) -> list[T]:
    return list({repr(value): value for value in values if value is not None}.values())

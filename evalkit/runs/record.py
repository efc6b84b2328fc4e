"""The record: the eleven values that let someone repeat a run, written when it starts and again when it ends."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from evalkit.files import now
from evalkit.hashing import digest
from evalkit.runs.deviations import deviations
from evalkit.runs.plan import Plan
from evalkit.runs.store import records_mentioning
from evalkit.runs.stored import ELEVEN_VALUES, StoredRun, is_reply
from evalkit.runs.usage import usage_of
from evalkit.types import Json
from evalkit.version import FORMAT, installed_version

USER_VARIABLE = "EVALKIT_USER"
_KEY_ORDER = ("format", "id", "workload", "objective", "complete", "run_by", "score", *ELEVEN_VALUES)
_BUDGET_WORDS = ("token", "thinking", "reasoning")


def chosen_name() -> str | None:
    """The name that the user chose to go by. A login or host name is never used in its place."""
    return os.environ.get(USER_VARIABLE, "").strip() or None


def setup_key(plan: Plan) -> str:
    """Changes with anything in the record that is not in the run's id, such as the criteria or the row order."""
    price = (plan.setup["model"] or {}).get("price")
    return digest(
        [plan.setup | {"model": price, "retries": None, "regraded_from": None}, [case.id for case in plan.cases]]
    )


def opening_record(plan: Plan, earlier: Json, runs_dir: Path, concurrency: int, *, calling: bool) -> Json:
    """`earlier` is the record of the run that this one resumes, or empty. `calling`: whether replies are missing."""
    setup = plan.setup
    same_cases = (
        [record for _, record in records_mentioning(runs_dir, setup["task_set"]["version"])] if not earlier else []
    )
    versions = {
        name: installed_version(package) for name, package in (("evalkit", "evalkit-workbook"), ("litellm", "litellm"))
    }
    versions |= {name: value for name, value in earlier.get("harness", {}).items() if name in versions}
    task_set = setup["task_set"]
    if task_set.get("holdout"):
        counted = earlier.get("task_set", {}).get("holdout_runs")
        task_set = task_set | {"holdout_runs": counted or _holdout_runs(runs_dir, setup)}
    record: Json = {
        **{key: earlier[key] for key in ("branched_from", "regraded_from") if key in earlier},
        **setup,
        "format": FORMAT,
        "id": plan.id,
        "complete": False,
        "run_by": earlier.get("run_by") or chosen_name(),
        "score": None,
        "time": earlier.get("time") or {"start": now(), "end": None},
        "harness": versions | setup["harness"],
        "retries": setup["retries"] if plan.source else setup["retries"] | {"concurrency": concurrency},
        "task_set": task_set,
        "usage": None,
        "slices": {},
        "criteria": [],
        "first_criteria_settings": _first_criteria(setup, [earlier] if earlier else same_cases),
        "deviations": [],
        "keys": setup["keys"] | {"setup": setup_key(plan)},
    }
    if earlier and not calling:  # Settings that no call will use are not how this run was made.
        record["retries"] = earlier["retries"]
    if record.get("regraded_from") == plan.id:
        del record["regraded_from"]
    return dict.fromkeys(_KEY_ORDER) | record


def closing_record(stored: StoredRun, results: Json, *, changed: bool) -> Json:
    """Add what only the replies can tell. `results` holds the `score`, `slices` and `criteria`."""
    record = stored.record
    replies = [line for line in stored.replies.values() if is_reply(line)]
    calls = [*replies, *(line for line in stored.calls if line.get("role") == "step")]
    sent = _sent(calls)
    budget = {name: value for name, value in sent.items() if any(word in name.casefold() for word in _BUDGET_WORDS)}
    observed = {
        "model": {
            "served": _distinct(line.get("served_model") for line in calls),
            "fingerprints": _distinct(line.get("extra", {}).get("fingerprint") for line in calls),
        },
        "time": _time(record["time"], calls, changed=changed),
        "sampling": {"sent": {name: value for name, value in sent.items() if name not in budget} if sent else None},
        "budget": {"sent": budget if sent else None},
        "retries": {"made": sum(line.get("retries", 0) for line in stored.replies.values())},
    }
    closed = record | {key: _merged(record[key] or {}, values) for key, values in observed.items()} | results
    closed |= {"complete": stored.complete, "usage": usage_of(stored)}
    cut_off = sum(line.get("finish_reason") == "length" for line in replies)
    return closed | {"deviations": list(deviations(closed, cut_off=cut_off))}


def _merged(known: Json, observed: Json) -> Json:
    """Replies imported from another tool may say less than its log did."""
    return known | {name: value for name, value in observed.items() if value or name not in known}


def _holdout_runs(runs_dir: Path, setup: Json) -> int:
    """Sets of replies to these private cases, this one included, also under another name or with a label corrected."""
    own = setup["task_set"]
    looks = set()
    for _, record in records_mentioning(runs_dir, '"holdout": true'):
        other = record.get("task_set") or {}
        same_file = own["source"] is not None and other.get("source") == own["source"]
        if same_file or record["workload"] == setup["workload"] or other.get("version") == own["version"]:
            looks.add(record.get("keys", {}).get("requests"))
    return len(looks | {setup["keys"]["requests"]})


def _first_criteria(setup: Json, others: Sequence[Json]) -> Any:
    """The criteria that stood when results on these cases were first seen."""
    same_workload = [record for record in others if record["workload"] == setup["workload"] and record.get("time")]
    first = min(same_workload, key=lambda record: record["time"].get("start") or "", default={})
    return first.get("first_criteria_settings", setup["criteria_settings"])


def _sent(calls: Sequence[Json]) -> Json:
    """What really went out. A parameter that varied between calls is given as the list of its values."""
    forms = _distinct(line.get("sent") for line in calls)
    values = {name: _distinct(form.get(name) for form in forms) for form in forms for name in form}
    return {name: found[0] if len(found) == 1 else found for name, found in values.items() if found}


def _time(time: Json, calls: Sequence[Json], *, changed: bool) -> Json:
    made = sorted(line["time"] for line in calls if isinstance(line.get("time"), str))
    reused = [line for line in calls if "reused_from" in line]
    ages = [age for line in reused if (age := _seconds_between(line.get("time"), time["start"])) is not None]
    return {
        "end": now() if changed or not time.get("end") else time["end"],
        "first_reply": made[0] if made else None,
        "last_reply": made[-1] if made else None,
        "reused_replies": len(reused),
        "oldest_reused_age_s": round(max(ages)) if ages else None,
    }


def _seconds_between(earlier: str | None, later: str) -> float | None:
    try:
        return max(0.0, (datetime.fromisoformat(later) - datetime.fromisoformat(earlier or "")).total_seconds())
    except (TypeError, ValueError):  # Recorded replies carry dates as their owner typed them.
        return None


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values if value is not None}.values())

"""A run's details, in words."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from typing_extensions import TypedDict

from evalkit.analysis.prompts import prompt_label
from evalkit.hashing import short
from evalkit.scale import recorded_scale
from evalkit.schema import (
    GraderRecord,
    HarnessRecord,
    ModelRecord,
    Parameters,
    Record,
    ResponderRecord,
    SystemPromptRecord,
    TaskSetRecord,
    TimeRecord,
    UsageRecord,
    UsageTotals,
)
from evalkit.types import as_text
from evalkit.wording import count, duration, listing, money

NOT_REPORTED = "not reported"
FIVE_INPUTS = {
    "model": ("model", "endpoint", "time"),
    "decoding": ("sampling", "budget"),
    "harness": ("system_prompt", "harness", "retries"),
    "task_set": ("task_set",),
    "grader": ("graders",),
}
_Value = TypeVar("_Value")
VALUE_LABELS = {
    "model": "Model",
    "endpoint": "Provider",
    "time": "Time",
    "sampling": "Randomness",
    "budget": "Token limits",
    "system_prompt": "System prompt",
    "harness": "Prompt and tools",
    "retries": "Retries",
    "task_set": "Cases",
    "graders": "Graders",
    "usage": "Tokens and cost",
}


class RecordValue(TypedDict):
    key: str
    label: str
    lines: list[str]
    """Empty for a value that the record lacks."""


def eleven_values(record: Record) -> list[RecordValue]:
    scale = recorded_scale(record.get("scale"))
    lines = {
        "model": _lines(_model, record.get("model")),
        "endpoint": _lines(_plain, record.get("endpoint")),
        "time": _lines(_time, record.get("time")),
        "sampling": _lines(_asked_and_sent, record.get("sampling")),
        "budget": _lines(_asked_and_sent, record.get("budget")),
        "system_prompt": _lines(_system_prompt, record.get("system_prompt")),
        "harness": _lines(partial(_harness, label=prompt_label(record)), record.get("harness")),
        "retries": _lines(_plain, record.get("retries")),
        "task_set": _lines(_task_set, record.get("task_set")),
        "graders": _lines(_graders, record.get("graders")) + (scale.in_words() if scale else []),
        "usage": _lines(_usage, record.get("usage")),
    }
    return [{"key": key, "label": label, "lines": lines[key]} for key, label in VALUE_LABELS.items()]


def _lines(words: Callable[[_Value], list[str]], value: _Value | None) -> list[str]:
    return [] if value is None else [line for line in words(value) if line]


def model_name(record: ResponderRecord) -> str:
    return _named(model_of(record))


def model_of(record: ResponderRecord) -> ModelRecord:
    return record.get("model") or {"name": None, "kind": "imported"}


def recorded_headers(record: ResponderRecord) -> list[str]:
    """The cases' columns that a run took its replies and their usage from."""
    model = model_of(record)
    settings = (model.get("settings") if model.get("kind") == "recorded" else None) or {}
    return [str(header) for role, header in settings.items() if role not in ("name", "version")]


def _named(model: ModelRecord) -> str:
    name = model.get("name") or model.get("label") or "unnamed model"
    return " ".join(str(part) for part in (name, model.get("version")) if part)


def start_of(record: Record) -> str:
    """When the run began, in ISO 8601, or nothing."""
    time = record.get("time")
    return str((time and time.get("start")) or "")


def shown_time(stamp: str | None) -> str:
    """`2026-03-03 14:05 UTC`. Any other form is left as it came."""
    if not stamp:
        return NOT_REPORTED
    return f"{stamp[:10]} {stamp[11:16]} UTC" if stamp.endswith(("Z", "+00:00")) else stamp


def _settings(values: Mapping[str, object] | None, *skip: str) -> str:
    known = {name: value for name, value in (values or {}).items() if name not in skip and value not in (None, [], {})}
    return ", ".join(f"{name}: {as_text(value)}" for name, value in known.items())


def _labelled(label: str, text: object) -> str:
    return f"{label} {text}" if text not in (None, "") else ""


def _model(model: ModelRecord) -> list[str]:
    return [
        _named(model) if model.get("name") else "",
        _labelled("Served as", listing(model.get("served") or ())),
        _labelled("Weights:", _settings(model.get("weights"))),
        _labelled("Settings:", _settings((model.get("settings") or {}).get("settings"))),
    ]


def _time(time: TimeRecord) -> list[str]:
    start, end = shown_time(time.get("start")), shown_time(time.get("end"))
    span = start if end in (start, NOT_REPORTED) else f"{start} to {end}"
    reused, age = time.get("reused_replies"), time.get("oldest_reused_age_s")
    return [
        span if time.get("start") else "",
        f"{count(reused, 'reply', 'replies')} reused; age of the oldest: {duration(age)}" if reused else "",
    ]


def _plain(values: Mapping[str, object]) -> list[str]:
    return [_settings(values)]


def _asked_and_sent(values: Parameters) -> list[str]:
    return [_settings(values, "sent"), _labelled("Sent as", _settings(values.get("sent")))]


def _system_prompt(system: SystemPromptRecord) -> list[str]:
    return [text, f"Hash {short(system.get('hash') or '')}"] if (text := system.get("text")) else ["None"]


def _harness(harness: HarnessRecord, label: str | None) -> list[str]:
    tools = harness.get("tools")
    parts = [
        label and f"“{label}”",
        count(harness["attempts"], "attempt") + " per case",
        count(len(harness["examples"]), "example") if harness.get("examples") is not None else "",
        count(len(tools), "tool") if isinstance(tools, list) and tools else "",
        _labelled("step limit", harness.get("step_limit")),
        _labelled("reply set", harness.get("draw")) if harness.get("draw") != 1 else "",
        *(_labelled(name, harness.get(name)) for name in ("tool", "evalkit", "litellm")),
    ]
    return [harness.get("prompt") or "", ", ".join(filter(None, parts))]


def _task_set(task_set: TaskSetRecord) -> list[str]:
    parts = [
        task_set.get("source") or task_set.get("name"),
        _labelled("subset", task_set.get("subset")),
        count(task_set["count"], "case") if task_set.get("count") is not None else "",
        _labelled("version", short(task_set.get("version") or "")),
    ]
    return [", ".join(filter(None, parts)), _labelled("Chosen by", _settings(task_set.get("selection")))]


def _graders(graders: list[GraderRecord]) -> list[str]:
    lines = [
        ", ".join(filter(None, (g.get("name"), _labelled("version", g.get("version")), _settings(g.get("options")))))
        for g in graders
    ]
    return lines or ["None: graded by people"]


def _usage(usage: UsageRecord) -> list[str]:
    def line(totals: UsageTotals) -> str:
        tokens = [totals.get(name) for name in ("input_tokens", "output_tokens")]
        used = f"{tokens[0]:,} tokens in, {tokens[1]:,} out" if None not in tokens else "tokens unknown"
        return f"{used}, cost {money(totals.get('cost_usd'))}, time in calls {duration(totals.get('latency_s'))}"

    return [line(usage), f"Grading: {line(judges)}" if (judges := usage.get("judges")) else ""]

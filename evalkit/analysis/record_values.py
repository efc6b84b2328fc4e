"""The eleven values of a record, in words."""

from collections.abc import Callable
from typing import Any

from evalkit.hashing import short
from evalkit.runs.stored import ELEVEN_VALUES
from evalkit.types import Json, as_text
from evalkit.wording import count, duration, listing, money

NOT_REPORTED = "not reported"
FIVE_INPUTS = {
    "model": ("model", "endpoint", "time"),
    "decoding": ("sampling", "budget"),
    "harness": ("system_prompt", "harness", "retries"),
    "task_set": ("task_set",),
    "grader": ("graders",),
}


def eleven_values(record: Json) -> list[Json]:
    """Each value's `key`, `label` and `lines`. A value that the record lacks has no lines."""
    return [{"key": key, "label": _WORDS[key][0], "lines": value_lines(record, key)} for key in ELEVEN_VALUES]


def value_lines(record: Json, key: str) -> list[str]:
    value = record.get(key)
    return [] if value is None else [line for line in _WORDS[key][1](value) if line]


def model_name(record: Json) -> str:
    model = record.get("model") or {}
    return " ".join(
        str(part) for part in (model.get("name") or model.get("label") or "unnamed model", model.get("version")) if part
    )


def shown_time(stamp: str | None) -> str:
    """`2026-03-03 14:05 UTC`. Any other form is left as it came."""
    if not stamp:
        return NOT_REPORTED
    return f"{stamp[:10]} {stamp[11:16]} UTC" if stamp.endswith(("Z", "+00:00")) else stamp


def _settings(values: Json | None, *skip: str) -> str:
    known = {name: value for name, value in (values or {}).items() if name not in skip and value not in (None, [], {})}
    return ", ".join(f"{name}: {as_text(value)}" for name, value in known.items())


def _labelled(label: str, text: Any) -> str:
    return f"{label} {text}" if text not in (None, "") else ""


def _model(model: Json) -> list[str]:
    return [
        model_name({"model": model}) if model.get("name") else "",
        _labelled("Served as", listing(model.get("served") or ())),
        _labelled("Weights:", _settings(model.get("weights"))),
        _labelled("Settings:", _settings((model.get("settings") or {}).get("settings"))),
    ]


def _time(time: Json) -> list[str]:
    start, end = shown_time(time.get("start")), shown_time(time.get("end"))
    span = start if end in (start, NOT_REPORTED) else f"{start} to {end}"
    reused, age = time.get("reused_replies"), time.get("oldest_reused_age_s")
    return [
        span if time.get("start") else "",
        f"{count(reused, 'reply', 'replies')} reused; age of the oldest: {duration(age)}" if reused else "",
    ]


def _asked_and_sent(values: Json) -> list[str]:
    return [_settings(values, "sent"), _labelled("Sent as", _settings(values.get("sent")))]


def _system_prompt(system: Json) -> list[str]:
    return [system["text"], f"Hash {short(system.get('hash') or '')}"] if system.get("text") else ["None"]


def _harness(harness: Json) -> list[str]:
    parts = [
        count(harness["attempts"], "attempt") + " per case",
        count(len(harness["examples"]), "example") if harness.get("examples") is not None else "",
        count(len(harness["tools"]), "tool") if isinstance(harness.get("tools"), list) and harness["tools"] else "",
        _labelled("step limit", harness.get("step_limit")),
        _labelled("draw", harness.get("draw")) if harness.get("draw") != 1 else "",
        *(_labelled(name, harness.get(name)) for name in ("tool", "evalkit", "litellm")),
    ]
    return [harness.get("prompt") or "", ", ".join(filter(None, parts))]


def _task_set(task_set: Json) -> list[str]:
    parts = [
        task_set.get("source") or task_set.get("name"),
        _labelled("subset", task_set.get("subset")),
        count(task_set["count"], "case") if task_set.get("count") is not None else "",
        _labelled("version", short(task_set.get("version") or "")),
    ]
    return [", ".join(filter(None, parts)), _labelled("Chosen by", _settings(task_set.get("selection")))]


def _graders(graders: list[Json]) -> list[str]:
    lines = [
        ", ".join(filter(None, (g.get("name"), _labelled("version", g.get("version")), _settings(g.get("options")))))
        for g in graders
    ]
    return lines or ["None: graded by people"]


def _usage(usage: Json) -> list[str]:
    def line(totals: Json) -> str:
        tokens = [totals.get(name) for name in ("input_tokens", "output_tokens")]
        used = f"{tokens[0]:,} tokens in, {tokens[1]:,} out" if None not in tokens else "tokens unknown"
        return f"{used}, cost {money(totals.get('cost_usd'))}, time in calls {duration(totals.get('latency_s'))}"

    return [line(usage), f"Judging: {line(usage['judges'])}" if usage.get("judges") else ""]


_WORDS: dict[str, tuple[str, Callable[[Any], list[str]]]] = {
    "model": ("Model", _model),
    "endpoint": ("Endpoint", lambda endpoint: [_settings(endpoint)]),
    "time": ("Time", _time),
    "sampling": ("Sampling", _asked_and_sent),
    "budget": ("Budget", _asked_and_sent),
    "system_prompt": ("System prompt", _system_prompt),
    "harness": ("Harness", _harness),
    "retries": ("Retries", lambda retries: [_settings(retries)]),
    "task_set": ("Task set", _task_set),
    "graders": ("Graders", _graders),
    "usage": ("Usage", _usage),
}

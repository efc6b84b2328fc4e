"""The five inputs that decide a score, and which of them differ between two records."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from evalkit.analysis.values import NOT_REPORTED, model_name
from evalkit.hashing import short
from evalkit.models.base import PROVIDER_DEFAULT
from evalkit.types import Json, as_text
from evalkit.wording import clip, count

INPUT_WORDS = {
    "model": "model",
    "decoding": "decoding",
    "harness": "harness",
    "task_set": "task set",
    "grader": "grader",
}
NONE = "none"

_NEVER_A_DIFFERENCE = ("evalkit", "litellm", "draw")
_APP_SETTINGS_RECORDED_ELSEWHERE = (
    "model",
    "provider",
    "endpoint",
    "temperature",
    "top_p",
    "seed",
    "max_tokens",
    "reasoning",
)
_SHORT_VALUE = 40


@dataclass(frozen=True)
class Facts:
    """What a record says about one input. None is a fact that was not reported."""

    needed: Json
    """Two inputs are known to be the same only if both report all of these."""
    optional: Json = field(default_factory=dict)
    """These count where both report them."""
    absent: Any = None
    """What it means for a fact not to be listed at all."""

    def get(self, name: str) -> Any:
        return (self.needed | self.optional).get(name, self.absent)


def _part(record: Json, key: str) -> Json:
    return record.get(key) or {}


def _is_outsider(record: Json) -> bool:
    return _part(record, "model").get("kind") in ("recorded", "app")


def _model(record: Json) -> Facts:
    model = _part(record, "model")
    needed = {"name": model.get("name")} | ({"version": model.get("version") or NONE} if _is_outsider(record) else {})
    served = ", ".join(sorted(map(str, model.get("served") or ()))) or None
    return Facts(needed, {"served version": served, "weights": model.get("weights"), **_part(record, "endpoint")})


def _decoding(record: Json) -> Facts:
    asked = {"temperature": None, "max_tokens": None, **_part(record, "sampling"), **_part(record, "budget")}
    asked.pop("sent", None)
    needed = {name: asked.pop(name) for name in ("temperature", "max_tokens")}
    return Facts(needed, asked, PROVIDER_DEFAULT if _part(record, "model").get("kind") == "model" else None)


def _harness(record: Json) -> Facts:
    model, retries = _part(record, "model"), _part(record, "retries")
    harness = {name: value for name, value in _part(record, "harness").items() if name not in _NEVER_A_DIFFERENCE}
    app = (model.get("settings") or {}).get("settings") or {} if model.get("kind") == "app" else {}
    system = app.get("system_prompt") or _part(record, "system_prompt").get("text")
    silent = record.get("system_prompt") is None or "system_prompt" in (model.get("not_reported") or ())
    needed = {"prompt": harness.pop("prompt", None), "system prompt": system or (None if silent else NONE)}
    optional = {name.replace("_", " "): NONE if value in ([], {}) else value for name, value in harness.items()}
    optional |= {
        "tool": harness.get("tool", "evalkit"),
        "retries": retries.get("retries"),
        "timeout": retries.get("timeout_s"),
    }
    if model.get("kind") == "app":
        own = {
            name: value
            for name, value in app.items()
            if name not in (*_APP_SETTINGS_RECORDED_ELSEWHERE, "system_prompt")
        }
        optional["app settings"] = own or NONE
    return Facts(needed, optional)


def _task_set(record: Json) -> Facts:
    task_set = _part(record, "task_set")
    return Facts({"version": short(task_set.get("version") or "") or None}, {"cases": task_set.get("count")})


def _grader(record: Json) -> Facts:
    graders = record.get("graders")
    if graders is None:
        return Facts({"graders": None})
    facts: Json = {"graders": ", ".join(sorted(str(grader.get("name")) for grader in graders)) or "people"}
    for grader in graders:
        described = {key: value for key, value in grader.items() if key not in ("name", "options")}
        for key, value in ((grader.get("options") or {}) | described).items():
            facts[f"{grader.get('name')} {key}"] = NONE if value is None and key not in described else value
    return Facts({"graders": facts.pop("graders")}, facts)


_FACTS: dict[str, Callable[[Json], Facts]] = {
    "model": _model,
    "decoding": _decoding,
    "harness": _harness,
    "task_set": _task_set,
    "grader": _grader,
}


def compare_inputs(a: Json, b: Json) -> dict[str, Json]:
    """For each input: both values in words, `same` (None where a side did not report) and the `changes`."""
    return {name: _compare_input(name, facts(a), facts(b), (a, b)) for name, facts in _FACTS.items()}


def _compare_input(name: str, a: Facts, b: Facts, records: Sequence[Json]) -> Json:
    names = [*a.needed, *b.needed, *a.optional, *b.optional]
    values = {fact: (a.get(fact), b.get(fact)) for fact in names}
    changes = [
        _change(fact, _readable(first), _readable(second))
        for fact, (first, second) in values.items()
        if first is not None and second is not None and first != second
    ]
    unreported = None in (*a.needed.values(), *b.needed.values())
    if name == "decoding":
        # Any setting that one side chose could explain a gap, unless the other says what it used.
        unreported |= any(
            None in pair and any(v not in (None, PROVIDER_DEFAULT) for v in pair) for pair in values.values()
        )
    shown = [_in_words(name, facts, record) for facts, record in zip((a, b), records, strict=True)]
    return {
        "a": shown[0],
        "b": shown[1],
        "same": False if changes else None if unreported else True,
        "changes": changes,
    }


def _change(fact: str, a: str, b: str) -> Json:
    return {"what": fact, "a": a, "b": b, "brief": _is_brief(fact, (a, b))}


def _readable(value: Any) -> str:
    text = as_text(value)
    if isinstance(value, dict | list) and len(text) > _SHORT_VALUE:
        return json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True)
    return text


def _in_words(name: str, facts: Facts, record: Json) -> str:
    known = {fact: value for fact, value in (facts.needed | facts.optional).items() if value is not None}
    if not known:
        return NOT_REPORTED
    if name == "model":
        served = known.get("served version")
        same_name = served is None or model_name(record).endswith(served)
        return model_name(record) + ("" if same_name else f", served as {served}")
    if name == "task_set":
        source = _part(record, "task_set").get("source")
        size = count(known["cases"], "case") if "cases" in known else None
        return ", ".join(filter(None, (source, size, known.get("version") and f"version {known['version']}")))
    if name == "grader":
        return str(known["graders"])
    if name == "harness":
        parts = [f"“{clip(known['prompt'], 60)}”" if "prompt" in known else f"prompt {NOT_REPORTED}"]
        parts += {None: [f"system prompt {NOT_REPORTED}"], NONE: []}.get(
            known.get("system prompt"), ["a system prompt"]
        )
        parts += [count(len(known[f"{k}s"]), k) for k in ("example", "tool") if isinstance(known.get(f"{k}s"), list)]
        return ", ".join([*parts, count(known["attempts"], "attempt")])
    chosen = [
        f"{fact} {clip(as_text(value), _SHORT_VALUE)}" for fact, value in known.items() if value != PROVIDER_DEFAULT
    ]
    return ", ".join(chosen) or f"{PROVIDER_DEFAULT}s"


def _is_brief(fact: str, values: Sequence[str]) -> bool:
    """Whether a fact's values can be quoted whole. The others are numbered, or shown as a diff."""
    return "prompt" not in fact and all(len(value) <= _SHORT_VALUE and "\n" not in value for value in values)


def run_labels(records: Sequence[Json]) -> list[str]:
    """A short name for each run: its model's, and where that is shared, whatever tells them apart."""
    names = [model_name(record) for record in records]
    labels = list(names)
    for name in set(names):
        twins = [position for position, other in enumerate(names) if other == name]
        if len(twins) > 1:
            for position, details in zip(twins, _telling_apart([records[twin] for twin in twins]), strict=True):
                labels[position] = f"{name} ({details})"
    return labels


def _telling_apart(records: Sequence[Json]) -> list[str]:
    details: list[tuple[str, ...]] = [()] * len(records)
    facts = [[_FACTS[name](record) for record in records] for name in ("model", "decoding", "harness", "grader")]
    facts.append([Facts({"draw": _part(record, "harness").get("draw")}) for record in records])
    for sides in facts:
        for fact in dict.fromkeys(fact for side in sides for fact in side.needed | side.optional):
            words = _value_words(fact, [as_text(side.get(fact)) or NOT_REPORTED for side in sides])
            longer = [(*known, word) for known, word in zip(details, words, strict=True)]
            if len(set(longer)) > len(set(details)):
                details = longer
    if len(set(details)) < len(records):
        details = [(*known, f"run {number}") for number, known in enumerate(details, start=1)]
    return [", ".join(known) for known in details]


def _value_words(fact: str, values: Sequence[str]) -> list[str]:
    """`temperature 0.7`; or for what is too long to quote, `prompt 2`, `with examples` and `no examples`."""
    kinds = [value for value in dict.fromkeys(values) if value not in (NONE, NOT_REPORTED)]
    words = {value: f"{fact} {value}" for value in values} | {NONE: f"no {fact}"}
    if not _is_brief(fact, kinds):
        words |= {
            kind: f"{fact} {number}" if len(kinds) > 1 else f"with {fact}" for number, kind in enumerate(kinds, start=1)
        }
    return [words[value] for value in values]

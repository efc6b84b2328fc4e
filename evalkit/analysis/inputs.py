"""Which parts of the setup differ between records."""

import json
from collections.abc import Sequence

from typing_extensions import TypedDict

from evalkit.analysis.input_facts import FACTS, LOGGED, NONE, Facts, facts_side_by_side
from evalkit.analysis.prompts import examples_text
from evalkit.analysis.record_values import NOT_REPORTED, model_name
from evalkit.models.base import PROVIDER_DEFAULT
from evalkit.schema import SetupRecord
from evalkit.types import as_text
from evalkit.wording import clip, count

INPUT_WORDS = {
    "model": "model",
    "decoding": "model settings",
    "harness": "way of asking",
    "task_set": "cases",
    "grader": "grader",
}
_SHORT_VALUE = 40


class InputChange(TypedDict):
    what: str
    a: str
    b: str
    brief: bool
    """Whether both values are quoted whole, and not shown as a diff."""


class ComparedInput(TypedDict):
    a: str
    b: str
    same: bool | None
    """None where a side did not report."""
    changes: list[InputChange]


def compare_inputs(a: SetupRecord, b: SetupRecord) -> dict[str, ComparedInput]:
    return {name: _compare_input(name, (a, b)) for name in FACTS}


def changed_inputs(a: SetupRecord, b: SetupRecord) -> list[str]:
    """Those that are known to differ, without the words for how."""
    return [name for name in FACTS if any(map(_differ, _values(*facts_side_by_side(name, (a, b))).values()))]


def _values(a: Facts, b: Facts) -> dict[str, tuple[object, object]]:
    return {fact: (a.get(fact), b.get(fact)) for fact in a.needed | b.needed | a.optional | b.optional}


def _differ(pair: tuple[object, object]) -> bool:
    return None not in pair and pair[0] != pair[1]


def _compare_input(name: str, records: Sequence[SetupRecord]) -> ComparedInput:
    a, b = facts_side_by_side(name, records)
    values = _values(a, b)
    changes = [_change(name, fact, pair) for fact, pair in values.items() if _differ(pair)]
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


def _change(part: str, fact: str, pair: tuple[object, object]) -> InputChange:
    a, b = map(_readable, pair)
    if fact == "examples" and len(set(shown := [_examples(value) for value in pair])) > 1:
        a, b = shown
    # A name, an address or a hash is one word however long, and a diff of its pieces is gibberish.
    names = part == "model" or all(value.isascii() and len(value.split()) == 1 for value in (a, b))
    return {"what": fact, "a": a, "b": b, "brief": is_brief(fact, (a, b)) or (names and "prompt" not in fact)}


def _examples(value: object) -> str:
    return examples_text(value) if isinstance(value, list) else as_text(value)


def _readable(value: object) -> str:
    text = as_text(value)
    if isinstance(value, dict | list) and len(text) > _SHORT_VALUE:
        return json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True)
    return text


def _in_words(name: str, facts: Facts, record: SetupRecord) -> str:
    known = {fact: value for fact, value in (facts.needed | facts.optional).items() if value is not None}
    if not known:
        return NOT_REPORTED
    if name == "model":
        served = known.get("served version")
        same_name = served is None or model_name(record).endswith(str(served))
        return model_name(record) + ("" if same_name else f", served as {served}")
    if name == "task_set":
        task_set = record["task_set"]
        size = count(task_set["count"], "case") if "cases" in known else None
        version = f"version {known['version']}" if "version" in known else None
        return ", ".join(filter(None, (task_set.get("source"), size, version)))
    if name == "grader":
        return str(known["graders"])
    if name == "harness":
        parts = [f"“{clip(as_text(known['prompt']), 60)}”" if "prompt" in known else f"prompt {NOT_REPORTED}"]
        if (system := known.get("system prompt")) == LOGGED:
            parts.append("the logged system prompt")
        elif system != NONE:
            parts.append(f"system prompt {NOT_REPORTED}" if system is None else "a system prompt")
        parts += [count(len(some), k) for k in ("example", "tool") if isinstance(some := known.get(f"{k}s"), list)]
        return ", ".join([*parts, count(record["harness"]["attempts"], "attempt")])
    chosen = [
        f"{fact} {clip(as_text(value), _SHORT_VALUE)}" for fact, value in known.items() if value != PROVIDER_DEFAULT
    ]
    return ", ".join(chosen) or f"{PROVIDER_DEFAULT}s"


def is_brief(fact: str, values: Sequence[str]) -> bool:
    """Whether a fact's values can be quoted whole. The others are numbered, or shown as a diff."""
    return "prompt" not in fact and all(len(value) <= _SHORT_VALUE and "\n" not in value for value in values)

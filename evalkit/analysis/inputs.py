"""Which of the five inputs differ between records, and names that tell their runs apart."""

import json
import re
from collections.abc import Sequence
from typing import Any

from evalkit.analysis.input_facts import FACTS, NONE, Facts, part_of
from evalkit.analysis.record_values import NOT_REPORTED, model_name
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
_SHORT_VALUE = 40
_UNSET = re.compile("default |no |draw 1$")


def compare_inputs(a: Json, b: Json) -> dict[str, Json]:
    """For each input: both values in words, `same` (None where a side did not report) and the `changes`."""
    return {name: _compare_input(name, facts(a), facts(b), (a, b)) for name, facts in FACTS.items()}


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
        source = part_of(record, "task_set").get("source")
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
    """Something of every input that differs, since a name that gave one alone would credit it with the whole gap."""
    columns = [
        words
        for name in ("model", "decoding", "harness", "grader")
        for words in _distinguishing([FACTS[name](record) for record in records])
    ]
    draws = [f"draw {part_of(record, 'harness').get('draw') or 1}" for record in records]
    if _kinds([*columns, draws]) > _kinds(columns):
        columns.append(draws)
    if _kinds(columns) < len(records):
        columns.append([f"run {number}" for number in range(1, len(records) + 1)])
    full = list(zip(*columns, strict=True))
    # What was left as it comes goes without saying, unless there is nothing else to say.
    brief = [tuple(word for word in words if not _UNSET.match(word)) or words for words in full]
    return [", ".join(words) for words in (brief if len(set(brief)) == len(full) else full)]


def _distinguishing(sides: Sequence[Facts]) -> list[list[str]]:
    """For as few facts as tell these apart, each side's value in words."""
    columns: list[list[str]] = []
    for fact in dict.fromkeys(fact for side in sides for fact in side.needed | side.optional):
        words = _value_words(fact, [as_text(side.get(fact)) or NOT_REPORTED for side in sides])
        if _kinds([*columns, words]) > _kinds(columns):
            columns.append(words)
    return columns


def _kinds(columns: Sequence[Sequence[str]]) -> int:
    return len(set(zip(*columns, strict=True))) or 1


def _value_words(fact: str, values: Sequence[str]) -> list[str]:
    """`temperature 0.7`; or for what is too long to quote, `prompt 2`, `with examples` and `no examples`."""
    unset = {NONE: f"no {fact}", PROVIDER_DEFAULT: f"default {fact}", NOT_REPORTED: f"{fact} {NOT_REPORTED}"}
    kinds = [value for value in dict.fromkeys(values) if value not in unset]
    words = {value: f"{fact} {value}" for value in kinds} | unset
    if not _is_brief(fact, kinds):
        words |= {
            kind: f"{fact} {number}" if len(kinds) > 1 else f"with {fact}" for number, kind in enumerate(kinds, start=1)
        }
    return [words[value] for value in values]

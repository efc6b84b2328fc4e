"""Which of the five inputs differ between records, and names that tell their runs apart."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from typing_extensions import TypedDict

from evalkit.analysis.input_facts import FACTS, NONE, Facts
from evalkit.analysis.record_values import NOT_REPORTED, model_name
from evalkit.models.base import PROVIDER_DEFAULT
from evalkit.schema import SetupRecord
from evalkit.types import as_text
from evalkit.wording import clip, count

INPUT_WORDS = {
    "model": "model",
    "decoding": "decoding",
    "harness": "harness",
    "task_set": "task set",
    "grader": "grader",
}
_SHORT_VALUE = 40


class InputChange(TypedDict):
    what: str
    a: str
    b: str
    brief: bool
    """Whether both values are short enough to quote."""


class ComparedInput(TypedDict):
    a: str
    b: str
    same: bool | None
    """None where a side did not report."""
    changes: list[InputChange]


class _Detail(NamedTuple):
    """A few words that tell a run from its twins."""

    words: str
    unset: bool = False
    """It was left as it comes."""


def compare_inputs(a: SetupRecord, b: SetupRecord) -> dict[str, ComparedInput]:
    return {name: _compare_input(name, facts(a), facts(b), (a, b)) for name, facts in FACTS.items()}


def _compare_input(name: str, a: Facts, b: Facts, records: Sequence[SetupRecord]) -> ComparedInput:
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


def _change(fact: str, a: str, b: str) -> InputChange:
    return {"what": fact, "a": a, "b": b, "brief": _is_brief(fact, (a, b))}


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
        if (system := known.get("system prompt")) != NONE:
            parts.append(f"system prompt {NOT_REPORTED}" if system is None else "a system prompt")
        parts += [count(len(some), k) for k in ("example", "tool") if isinstance(some := known.get(f"{k}s"), list)]
        return ", ".join([*parts, count(record["harness"]["attempts"], "attempt")])
    chosen = [
        f"{fact} {clip(as_text(value), _SHORT_VALUE)}" for fact, value in known.items() if value != PROVIDER_DEFAULT
    ]
    return ", ".join(chosen) or f"{PROVIDER_DEFAULT}s"


def _is_brief(fact: str, values: Sequence[str]) -> bool:
    """Whether a fact's values can be quoted whole. The others are numbered, or shown as a diff."""
    return "prompt" not in fact and all(len(value) <= _SHORT_VALUE and "\n" not in value for value in values)


def run_labels(records: Sequence[SetupRecord]) -> list[str]:
    """A short name for each run: its model's, and where that is shared, whatever tells them apart."""
    names = [model_name(record) for record in records]
    labels = list(names)
    for name in set(names):
        twins = [position for position, other in enumerate(names) if other == name]
        if len(twins) > 1:
            for position, details in zip(twins, _telling_apart([records[twin] for twin in twins]), strict=True):
                labels[position] = f"{name} ({details})"
    return labels


def _telling_apart(records: Sequence[SetupRecord]) -> list[str]:
    """Something of every input that differs, since a name that gave one alone would credit it with the whole gap."""
    columns = [
        words
        for name in ("model", "decoding", "harness", "grader")
        for words in _distinguishing([FACTS[name](record) for record in records])
    ]
    draws = [_Detail(f"draw {draw}", draw == 1) for draw in (record["harness"].get("draw") or 1 for record in records)]
    if _kinds([*columns, draws]) > _kinds(columns):
        columns.append(draws)
    if _kinds(columns) < len(records):
        columns.append([_Detail(f"run {number}") for number in range(1, len(records) + 1)])
    full = list(zip(*columns, strict=True))
    # What was left as it comes goes without saying, unless there is nothing else to say.
    brief = [tuple(detail for detail in details if not detail.unset) or details for details in full]
    return [
        ", ".join(detail.words for detail in details) for details in (brief if len(set(brief)) == len(full) else full)
    ]


def _distinguishing(sides: Sequence[Facts]) -> list[list[_Detail]]:
    """For as few facts as tell these apart, each side's value in words."""
    columns: list[list[_Detail]] = []
    for fact in dict.fromkeys(fact for side in sides for fact in side.needed | side.optional):
        words = _value_words(fact, [as_text(side.get(fact)) or NOT_REPORTED for side in sides])
        if _kinds([*columns, words]) > _kinds(columns):
            columns.append(words)
    return columns


def _kinds(columns: Sequence[Sequence[_Detail]]) -> int:
    return len(set(zip(*columns, strict=True))) or 1


def _value_words(fact: str, values: Sequence[str]) -> list[_Detail]:
    """`temperature 0.7`; or for what is too long to quote, `prompt 2`, `with examples` and `no examples`."""
    unset = {NONE: f"no {fact}", PROVIDER_DEFAULT: f"default {fact}", NOT_REPORTED: f"{fact} {NOT_REPORTED}"}
    kinds = [value for value in dict.fromkeys(values) if value not in unset]
    words = {value: f"{fact} {value}" for value in kinds} | unset
    if not _is_brief(fact, kinds):
        words |= {
            kind: f"{fact} {number}" if len(kinds) > 1 else f"with {fact}" for number, kind in enumerate(kinds, start=1)
        }
    return [_Detail(words[value], value in (NONE, PROVIDER_DEFAULT)) for value in values]

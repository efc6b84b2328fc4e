"""Names that tell runs apart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from evalkit.analysis.input_facts import FACTS, LOGGED, NONE, PROMPT_FACTS, Facts, facts_side_by_side
from evalkit.analysis.inputs import is_brief
from evalkit.analysis.prompts import prompt_labels
from evalkit.analysis.record_values import NOT_REPORTED, model_name
from evalkit.models.base import PROVIDER_DEFAULT
from evalkit.schema import SetupRecord
from evalkit.types import as_text


class _Detail(NamedTuple):
    """A few words that tell a run from its twins."""

    words: str
    unset: bool = False
    """It was left as it comes."""


def run_labels(records: Sequence[SetupRecord]) -> list[str]:
    """A short name for each run: its model's, with its prompt's where those differ, and whatever else it takes."""
    return _labels(records, with_prompts=True, reply_set="reply set")


def model_labels(records: Sequence[SetupRecord]) -> list[str]:
    """Likewise without the prompt, for a table that has it in a column of its own."""
    return _labels(records, with_prompts=False, reply_set="reply set")


def frame_labels(records: Sequence[SetupRecord], *, with_prompts: bool = True) -> list[str]:
    """Likewise for a DataFrame. Programs read these, so they keep the released word for a reply set."""
    return _labels(records, with_prompts=with_prompts, reply_set="draw")


def _labels(records: Sequence[SetupRecord], *, with_prompts: bool, reply_set: str) -> list[str]:
    names, prompts = [model_name(record) for record in records], prompt_labels(records)
    named = len(set(prompts)) > 1 and any(record.get("prompt_name") for record in records)
    labels = list(names)
    for name in set(names):
        places = [position for position, other in enumerate(names) if other == name]
        twins = [records[place] for place in places]
        by_label = named or not with_prompts or _several_texts(twins)
        own = [prompts[place] or f"prompt {NOT_REPORTED}" for place in places] if by_label else None
        for at, details in enumerate(_telling_apart(twins, own, reply_set)):
            if extra := ", ".join(filter(None, (details, own[at] if own and with_prompts else ""))):
                labels[places[at]] = f"{name} ({extra})"
    return labels


def _several_texts(records: Sequence[SetupRecord]) -> bool:
    """Otherwise words such as `with examples` say more than a prompt's mark."""
    facts = [FACTS["harness"](record) for record in records]
    return any(len({as_text(side.get(name)) for side in facts} - {"", NONE}) > 1 for name in PROMPT_FACTS)


def _without_prompt(facts: Facts) -> Facts:
    needed, optional = (
        {name: value for name, value in part.items() if name not in PROMPT_FACTS}
        for part in (facts.needed, facts.optional)
    )
    return replace(facts, needed=needed, optional=optional)


def _telling_apart(records: Sequence[SetupRecord], prompts: Sequence[str] | None, reply_set: str) -> list[str]:
    """Something of every input that differs, since a name that gave one alone would credit it with the whole gap.

    Where the caller has labels for the `prompts`, those are left to it.
    """
    inputs = [facts_side_by_side(name, records) for name in ("model", "decoding", "harness", "grader")]
    columns = [
        words for sides in inputs for words in _distinguishing(list(map(_without_prompt, sides)) if prompts else sides)
    ]
    numbers = (record["harness"].get("draw") or 1 for record in records)
    draws = [_Detail(f"{reply_set} {number}", number == 1) for number in numbers]
    given = [_Detail(prompt) for prompt in prompts or [""] * len(records)]
    if _kinds([given, *columns, draws]) > _kinds([given, *columns]):
        columns.append(draws)
    if _kinds([given, *columns]) < len(records):
        columns.append([_Detail(f"run {number}") for number in range(1, len(records) + 1)])
    if not columns:
        return [""] * len(records)
    full = list(zip(*columns, strict=True))
    # What was left as it comes goes without saying, unless there is nothing else to say.
    brief = [tuple(detail for detail in details if not detail.unset) or details for details in full]
    return [
        ", ".join(detail.words for detail in details)
        for details in (brief if len(set(brief)) == len(set(full)) else full)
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
    """`temperature 0.7`; or for what is too long to quote, `tools 2`, `with tools` and `no tools`."""
    unset = {NONE: f"no {fact}", PROVIDER_DEFAULT: f"default {fact}", NOT_REPORTED: f"{fact} {NOT_REPORTED}"}
    if LOGGED in values:
        unset[LOGGED] = f"logged {fact}"
    kinds = [value for value in dict.fromkeys(values) if value not in unset]
    words = {value: f"{fact} {value}" for value in kinds} | unset
    if not is_brief(fact, kinds):
        only = f"new {fact}" if LOGGED in values else f"with {fact}"
        words |= {kind: f"{fact} {number}" if len(kinds) > 1 else only for number, kind in enumerate(kinds, start=1)}
    return [_Detail(words[value], value in (NONE, PROVIDER_DEFAULT)) for value in values]

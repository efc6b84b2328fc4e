"""What to call a run's prompt, its text, and how it differs from another."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from evalkit.analysis.diffs import word_diff
from evalkit.runs.prompt_names import prompt_key
from evalkit.schema import CaseLine, SetupRecord
from evalkit.types import as_text

_MARK = 4
_CONTEXT = 160


class PromptPart(TypedDict):
    what: str
    text: str


class DiffPiece(TypedDict):
    kind: Literal["same", "missing", "extra"]
    text: str


class PartChange(TypedDict):
    what: str
    pieces: list[DiffPiece]


class PromptText(TypedDict):
    label: str
    parts: list[PromptPart]
    since: str | None
    """The label of the prompt that `changes` start from."""
    changes: list[PartChange]


def prompt_label(record: SetupRecord) -> str | None:
    """Its name, or else a mark made from its text, which is the same in every view. None if it was not reported."""
    key = prompt_key(record)
    return record.get("prompt_name") or (key and f"prompt {key[:_MARK]}")


def prompt_labels(records: Sequence[SetupRecord]) -> list[str | None]:
    """Where one name has stood for several texts, as after an edit, each gets its mark too."""
    found = [(prompt_label(record), prompt_key(record) or "") for record in records]
    uses = Counter(label for label, _ in set(found))
    return [
        label if uses[label] == 1 else f"{label} {key[:_MARK]}" if record.get("prompt_name") else f"prompt {key}"
        for record, (label, key) in zip(records, found, strict=True)
    ]


def with_prompt_name(model: str, name: str | None) -> str:
    """For a title."""
    return f"{model} ({name})" if name else model


def prompt_texts(records: Sequence[SetupRecord], *, successive: bool = False) -> list[PromptText]:
    """Each prompt once, in order, with its changes from the first, or from the one before if they are `successive`."""
    distinct = {label: record for label, record in zip(prompt_labels(records), records, strict=True) if label}
    texts: list[PromptText] = []
    for label, record in distinct.items():
        parts = prompt_parts(record["harness"]["prompt"], _system(record), record["harness"].get("examples") or ())
        base = texts[-1 if successive else 0] if texts else None
        changes = part_changes(base["parts"], parts) if base else []
        texts.append({"label": label, "parts": parts, "since": base["label"] if base else None, "changes": changes})
    return texts


def worth_showing(records: Sequence[SetupRecord]) -> bool:
    """One unnamed prompt for all tells the runs nothing apart."""
    return len(set(map(prompt_key, records)) - {None}) > 1 or any(record.get("prompt_name") for record in records)


def prompt_parts(prompt: str | None, system: str | None, examples: Sequence[CaseLine]) -> list[PromptPart]:
    parts = {"System prompt": system, "Examples": examples_text(examples), "Prompt": prompt}
    return [{"what": what, "text": text} for what, text in parts.items() if text]


def examples_text(examples: Sequence[CaseLine]) -> str:
    return "\n".join(f"{as_text(line['input'])} → {as_text(line['expected'])}" for line in examples)


def part_changes(before: Sequence[PromptPart], after: Sequence[PromptPart]) -> list[PartChange]:
    old, new = ({part["what"]: part["text"] for part in parts} for parts in (before, after))
    return [
        {"what": what, "pieces": [{"kind": kind, "text": text} for kind, text in word_diff(*pair, context=_CONTEXT)]}
        for what in new | old
        if (pair := (old.get(what, ""), new.get(what, "")))[0] != pair[1]
    ]


def _system(record: SetupRecord) -> str | None:
    return record["system_prompt"]["text"] if record["system_prompt"] else None

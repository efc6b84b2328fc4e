"""A run's prompt, part by part, and how it differs from another's."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.analysis.diffs import Stretch, word_diff
from evalkit.grid.board import Board
from evalkit.schema import SetupRecord
from evalkit.types import as_text

_CONTEXT = 400


@dataclass(frozen=True)
class PromptPart:
    title: str
    text: str
    diff: Sequence[Stretch]
    """Empty where the other prompt's is the same."""


def prompt_parts(record: SetupRecord, other: SetupRecord | None = None) -> list[PromptPart]:
    own, theirs = _texts(record), _texts(other or record)
    return [
        PromptPart(title, text, word_diff(theirs[title], text, context=_CONTEXT) if text != theirs[title] else [])
        for title, text in own.items()
        if text or theirs[title]
    ]


def distinct_prompts(board: Board) -> dict[str, int]:
    """Each prompt's label, with the first column that has it."""
    return {label: board.prompts.index(label) for label in board.prompts if label}


def _texts(record: SetupRecord) -> dict[str, str]:
    system, harness = record["system_prompt"], record["harness"]
    examples = (f"{as_text(case['input'])} → {as_text(case.get('expected'))}" for case in harness.get("examples") or ())
    return {
        "System prompt": (system and system["text"]) or "",
        "Prompt": harness["prompt"] or "",
        "Examples": "\n".join(examples),
    }

"""The one shape that every log is read into."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal, TypeAlias

from evalkit.node import Node
from evalkit.types import Json, fold_header

Kind: TypeAlias = Literal["model", "tool", "retriever", "step", "grader", "plumbing", "event"]
"""A step is the app's own work. Plumbing, such as an HTTP request or an embedding, asks nothing. An event
adds to the span that is its parent."""

_LATEST_SECONDS = 1e11


@dataclass(kw_only=True, slots=True)
class Span:
    """One piece of work in a trace. Whatever the log does not say is None or empty."""

    trace: str | None
    """None where the record stands alone."""
    id: str | None = None
    parent: str | None = None
    kind: Kind = "step"
    name: str = ""
    start: float | None = None
    seconds: float | None = None
    input: Node = field(default_factory=Node)
    output: Node = field(default_factory=Node)
    tools: Node = field(default_factory=Node)
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    finish: str | None = None
    error: str | None = None
    feedback: Json = field(default_factory=dict)
    metadata: Json = field(default_factory=dict)
    columns: Json = field(default_factory=dict)
    """What else the case keeps: the session, user and tags, and columns that somebody added to the export."""

    def absorb(self, event: Span) -> None:
        """An event holds one message of the input, or all of it."""
        one_more = len(list(event.input)) == 1 and self.input.is_list
        self.input = Node([*self.input.raw, *event.input.raw]) if one_more else event.input or self.input
        self.output = event.output or self.output
        self.feedback |= event.feedback


@dataclass(frozen=True)
class LogFormat:
    name: str
    recognises: Callable[[Node], bool]
    spans: Callable[[Node], Iterable[Span]]
    """Of one row. Raises ValueError, with the fix, for a row that can't be read."""
    without_text: str = "Export it again with the input and output columns."
    """What to do about a trace that does not say what was asked."""


@lru_cache(maxsize=4096)
def _key(header: str) -> str:
    return fold_header(header).replace(" ", "")


def keyed(row: Node) -> Node:
    """One tool writes `traceId`, `trace_id` or `Trace ID`, depending on how it was exported. Each becomes `traceid`."""
    return Node({_key(header): value.raw for header, value in row.items() if value.raw is not None})


def has_keys(row: Node, *keys: str) -> bool:
    """Blank or not."""
    return set(keys) <= {_key(header) for header, _ in row.items()}


def other_columns(row: Node, own: Sequence[str]) -> Json:
    """The columns that are not the tool's own."""
    return {header: value.raw for header, value in row.items() if _key(header) not in own}


def moment(value: Node) -> float | None:
    """Unix seconds, from ISO 8601 (UTC unless it says otherwise) or from seconds, milliseconds or nanoseconds."""
    with suppress(TypeError, ValueError, OverflowError):
        number = float(value.raw)
        return next((number / unit for unit in (1, 1e3, 1e6, 1e9) if 0 < number / unit < _LATEST_SECONDS), None)
    with suppress(ValueError, OverflowError, OSError):
        found = datetime.fromisoformat(value.shown.strip('" '))
        return found.replace(tzinfo=found.tzinfo or UTC).timestamp()
    return None


def lasting(start: Node, end: Node) -> float | None:
    first, last = moment(start), moment(end)
    return last - first if first is not None and last is not None and last >= first else None


def tokens(side: Literal["input", "output"], *usages: Node) -> int | None:
    """The first count found, under any of its names."""
    older = "prompt" if side == "input" else "completion"
    names = (f"{side}tokens", f"{older}tokens")
    counts = (usage[name].count for usage in map(keyed, usages) for name in names)
    return next((found for found in counts if found), None)

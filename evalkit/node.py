"""Walking JSON of any shape. Whatever is missing, or of the wrong type, reads as not reported."""

from __future__ import annotations

import ast
import json
import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from evalkit.types import Json, as_text

_DEEPEST = 40
_LARGEST = 1e15


class Node:
    __slots__ = ("raw",)

    def __init__(self, raw: Any = None) -> None:
        self.raw = raw

    def __getitem__(self, key: str | int) -> Node:
        if isinstance(key, str):
            return Node(self.raw.get(key) if isinstance(self.raw, dict) else None)
        return Node(self.raw[key] if isinstance(self.raw, list) and -len(self.raw) <= key < len(self.raw) else None)

    def __iter__(self) -> Iterator[Node]:
        return map(Node, self.raw if isinstance(self.raw, list) else ())

    def __contains__(self, key: str) -> bool:
        return isinstance(self.raw, dict) and key in self.raw

    def __bool__(self) -> bool:
        """A zero and `false` are values; null and anything empty are not."""
        return self.raw not in (None, "", [], {})

    def items(self) -> list[tuple[str, Node]]:
        return [(key, Node(item)) for key, item in self.raw.items()] if isinstance(self.raw, dict) else []

    @property
    def is_list(self) -> bool:
        return isinstance(self.raw, list)

    @property
    def parsed(self) -> Node:
        """What a text cell holds, if that is JSON, even twice over, or a list or dict as Python prints it."""
        text = self.raw.strip() if isinstance(self.raw, str) else ""
        if text[:1] + text[-1:] not in ("[]", "{}", '""'):
            return self
        with suppress(ValueError, RecursionError):
            return Node(_plain(json.loads(text), _DEEPEST)).parsed
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            with warnings.catch_warnings(action="ignore"):
                found = ast.literal_eval(text)
            return Node(_plain(json.loads(json.dumps(found)), _DEEPEST)) if isinstance(found, list | dict) else self
        return self

    @property
    def value(self) -> Any:
        """A copy that is safe to store: not too deep, and with no NaN or infinity."""
        return _plain(self.raw, _DEEPEST)

    @property
    def mapping(self) -> Json:
        return dict(self.value) if isinstance(self.raw, dict) else {}

    @property
    def text(self) -> str | None:
        return self.raw if isinstance(self.raw, str) else None

    @property
    def shown(self) -> str:
        """Any value as text."""
        return as_text(self.value)

    @property
    def label(self) -> str | None:
        """A name or an id, which some tools write as a number."""
        return self.shown or None if type(self.raw) in (str, int, float) else None

    @property
    def number(self) -> float | None:
        """Some tools write numbers as text, and pass or fail as true or false."""
        with suppress(TypeError, ValueError, OverflowError):
            if abs(number := float(self.raw)) < _LARGEST:
                return number
        return None

    @property
    def amount(self) -> float | None:
        """Seconds or dollars."""
        number = None if isinstance(self.raw, bool) else self.number
        return number if number is not None and number >= 0 else None

    @property
    def count(self) -> int | None:
        amount = self.amount
        return int(amount) if amount is not None and amount.is_integer() else None

    @property
    def time(self) -> str | None:
        """In UTC, from Unix seconds or ISO 8601. A time with no zone is kept as it is, since its zone is unknown."""
        with suppress(ValueError, OverflowError, OSError):
            seconds = self.amount
            moment = datetime.fromtimestamp(seconds, UTC) if seconds else datetime.fromisoformat(self.text or "")
            if moment.tzinfo is None:
                return moment.isoformat(timespec="seconds")
            return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return None


def _plain(value: Any, depth: int) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item, depth - 1) for key, item in value.items()} if depth else "[too deeply nested]"
    if isinstance(value, list):
        return [_plain(item, depth - 1) for item in value] if depth else "[too deeply nested]"
    return None if isinstance(value, float) and not math.isfinite(value) else value

"""Whatever a tool returns or leaves behind, as JSON that is the same each time."""

import math
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

from evalkit.types import as_text

_DEEPEST = 50
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def snapshot(value: Any, _within: tuple[int, ...] = ()) -> Any:
    """A detached copy in plain types. An object becomes its public attributes, or else its text."""
    if isinstance(value, Enum):
        return snapshot(value.value, _within)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    if id(value) in _within or len(_within) > _DEEPEST:
        return "…"
    within = (*_within, id(value))
    if isinstance(value, Mapping):
        return {as_text(snapshot(key, within)): snapshot(item, within) for key, item in value.items()}
    if isinstance(value, list | tuple | deque):
        return [snapshot(item, within) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((snapshot(item, within) for item in value), key=as_text)
    return snapshot(_opened(value), within)


def _opened(value: Any) -> Any:
    if hasattr(value, "to_dict") and hasattr(value, "iloc"):
        return value.to_dict("records") if hasattr(value, "columns") else value.to_dict()
    if hasattr(value, "tolist"):
        return value.tolist()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    public = {name: item for name, item in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    # A memory address would make every rerun look like a new result, and be paid for again.
    return public or _ADDRESS.sub("", str(value))

"""What the form calls graders and their options."""

from evalkit.graders.registry import built_in_named
from evalkit.types import Json

NEED_OPTIONS = ("pattern", "format", "trajectory")
OPTIONS_IN_SIGHT = ("contains", *NEED_OPTIONS)

_LABELS = {
    "json": "Valid JSON",
    "memory_mb": "Memory",
    "on": "What to judge",
    "python": "Your own function, in Python",
    "schema": "JSON Schema",
    "all_of": "The answer has several parts, and needs them all",
    "reader": "Ask a model about replies that are hard to read",
}


def words(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def kind_and_options(entry: str | Json) -> tuple[str, Json]:
    kind, options = next(iter(entry.items()), ("", None)) if isinstance(entry, dict) else (entry, None)
    known = built_in_named(kind)
    return known.kind if known else kind, options if isinstance(options, dict) else {}

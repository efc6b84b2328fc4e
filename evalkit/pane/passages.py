"""Retrieved passages, recognised in a case's columns so that each can be shown as a card."""

from dataclasses import dataclass

from evalkit.cases.cells import as_list
from evalkit.types import as_text, fold_header

_COLUMN_WORDS = {"passages", "context", "contexts", "sources", "documents", "docs", "chunks", "retrieved"}
_TEXT_KEYS = ("text", "content", "page_content", "passage", "chunk", "snippet")
_TITLE_KEYS = ("title", "source", "name", "url", "id")


@dataclass(frozen=True)
class Passage:
    title: str
    text: str
    about: str
    """Its other values, such as a score."""


def passages_in(column: str, cell: object) -> list[Passage]:
    """A list of objects that each have a text, or of any texts in a column whose name says what they are."""
    items = as_list(cell, python=True) or []
    named = not _COLUMN_WORDS.isdisjoint(fold_header(column.replace(".", " ")).split())
    found = [
        _passage(item) if isinstance(item, dict) else Passage("", item, "") for item in items if _fits(item, named)
    ]
    return found if len(found) == len(items) else []


def _fits(item: object, named: bool) -> bool:
    if not isinstance(item, dict):
        return named and isinstance(item, str)
    return "role" not in item and any(isinstance(item.get(key), str) for key in _TEXT_KEYS)


def _passage(item: dict[str, object]) -> Passage:
    rest = dict(item)
    text = rest.pop(next(key for key in _TEXT_KEYS if isinstance(item.get(key), str)))
    if isinstance(metadata := rest.get("metadata"), dict):
        rest = {**metadata, **rest, "metadata": None}
    title = rest.pop(next((key for key in _TITLE_KEYS if rest.get(key)), ""), "")
    about = " · ".join(f"{key} {as_text(value)}" for key, value in rest.items() if value is not None)
    return Passage(as_text(title), as_text(text), about)

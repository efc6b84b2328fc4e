"""What a cell means in each role. A cell that can't be read raises ValueError with the fix."""

from __future__ import annotations

import ast
import json
import re
import warnings
from typing import Any

from evalkit.cases.formats.records import plain
from evalkit.cases.formats.table import is_blank
from evalkit.cases.formats.ways_round import AvoidableCell, WayRound
from evalkit.dialects import SPEAKERS, flattened, is_conversation, is_message, plain_text, read_messages, read_speaker
from evalkit.node import Node
from evalkit.types import Message, as_text
from evalkit.wording import clip

_YES = frozenset(("true", "yes", "y", "1", "1.0", "x", "wahr", "ja", "vrai", "oui", "verdadero", "sí"))
_NO = frozenset(("false", "no", "n", "0", "0.0", "", "falsch", "nein", "faux", "non", "falso"))
_MESSAGE_KEY = re.compile(r"""role|["']from["']\s*:""")
_TAG_GAP = re.compile(r"[,;\n]")


def as_list(value: Any, *, python: bool = False) -> list[Any] | None:
    """A list, or a cell that holds a JSON array. `python` also reads `['a', 'b']`, as pandas saves a list."""
    if not isinstance(value, str):
        return value if isinstance(value, list) else None
    text = value.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return None
    for parse in (json.loads, _python_literal)[: 1 + python]:
        try:
            found = plain(parse(text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return found if isinstance(found, list) else None
    return None


def _python_literal(text: str) -> Any:
    if re.search(r"""['"]\s+['"]""", text) and not re.search(r"""['"],""", text):
        raise ValueError  # numpy prints ['a' 'b'], which Python would join into one.
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)


def read_input(value: Any) -> str | list[Message]:
    if isinstance(value, str) and not _MESSAGE_KEY.search(value, 0, 200):
        return value
    cell = Node(value).parsed
    items = Node([cell.raw]) if "role" in cell and is_message(cell) else cell
    if not is_conversation(items):
        return as_text(value)  # A list of people and their roles, say.
    if all(map(_is_plain, items)):
        return [_message(item) for item in items.raw]
    # Records of another kind may have a `type` or a `role` too.
    spoken = sum(map(is_message, flattened(items))) * 2 >= len(list(flattened(items)))
    return read_messages(items) if spoken else as_text(value)


def _is_plain(item: Node) -> bool:
    """Such a message is sent as it was written, with any further keys."""
    speaker = item["role"] if "role" in item else item["from"] if "value" in item else Node()
    says = item["content"].raw is not None or not (item["function_call"] or item["parts"] or item["refusal"])
    return says and speaker.shown.strip().casefold() in SPEAKERS


def _message(item: Message) -> Message:
    if "role" not in item:
        item = {"role": item["from"], "content": item["value"]}
    if item.get("content") is None and not item.get("tool_calls"):
        raise ValueError("one of its messages has no content. Fill it in or remove it")
    # Arrow gives every message the keys of all the others.
    message = {key: value for key, value in item.items() if value is not None or key == "content"}
    if not isinstance(message.get("content"), str | list | None):
        message["content"] = as_text(message["content"])
    return message | {"role": read_speaker(item["role"])}


def read_expected(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"role", "content"} and value["role"] == "assistant":
        value = plain_text(Node(value["content"]))
    if is_blank(value):
        return None
    accepted = as_list(value)
    return value if accepted is None else accepted


def typed_value(text: str, before: Any) -> Any:
    """What was typed. A cell of a JSON file that held a number, a list or an object may be given another."""
    if is_blank(text):
        return None
    if before is not None and not isinstance(before, str):
        try:
            value = json.loads(text)
            written = json.dumps(value, allow_nan=False)
        except (ValueError, RecursionError):
            return text
        return value if isinstance(value, list | dict) or written == text else text
    return text


def read_choices(value: Any) -> list[str] | None:
    if isinstance(value, dict):
        value = value["text"] if isinstance(value.get("text"), list) else list(value.values())
    if is_blank(value):
        return None
    options = as_list(value, python=True)
    if options is None and isinstance(value, str) and "\n" in value.strip() and not value.startswith("["):
        options = [line for line in value.splitlines() if line.strip()]
    if options is None:
        raise AvoidableCell(
            f'\'{clip(as_text(value), 40)}\' is not a list of options. Write ["red", "blue"], or put each option on '
            "its own line or in its own column (A, B, C)",
            WayRound("keep the options as text", "columns", {"choices": None}),
        )
    return [
        as_text(option["text"] if isinstance(option, dict) and "text" in option else option) for option in options
    ] or None


def read_options(values: list[Any]) -> list[str] | None:
    """Options from a column each."""
    while values and values[-1] is None:
        values.pop()
    if None in values:
        raise ValueError(
            "an option is blank, so those after it would change their letters. Fill it in or close the gap"
        )
    return [as_text(value) for value in values] or None


def read_holdout(value: Any) -> bool:
    word = as_text(value).strip().casefold()
    if word not in _YES and word not in _NO:
        raise ValueError(f"'{clip(word, 30)}' does not say whether the case is held out. Write yes, no or nothing")
    return word in _YES


def read_tags(value: Any) -> list[str]:
    listed = as_list(value, python=True)
    words = (as_text(tag).strip() for tag in (_TAG_GAP.split(as_text(value)) if listed is None else listed))
    return list(dict.fromkeys(filter(None, words)))


def tags_text(tags: list[str]) -> str:
    """`urgent, refund`, or a JSON array where that would not read back the same."""
    joined = ", ".join(tags)
    return joined if read_tags(joined) == tags else as_text(tags)

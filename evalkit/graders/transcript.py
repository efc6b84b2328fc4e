"""The tool calls in a reply, whether evalkit ran the loop, an app did, or another tool logged it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evalkit.graders.expected import parsed_json
from evalkit.types import Json, Message, Reply, as_text
from evalkit.wording import clip

_NOT_IN_A_NAME = re.compile(r"[^\w-]")


@dataclass
class Call:
    name: str
    arguments: Json | str
    """The raw text, where that is not a JSON object."""
    failed: bool = False

    def __str__(self) -> str:
        if not isinstance(self.arguments, dict):
            return f"{self.name}({clip(self.arguments, 60)})"
        return f"{self.name}({', '.join(f'{key}={shown_value(value)}' for key, value in self.arguments.items())})"


def wire_name(name: str) -> str:
    """Providers refuse dots and spaces in a tool's name, so `math.sum` is offered as `math_sum`."""
    return _NOT_IN_A_NAME.sub("_", name.strip())


def shown_value(value: object) -> str:
    return f'"{clip(value, 60)}"' if isinstance(value, str) else clip(as_text(value), 60) or "null"


def calls_of(reply: Reply) -> list[Call]:
    """In order. The transcript is preferred, since only it says which calls failed."""
    return _calls_in(reply.messages or ()) or [_call(call) for call in reply.tool_calls or ()]


def _calls_in(messages: Sequence[Message]) -> list[Call]:
    found: list[Call] = []
    unanswered: list[tuple[object, Call]] = []
    for message in messages:
        if not isinstance(message, dict):
            continue
        if message.get("role") == "tool" and unanswered:
            # Some models give every call the same id, and apps may give none.
            ids = [own for own, _ in unanswered]
            place = ids.index(message.get("tool_call_id")) if message.get("tool_call_id") in ids else 0
            unanswered.pop(place)[1].failed = message.get("is_error") is True
        elif isinstance(message.get("tool_calls"), list):
            calls = [call for call in message["tool_calls"] if isinstance(call, dict)]
            unanswered = [(call.get("id"), _call(call)) for call in calls]
            found += [call for _, call in unanswered]
    return found


def _call(given: Any) -> Call:
    """From evalkit's shape or OpenAI's."""
    if not isinstance(given, dict):
        return Call(as_text(given), {})
    inner = given["function"] if isinstance(given.get("function"), dict) else given
    raw = inner.get("arguments") or {}
    arguments = parsed_json(raw)
    return Call(as_text(inner.get("name")), arguments if isinstance(arguments, dict) else as_text(raw))

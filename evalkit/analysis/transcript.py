"""Chat messages as text, and an agent's transcript as a timeline of what it said and did."""

from collections.abc import Iterable
from typing import Any

from evalkit.graders.expected import parsed_json
from evalkit.types import Json, as_text


def timeline(messages: Iterable[Any]) -> list[Json]:
    """Steps with a `role` and `text`. A tool call has the role `call`, and its `name`, `result` and `failed`."""
    steps: list[Json] = []
    waiting: list[tuple[Any, Json]] = []
    for message in (message for message in messages if isinstance(message, dict)):
        text = content_text(message.get("content"))
        if message.get("role") == "tool" and waiting:
            answered = next((at for at, (id, _) in enumerate(waiting) if id == message.get("tool_call_id")), 0)
            waiting.pop(answered)[1].update(result=text, failed=message.get("is_error") is True)
            continue
        if text.strip():
            steps.append({"role": as_text(message.get("role")), "text": text})
        waiting = []
        for call in message.get("tool_calls") or ():
            steps.append(call_step(call))
            waiting.append((call.get("id") if isinstance(call, dict) else None, steps[-1]))
    return steps


def call_step(call: Any) -> Json:
    """A call in OpenAI's shape or in a `Reply`'s."""
    function = call.get("function", call) if isinstance(call, dict) else None
    if not isinstance(function, dict):
        function = {"name": function, "arguments": call}
    arguments = parsed_json(function.get("arguments"))
    if isinstance(arguments, dict):
        arguments = ", ".join(f"{name}={as_text([value])[1:-1]}" for name, value in arguments.items())
    name = as_text(function.get("name"))
    return {"role": "call", "name": name, "text": as_text(arguments), "result": None, "failed": False}


def content_text(content: object) -> str:
    """A message's content, with a file standing as its name."""
    if not isinstance(content, list):
        return as_text(content)
    parts = (part if isinstance(part, dict) else {"text": part} for part in content)
    return "\n".join(
        as_text(part["text"]) if "text" in part else f"[{part.get('name') or part.get('type')}]" for part in parts
    )

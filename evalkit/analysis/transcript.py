"""Chat messages as text, and an agent's transcript as a timeline of what it said and did."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from evalkit.graders.expected import parsed_json
from evalkit.types import Case, as_text

CALL = "call"


@dataclass(frozen=True)
class Turn:
    """What someone said. A tool call has the role `call`, its arguments as `text`, and its `name` and `result`."""

    role: str
    text: str
    name: str = ""
    result: str | None = None
    failed: bool = False


def timeline(messages: Iterable[object]) -> list[Turn]:
    turns: list[Turn] = []
    waiting: list[tuple[object, int]] = []
    for message in (message for message in messages if isinstance(message, dict)):
        text = content_text(message.get("content"))
        if message.get("role") == "tool" and waiting:
            answered = next((at for at, (id, _) in enumerate(waiting) if id == message.get("tool_call_id")), 0)
            _, place = waiting.pop(answered)
            turns[place] = replace(turns[place], result=text, failed=message.get("is_error") is True)
            continue
        if text.strip():
            turns.append(Turn(as_text(message.get("role")), text))
        waiting = []
        for call in message.get("tool_calls") or ():
            waiting.append((call.get("id") if isinstance(call, dict) else None, len(turns)))
            turns.append(call_turn(call))
    return turns


def call_turn(call: object) -> Turn:
    """A call in OpenAI's shape or in a `Reply`'s."""
    function = call.get("function", call) if isinstance(call, dict) else None
    if not isinstance(function, dict):
        function = {"name": function, "arguments": call}
    arguments = parsed_json(function.get("arguments"))
    if isinstance(arguments, dict):
        arguments = ", ".join(f"{name}={as_text([value])[1:-1]}" for name, value in arguments.items())
    result = as_text(function["result"]) if function.get("result") is not None else None
    return Turn(CALL, as_text(arguments), as_text(function.get("name")), result, function.get("failed") is True)


def last_question(case: Case) -> str:
    """What the reply answers: the input, or the last thing that the user said in it."""
    if isinstance(case.input, str):
        return case.input
    return next((turn.text for turn in reversed(timeline(case.input)) if turn.role == "user"), case.input_text)


def content_text(content: object) -> str:
    """A message's content, with a file standing as its name."""
    if not isinstance(content, list):
        return as_text(content)
    parts = (part if isinstance(part, dict) else {"text": part} for part in content)
    return "\n".join(
        as_text(part["text"]) if "text" in part else f"[{part.get('name') or part.get('type')}]" for part in parts
    )

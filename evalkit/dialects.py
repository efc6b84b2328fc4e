"""Chat messages as each API and tracing library writes them, brought into OpenAI's chat shape."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from evalkit.node import Node
from evalkit.types import Json, Message, as_text
from evalkit.wording import clip

SPEAKERS = {
    **dict.fromkeys(("user", "human", "customer", "client", "visitor", "caller"), "user"),
    **dict.fromkeys(("assistant", "gpt", "ai", "bot", "chatbot", "agent", "model", "support"), "assistant"),
    **{role: role for role in ("system", "developer", "tool")},
}
INSTRUCTING = ("system", "developer")

_CALLING = ("function_call", "tool_call", "tool_use", "tool-call")
_ANSWERING = ("function", "observation", "function_response", "tool_response", "ipython")
_RESULTS = ("function_call_output", "tool_call_response", "tool_result", "tool-result")
_THOUGHTS = ("reasoning", "thinking", "redacted_thinking")
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool")


def read_speaker(value: object) -> str:
    word = as_text(value).strip().casefold()
    if (role := "tool" if word in _ANSWERING else SPEAKERS.get(word)) is None:
        raise ValueError(f"a message is from '{clip(as_text(value), 30)}'. Use user, assistant, system or tool")
    return role


def is_message(item: Node) -> bool:
    """A person and her `role` is none: a message also says something."""
    if not isinstance(raw := item.raw, dict):
        return False
    if "role" in raw:
        return not raw.keys().isdisjoint(("content", "parts", "tool_calls", "function_call", "refusal"))
    if raw.get("type") in _LANGCHAIN_TYPES:
        return "content" in raw or "content" in item["data"]
    return {"from", "value"} <= raw.keys() or ("lc" in raw and "content" in item["kwargs"]) or _is_step(item)


def _is_step(item: Node) -> bool:
    """In the Responses API, calls, results and reasoning stand between the messages."""
    return item["type"].raw in ("function_call", "function_call_output", "reasoning")


def flattened(items: Node) -> Iterator[Node]:
    for item in items:
        yield from flattened(item) if item.is_list else (item,)


def is_conversation(items: Node) -> bool:
    return any(map(is_message, flattened(items)))


def read_messages(items: Node) -> list[Message]:
    """Raises ValueError, with the fix, for what is no message."""
    messages: list[Message] = []
    for item in flattened(items):
        for message in _from_item(item):
            only_calls = message.get("tool_calls") and not message["content"]
            if only_calls and messages and messages[-1]["role"] == "assistant":
                messages[-1]["tool_calls"] = [*messages[-1].get("tool_calls", ()), *message["tool_calls"]]
            else:
                messages.append(message)
    return _with_call_ids(messages)


def _from_item(item: Node) -> list[Message]:
    if _is_step(item):
        return _from_parts("assistant", Node([item.raw]), item)
    if (item["type"].text or "").endswith("_call"):
        return []  # A tool that the provider ran itself, such as a web search.
    if not is_message(item) and "role" not in item:
        raise ValueError(f"'{clip(item.shown, 30)}' stands among its messages, but is none. Remove it")
    body = item["kwargs"] if "lc" in item else item["data"] if "content" in item["data"] else item
    kind = item["id"][-1].shown.removesuffix("Chunk").removesuffix("Message") if "lc" in item else None
    speaker = kind or body["role"].raw or body["from"].raw or item["type"].raw
    content = body["content"] or body["parts"] or body["value"] or body["refusal"]
    if speaker in _CALLING:  # ShareGPT gives a call a speaker of its own.
        calls = content.parsed
        return [_said("assistant", None, [_call(call) for call in (calls if calls.is_list else [calls])])]
    return _from_parts(read_speaker(speaker), content, body)


@dataclass
class _Parts:
    shown: list[Json] = field(default_factory=list)
    calls: list[Json] = field(default_factory=list)
    results: list[Message] = field(default_factory=list)

    def add(self, part: Node) -> None:
        kind = part["type"].raw
        call, result = part["functionCall"] or part["function_call"], part["functionResponse"]
        if kind in _CALLING or call:
            self.calls.append(_call(call or part))
        elif kind in _RESULTS or result:
            self.results.append(_result(result or part))
        elif kind == "image_url" and part["image_url"]["url"]:
            self.shown.append(part.mapping)
        elif kind not in _THOUGHTS and not part["thought"].raw:
            self.shown.append({"type": "text", "text": _part_text(part)})

    @property
    def content(self) -> str | list[Json]:
        has_image = any(part["type"] != "text" for part in self.shown)
        return self.shown if has_image else "\n".join(part["text"] for part in self.shown)


def _part_text(part: Node) -> str:
    texts = (part.text, part["text"].text, part["content"].text, part["refusal"].text)
    if part["type"].raw in ("blob", "uri", "file", "image", "input_image", "input_file", "input_audio", "document"):
        return f"[{part['modality'].text or part['type'].shown}]"
    return next((text for text in texts if text is not None), part.shown)


def _from_parts(role: str, content: Node, body: Node) -> list[Message]:
    parts = _Parts()
    for part in content if content.is_list else [content] if content else []:
        parts.add(part)
    if role == "tool" and not parts.results:
        return [_result(body, as_text(parts.content))]
    listed = body["tool_calls"] or body["additional_kwargs"]["tool_calls"]
    calls = [_call(call) for call in listed or ([body["function_call"]] if body["function_call"] else ())]
    if not (parts.shown or calls or parts.calls) and (parts.results or _is_step(body)):
        return parts.results
    calls = calls or parts.calls
    return [*parts.results, _said(role, parts.content or (None if calls else ""), calls)]


def _said(role: str, content: object, calls: list[Json]) -> Message:
    return {"role": role, "content": content, **({"tool_calls": calls} if calls else {})}


def _call(call: Node) -> Json:
    function = call["function"] or call
    name = function["name"] or function["toolName"]
    if not name:
        raise ValueError("one of its tool calls has no name. Fill it in or remove it")
    arguments = function["arguments"] or function["args"] or function["input"]
    own_id = (call["call_id"] or call["toolCallId"] or call["id"]).label
    return {"id": own_id, "type": "function", "function": {"name": name.shown, "arguments": arguments.shown or "{}"}}


def _result(part: Node, text: str | None = None) -> Message:
    if text is None:
        value = next((part[key] for key in ("content", "output", "response", "result") if key in part), Node())
        text = plain_text(value)
    answers = (part["tool_call_id"] or part["tool_use_id"] or part["call_id"] or part["toolCallId"] or part["id"]).label
    failed = part["is_error"].raw is True or part["status"].raw == "error"
    return {"role": "tool", "content": text, "tool_call_id": answers, **({"is_error": True} if failed else {})}


def _with_call_ids(messages: list[Message]) -> list[Message]:
    """Providers refuse a result that names no call, and older formats name none."""
    waiting: list[str] = []
    for position, message in enumerate(messages):
        if calls := message.get("tool_calls"):
            for number, call in enumerate(calls):
                call["id"] = call["id"] or f"call_{position}_{number}"
            waiting = [call["id"] for call in calls]
        elif message["role"] == "tool" and waiting:
            answered = message["tool_call_id"]
            message["tool_call_id"] = waiting.pop(waiting.index(answered) if answered in waiting else 0)
    return messages


def plain_text(content: Node) -> str:
    """Text as it is, text parts joined, and JSON for the rest."""
    if content.is_list and content and all(part["type"].raw in ("text", "output_text") for part in content):
        return "\n".join(map(_part_text, content))
    return content.shown


def read_request(request: Node) -> list[Message]:
    """The messages in a request of any API, or none if it is no such request."""
    if request.is_list or is_message(request):
        items = request if request.is_list else Node([request.raw])
        return read_messages(items) if is_conversation(items) else []
    listed = next((request[key] for key in ("messages", "input", "contents") if is_conversation(request[key])), None)
    told = request["instructions"] or request["system"] or request["systemInstruction"]["parts"]
    if listed is not None:
        messages = read_messages(listed)
    elif "model" in request and (text := request["input"].text or request["prompt"].text):
        messages = [{"role": "user", "content": text}]
    else:
        return []
    return [*(_from_parts("system", told, Node()) if told else ()), *messages]


def read_response(response: Node) -> list[Message]:
    """What the assistant said and did in a response of any API, or nothing if it is no such response."""
    first = next(flattened(response["choices"] or response["generations"] or response["candidates"] or response), None)
    if first is not None and (message := first["message"] or first["content"]) and is_message(message):
        return read_messages(Node([message.raw]))
    if first is not None and not response.is_list and first["text"].text is not None:
        return [_said("assistant", first["text"].text, [])]
    for items in (response, response["output"], response["messages"], Node([response.raw, response["message"].raw])):
        if is_conversation(items):
            return last_turn(read_messages(Node([item.raw for item in items if item.is_list or is_message(item)])))[1]
    return []


def last_turn(messages: list[Message]) -> tuple[list[Message], list[Message]]:
    """The conversation up to the user's last message, and what followed it."""
    asked = (at + 1 for at, message in enumerate(messages) if message["role"] in ("user", *INSTRUCTING))
    end = max(asked, default=0)
    return messages[:end], messages[end:]


def closing_text(messages: list[Message]) -> str | None:
    """What the assistant said after the last tool result. None unless it had the last word."""
    start = max((at + 1 for at, message in enumerate(messages) if message["role"] != "assistant"), default=0)
    texts = [as_text(message.get("content")) for message in messages[start:]]
    return "\n\n".join(filter(None, texts)) if texts else None


def calls_in(messages: list[Message]) -> list[Json]:
    """Each call with its result, as the column of logged tool calls holds them. Takes what `read_messages` gives."""
    calls: list[Json] = []
    waiting: dict[str, Json] = {}
    for message in messages:
        for call in message.get("tool_calls") or ():
            calls.append(
                {"name": call["function"]["name"], "arguments": Node(call["function"]["arguments"]).parsed.raw}
            )
            waiting[call["id"]] = calls[-1]
        if message["role"] == "tool" and (call := waiting.pop(message["tool_call_id"], None)):
            call |= {"result": message["content"], **({"failed": True} if message.get("is_error") else {})}
    return calls


def transcript_of(calls: list[Json]) -> list[Message]:
    """The reverse of `calls_in`."""
    messages: list[Message] = []
    for number, call in enumerate(map(Node, calls)):
        messages.append(_said("assistant", None, [_call(call) | {"id": f"call_{number}"}]))
        if "result" in call or call["failed"].raw:
            answer = {"tool_call_id": f"call_{number}", "is_error": call["failed"].raw}
            messages.append(_result(Node(answer), call["result"].shown))
    return messages

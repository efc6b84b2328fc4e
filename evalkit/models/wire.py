"""From evalkit's requests to litellm's arguments, and from its responses to replies."""

import base64
import json
from typing import Any

from evalkit.models.base import Completion
from evalkit.models.keys import redact_all
from evalkit.models.library import Exchange
from evalkit.types import Attachment, Json, Message, Reply, Request

_CONTENT = ("messages", "tools", "system", "contents", "system_instruction", "input", "instructions", "prompt")
_TRANSPORT = ("extra_headers", "headers", "timeout", "max_retries")


def is_text(file: Attachment) -> bool:
    return not file.media_type.startswith("image/") and file.media_type != "application/pdf"


def outgoing(request: Request) -> Json:
    """Messages and tools, as copies, because litellm edits what it is given."""
    files = {file.digest: file for file in request.files}
    content: Json = json.loads(json.dumps({"messages": request.messages, "tools": request.tools}))
    for position, message in enumerate(content["messages"]):
        if isinstance(message.get("content"), list):
            message["content"] = _expanded(message["content"], files)
        if message.get("tool_calls"):
            calls = enumerate(message["tool_calls"])
            message["tool_calls"] = [_wire_call(call, f"call_{position}_{index}") for index, call in calls]
    return content if request.tools else {"messages": content["messages"]}


def incoming(response: Any, exchange: Exchange, *, latency: float, max_tokens: int | None) -> Completion:
    """A reply with all that was reported about it. Keys that the server echoed are hidden."""
    choice = response.choices[0] if response.choices else None
    message = getattr(choice, "message", None)
    usage = _usage(getattr(response, "usage", None))
    refusal = getattr(message, "refusal", None) or _provider_field(message, "refusal")
    calls = getattr(message, "tool_calls", None) or []
    native = _native_finish_reason(choice, exchange.response)
    finish = "content_filter" if refusal else getattr(choice, "finish_reason", None)
    extra: Json = {}
    if finish == "stop" and max_tokens and usage.get("output_tokens", 0) >= max_tokens:
        finish, extra["probably_cut_off"] = "length", True
    reply = {
        "text": getattr(message, "content", None) or refusal or "",
        "reasoning": getattr(message, "reasoning_content", None) or None,
        "tool_calls": [{"name": c.function.name, "arguments": _parsed(c.function.arguments)} for c in calls] or None,
        "finish_reason": finish,
        "input_tokens": usage.pop("input_tokens", None),
        "output_tokens": usage.pop("output_tokens", None),
    }
    extra |= usage | {
        "fingerprint": getattr(response, "system_fingerprint", None),
        "native_finish_reason": native if native != finish else None,
        "message": _next_turn(message) if calls else None,
    }
    reported = {name: value for name, value in extra.items() if value}
    reply, served, sent, extra = redact_all([reply, response.model or None, _sent(exchange.body), reported])
    return Completion(Reply.from_json(reply), latency, served, sent, extra=extra)


def _expanded(parts: list[Json], files: dict[str, Attachment]) -> list[Json] | str:
    expanded = [_file_part(files[part["digest"]]) if part.get("type") == "attachment" else part for part in parts]
    # Servers for text-only models may refuse a list of parts.
    if all(part.keys() == {"type", "text"} for part in expanded):
        return "".join(part["text"] for part in expanded)
    return expanded


def _file_part(file: Attachment) -> Json:
    content = file.content or b""
    if is_text(file):
        return {"type": "text", "text": _decoded(content)}
    url = f"data:{file.media_type};base64,{base64.b64encode(content).decode('ascii')}"
    if file.media_type == "application/pdf":
        return {"type": "file", "file": {"filename": file.name, "file_data": url}}
    return {"type": "image_url", "image_url": {"url": url}}


def _decoded(content: bytes) -> str:
    try:
        return content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def _wire_call(call: Json, spare_id: str) -> Json:
    """Take a call in either evalkit's shape or OpenAI's."""
    function = call.get("function", call)
    arguments = function.get("arguments", {})
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    wired = {"id": call.get("id") or spare_id, "type": "function"}
    return (call if "function" in call else {}) | wired | {"function": {"name": function["name"], "arguments": text}}


def _parsed(arguments: str | None) -> Json | str:
    try:
        value = json.loads(arguments or "{}", parse_constant=int)  # `int` refuses NaN, which is not JSON.
    except (ValueError, RecursionError):
        value = None
    return value if isinstance(value, dict) else arguments or ""


def _next_turn(message: Any) -> Message:
    """The turn as it must be sent back in a tool loop: providers check its ids and signed thinking."""
    turn = message.model_dump(exclude_none=True)
    kept = {name: turn[name] for name in ("tool_calls", "thinking_blocks", "reasoning_items") if turn.get(name)}
    for call in kept["tool_calls"]:
        call.pop("index", None)
    return {"role": "assistant", "content": turn.get("content"), **kept}


def _usage(usage: Any) -> dict[str, int]:
    """litellm fills missing usage with zeros, which must not read as a free call."""
    if usage is None or not (usage.prompt_tokens or usage.completion_tokens):
        return {}
    counts = {
        "input_tokens": usage.prompt_tokens or None,
        "output_tokens": usage.completion_tokens,
        "reasoning_tokens": getattr(usage.completion_tokens_details, "reasoning_tokens", None),
        "cached_tokens": getattr(usage.prompt_tokens_details, "cached_tokens", None),
        "cache_write_tokens": getattr(usage, "cache_creation_input_tokens", None),
    }
    return {name: number for name, number in counts.items() if number is not None}


def _provider_field(part: Any, name: str) -> Any:
    return (getattr(part, "provider_specific_fields", None) or {}).get(name)


def _native_finish_reason(choice: Any, raw: Any) -> Any:
    if isinstance(raw, str) and '"stop_reason"' in raw:  # Anthropic's own word is only in the raw reply.
        parsed = _parsed(raw)
        if isinstance(parsed, dict) and parsed.get("stop_reason"):
            return parsed["stop_reason"]
    return _provider_field(choice, "native_finish_reason") or getattr(choice, "finish_reason", None)


def _sent(body: Any) -> Json | None:
    if isinstance(body, str):
        body = _parsed(body)
    if not isinstance(body, dict):
        return None
    flat = {name: value for name, value in body.items() if name != "extra_body"} | (body.get("extra_body") or {})
    kept = {name: value for name, value in flat.items() if name not in _CONTENT + _TRANSPORT and value is not None}
    sent: Json = json.loads(json.dumps(kept, default=str))
    return sent

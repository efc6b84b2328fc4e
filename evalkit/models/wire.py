"""From evalkit's requests to litellm's arguments, and from its responses to replies."""

import base64
import json
from typing import Any

from evalkit.models.base import Completion
from evalkit.models.raw_reply import RawReply
from evalkit.models.sent_settings import output_limit
from evalkit.schema import CallExtras
from evalkit.types import Attachment, Json, Message, Reply, Request

THINKING_BEYOND_LIMIT = ("xai",)
"""Providers whose output limit leaves out reasoning."""

_CONTENT = ("messages", "tools", "system", "contents", "system_instruction", "input", "instructions", "prompt")
_TRANSPORT = ("extra_headers", "headers", "timeout", "max_retries")


def is_text(file: Attachment) -> bool:
    return not file.media_type.startswith("image/") and file.media_type != "application/pdf"


def outgoing(request: Request, provider: str | None) -> Json:
    """Messages and tools, as copies, because litellm edits what it is given."""
    files = {file.digest: file for file in request.files}
    content: Json = json.loads(json.dumps({"messages": request.messages, "tools": request.tools}))
    for position, message in enumerate(content["messages"]):
        if isinstance(message.get("content"), list):
            message["content"] = _expanded(message["content"], files)
        if message.get("tool_calls"):
            calls = enumerate(message["tool_calls"])
            message["tool_calls"] = [_wire_call(call, f"call_{position}_{index}") for index, call in calls]
            if provider == "deepseek":  # It wants the field even on a turn that it did not write.
                message.setdefault("reasoning_content", " ")
    return content if request.tools else {"messages": content["messages"]}


def incoming(response: Any, raw: RawReply, body: object, *, latency: float, provider: str | None) -> Completion:
    """A reply with all that was reported about it. `body` is what litellm sent."""
    choice = response.choices[0]
    message = choice.message
    sent = _sent(body)
    calls = message.tool_calls or []
    input_tokens, output_tokens, extra = _usage(getattr(response, "usage", None))
    finish = "content_filter" if raw.refusal else choice.finish_reason
    if finish == "stop" and _used_whole_limit(output_limit(sent or {}), output_tokens, extra, provider):
        finish, extra["probably_cut_off"] = "length", True
    if (native := raw.finish_reason or choice.finish_reason) != finish:
        extra["native_finish_reason"] = native
    if fingerprint := getattr(response, "system_fingerprint", None):
        extra["fingerprint"] = fingerprint
    if calls:
        extra["message"] = _next_turn(message) | raw.to_send_back
    reply = Reply(
        message.content or raw.refusal or "",
        reasoning=getattr(message, "reasoning_content", None) or None,
        tool_calls=[{"name": c.function.name, "arguments": _parsed(c.function.arguments)} for c in calls] or None,
        finish_reason=finish,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
    )
    return Completion(reply, latency, response.model or None, sent, extra=extra)


def _used_whole_limit(limit: int | None, output_tokens: int | None, extra: CallExtras, provider: str | None) -> bool:
    """Some servers say `stop` whatever ended the reply. One that wrote past the limit does not count its thinking."""
    if not limit or output_tokens is None:
        return False
    if provider in THINKING_BEYOND_LIMIT or output_tokens > limit:
        output_tokens -= extra.get("reasoning_tokens", 0)
    return output_tokens >= limit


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


def _usage(usage: Any) -> tuple[int | None, int | None, CallExtras]:
    """Tokens in and out, and their parts. litellm fills missing usage with zeros, which must not read as free."""
    parts: CallExtras = {}
    if usage is None or not (usage.prompt_tokens or usage.completion_tokens):
        return None, None, parts
    if reasoning := getattr(usage.completion_tokens_details, "reasoning_tokens", None):
        parts["reasoning_tokens"] = reasoning
    if cached := getattr(usage.prompt_tokens_details, "cached_tokens", None):
        parts["cached_tokens"] = cached
    if written := getattr(usage, "cache_creation_input_tokens", None):
        parts["cache_write_tokens"] = written
    return usage.prompt_tokens or None, usage.completion_tokens, parts


def _sent(body: object) -> Json | None:
    if isinstance(body, str):
        body = _parsed(body)
    if not isinstance(body, dict):
        return None
    flat = {name: value for name, value in body.items() if name != "extra_body"} | (body.get("extra_body") or {})
    kept = {name: value for name, value in flat.items() if name not in _CONTENT + _TRANSPORT and value is not None}
    sent: Json = json.loads(json.dumps(kept, default=str))
    return sent

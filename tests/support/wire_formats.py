"""A scripted answer, as each provider's API writes it."""

import json
import time

ANTHROPIC_STOPS = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal"}
GEMINI_STOPS = {"stop": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}


def text_of(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def reply_to(call, answer):
    asked = sum(len(text_of(message.get("content")).split()) for message in call.messages)
    said = len(f"{answer.reasoning or ''} {answer.text or ''}".split())
    tokens_in = max(asked, 1) if answer.input_tokens is None else answer.input_tokens
    tokens_out = max(said, 1) if answer.output_tokens is None else answer.output_tokens
    finish = answer.finish_reason or ("tool_calls" if answer.tool_calls else "stop")
    reply = _FORMATS.get(call.wire, _openai_reply)(call, answer, finish, tokens_in, tokens_out)
    reply["model"] = answer.model or f"{call.body.get('model')}-2026-01-15"
    if not answer.usage:
        reply.pop("usage", None)
    return reply


def _openai_reply(call, answer, finish, tokens_in, tokens_out):
    message = {"role": "assistant", "content": answer.text, "refusal": answer.refusal}
    if answer.reasoning:
        message["reasoning_content"] = answer.reasoning
    message |= answer.message or {}
    for index, tool in enumerate(answer.tool_calls or ()):
        arguments = tool["arguments"] if isinstance(tool["arguments"], str) else json.dumps(tool["arguments"])
        function = {"name": tool["name"], "arguments": arguments}
        entry = {"id": f"call_{call.number}_{index}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(entry)
    return {
        "id": f"chatcmpl-{call.number}",
        "object": "chat.completion",
        "created": int(time.time()),
        "system_fingerprint": "fp_loopback",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
            "prompt_tokens_details": {"cached_tokens": answer.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": answer.reasoning_tokens},
        },
    }


def _anthropic_reply(call, answer, finish, tokens_in, tokens_out):
    content = [{"type": "thinking", "thinking": answer.reasoning, "signature": "signed"}] if answer.reasoning else []
    if answer.text:
        content.append({"type": "text", "text": answer.text})
    for index, tool in enumerate(answer.tool_calls or ()):
        tool_id = f"toolu_{call.number}_{index}"
        content.append({"type": "tool_use", "id": tool_id, "name": tool["name"], "input": tool["arguments"]})
    return {
        "id": f"msg_{call.number}",
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": "refusal" if answer.refusal else ANTHROPIC_STOPS.get(finish, finish),
        "stop_sequence": None,
        "usage": {
            "input_tokens": tokens_in - answer.cached_tokens,
            "cache_read_input_tokens": answer.cached_tokens,
            "output_tokens": tokens_out,
        },
    }


def _ollama_reply(call, answer, finish, tokens_in, tokens_out):
    message = {"role": "assistant", "content": answer.text or ""}
    if answer.tool_calls:
        message["tool_calls"] = [{"function": tool} for tool in answer.tool_calls]
    return {
        "message": message,
        "done": True,
        "done_reason": "stop" if finish == "tool_calls" else finish,
        "prompt_eval_count": tokens_in,
        "eval_count": tokens_out,
    }


def _responses_reply(call, answer, finish, tokens_in, tokens_out):
    text = {"type": "output_text", "text": answer.text or "", "annotations": []}
    content = [{"type": "refusal", "refusal": answer.refusal} if answer.refusal else text]
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(finish)
    return {
        "id": f"resp_{call.number}",
        "object": "response",
        "created_at": int(time.time()),
        "status": "incomplete" if reason else "completed" if finish == "stop" else finish,
        "incomplete_details": reason and {"reason": reason},
        "output": [{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}],
        "usage": {"input_tokens": tokens_in, "output_tokens": tokens_out, "total_tokens": tokens_in + tokens_out},
    }


def _gemini_reply(call, answer, finish, tokens_in, tokens_out):
    content = {"role": "model", "parts": [{"text": answer.text or ""}]}
    counts = {"promptTokenCount": tokens_in, "candidatesTokenCount": tokens_out}
    return {
        "candidates": [{"content": content, "finishReason": GEMINI_STOPS.get(finish, finish)}],
        "usageMetadata": counts | {"totalTokenCount": tokens_in + tokens_out},
    }


def _bedrock_reply(call, answer, finish, tokens_in, tokens_out):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": answer.text or ""}]}},
        "stopReason": ANTHROPIC_STOPS.get(finish, finish),
        "usage": {"inputTokens": tokens_in, "outputTokens": tokens_out, "totalTokens": tokens_in + tokens_out},
    }


_FORMATS = {
    "anthropic": _anthropic_reply,
    "ollama": _ollama_reply,
    "responses": _responses_reply,
    "gemini": _gemini_reply,
    "bedrock": _bedrock_reply,
}

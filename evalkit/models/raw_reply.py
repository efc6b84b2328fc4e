"""What a provider's own reply says and litellm's tidied one leaves out."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from evalkit.models.keys import HIDDEN
from evalkit.schema import ReplyLine
from evalkit.types import Json
from evalkit.wording import clip

NO_CHOICES = "the provider's answer held no reply."

# litellm reads every one of these as an ordinary `stop`.
_BROKEN_OFF = frozenset(
    (
        *("abort", "aborted", "cancelled", "engine_error", "error", "failed", "in_progress", "internal_error"),
        *("insufficient_system_resource", "malformed_response", "network_error", "queued", "server_error", "timeout"),
    )
)
# Where OpenAI, Gemini, Anthropic, Bedrock, Ollama and the Responses API say why a reply ended.
_FINISH_FIELDS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "status")
# By the name that a server writes, the name under which litellm hands it back. Others refuse these fields.
_REASONING_FIELDS = {
    "reasoning_content": "reasoning_content",
    "reasoning_details": "reasoning_details",
    "thinking": "reasoning_content",
}
_SMALLEST_OLLAMA_CONTEXT = 256


@dataclass(frozen=True)
class RawReply:
    finish_reason: str | None = None
    refusal: str | None = None
    fault: str | None = None
    """Why this is no reply at all, although it came as a success."""
    to_send_back: Json = field(default_factory=dict)
    """Reasoning that the server expects with this turn in a tool loop."""

    @classmethod
    def of(cls, response: object) -> Self:
        with suppress(ValueError, RecursionError):
            response = json.loads(response) if isinstance(response, str) else response
        body = _mapping(response)
        choice = next(iter(_mappings(body.get("choices") or body.get("candidates"))), body)
        message = _mapping(choice.get("message"))
        finish = next((choice[name] for name in _FINISH_FIELDS if isinstance(choice.get(name), str)), None)
        parts = [part for item in _mappings(body.get("output")) for part in _mappings(item.get("content"))]
        refusals = [part["refusal"] for part in (message, *parts) if isinstance(part.get("refusal"), str)]
        fault = _broken_off("aborted" if body.get("done") is False else finish)
        if error := choice.get("error") or body.get("error"):
            fault = clip(str(_mapping(error).get("message") or error), 400)
        reasoning = {ours: message[theirs] for theirs, ours in _REASONING_FIELDS.items() if message.get(theirs)}
        return cls(None if finish == "completed" else finish, "".join(refusals) or None, fault, reasoning)


def fault_in(line: ReplyLine) -> str | None:
    """Why a stored reply is not what the model said. Earlier versions of evalkit stored some such as replies."""
    extra, sent = line.get("extra", {}), line.get("sent")
    if sent is None:  # An app's or a recorded reply is whatever its owner says.
        return None
    if HIDDEN in line.get("text", "") and not extra.get("key_hidden"):
        return "part of the reply had been taken for a key, and hidden."
    if not (line.get("text") or line.get("finish_reason") or line.get("tool_calls")):
        return NO_CHOICES
    read = line.get("input_tokens", 0)
    if "options" in sent and "truncate" not in sent and read and read % _SMALLEST_OLLAMA_CONTEXT == 0:
        return "the prompt filled Ollama's context window, so it had probably been cut."
    return _broken_off(extra.get("native_finish_reason"))


def _broken_off(finish_reason: str | None) -> str | None:
    if str(finish_reason).casefold() in _BROKEN_OFF:
        return f"the provider broke off its reply ({finish_reason})."
    return None


def _mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []

"""Asked against sent: litellm drops or rewrites some settings without a word, so each is looked for in the request."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from evalkit.models.parameters import BUDGET, SAMPLING, SERVER
from evalkit.types import Json

WIRE_NAMES = {
    "top_p": ("p",),
    "top_k": ("k",),
    "seed": ("random_seed",),
    "stop": ("stop_sequences",),
    "max_tokens": ("max_completion_tokens", "max_output_tokens", "max_new_tokens", "max_gen_len", "num_predict"),
    "context": ("num_ctx",),
    "user": ("user_id", "safety_identifier"),
    "reasoning": (
        "reasoning_effort",
        "effort",
        "thinking_level",
        "budget_tokens",
        "thinking_budget",
        "thinking",
        "think",
    ),
    "response_format": ("format", "output_format", "text_format", "response_mime_type", "response_json_schema"),
    "tool_choice": ("function_calling_config",),
    "parallel_tool_calls": ("disable_parallel_tool_use",),
}
"""What providers call a setting besides its own name. Case and underscores make no difference."""

_FOR_TOOLS = ("tool_choice", "parallel_tool_calls")
_USUAL: Json = {"tool_choice": "auto", "parallel_tool_calls": True, "response_format": {"type": "text"}}
# A schema's or a tool's own fields may have any name.
_USERS_OWN = ("properties", "tools")
_FORMAT_TOOL = "json_tool_call"


@dataclass(frozen=True)
class Alteration:
    """A setting that did not go out as given. `sent_as` is None if it did not go out at all."""

    setting: str
    asked: object
    sent_as: str | None


def alterations(asked: Mapping[str, object], sent: Json, *, with_tools: bool) -> list[Alteration]:
    """`asked` holds a model's settings, and `sent` one request's parameters in the provider's own format."""
    fields = list(_fields(sent))
    found = []
    for setting, value in asked.items():
        if setting == "extra_body" and isinstance(value, dict):
            lost = [(name, item) for name, item in _leaves(value) if (name, item) not in _leaves(sent)]
            found += [Alteration(name, item, None) for name, item in lost if item is not None]
        elif _is_decoding(setting) and value != _USUAL.get(setting) and (with_tools or setting not in _FOR_TOOLS):
            carriers = _carriers(setting, fields)
            if not _arrived(setting, value, carriers):
                found.append(Alteration(setting, value, _sent_as(setting, carriers, sent)))
    return found


def output_limit(sent: Json) -> int | None:
    limits = (value for _, value in _carriers("max_tokens", list(_fields(sent))))
    return next((limit for limit in limits if isinstance(limit, int) and limit > 0), None)


def _is_decoding(setting: str) -> bool:
    return setting in SAMPLING or setting in BUDGET or setting in SERVER


def _arrived(setting: str, value: object, carriers: list[tuple[str, object]]) -> bool:
    written = json.dumps(carriers).casefold()
    match setting, value:
        case "response_format", {"type": "json_schema"}:
            return any(word in written for word in ('schema"', '"properties"')) or any(
                name == "format" and isinstance(item, dict) and item.get("type") != "json_object"
                for name, item in carriers
            )
        case ("response_format", _) | ("parallel_tool_calls", _) | ("tool_choice", dict()):
            return bool(carriers)
        case "tool_choice", "required":
            return '"required"' in written or '"any"' in written
        case "reasoning", "none":
            return any(item in ("none", "disabled", 0) for _, item in carriers)
        case _, str(text):
            return json.dumps(text).casefold() in written
    return any(item == value for _, item in carriers)


def _sent_as(setting: str, carriers: list[tuple[str, object]], sent: Json) -> str | None:
    if setting == "response_format" and _FORMAT_TOOL in json.dumps(sent):
        return "a tool that the model had to call"
    return ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in carriers) or None


def _carriers(setting: str, fields: list[tuple[str, object]]) -> list[tuple[str, object]]:
    """The fields that may hold a setting."""
    names = {_folded(name) for name in (setting, *WIRE_NAMES.get(setting, ()))}
    found = [(name, value) for name, value in fields if _folded(name) in names]
    if setting != "reasoning":
        return found
    switches = [(name, value.get("type")) for name, value in fields if name == "thinking" and isinstance(value, dict)]
    return [(name, value) for name, value in found if not isinstance(value, dict)] or switches


def _fields(body: Json) -> Iterator[tuple[str, object]]:
    for name, value in body.items():
        yield name, value
        if isinstance(value, dict) and name not in _USERS_OWN:
            yield from _fields(value)


def _leaves(body: Json) -> list[tuple[str, object]]:
    return [(name, value) for name, value in _fields(body) if not isinstance(value, dict)]


def _folded(name: str) -> str:
    return name.replace("_", "").casefold()

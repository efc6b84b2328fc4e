"""From messages to the text that a small model reads, and from its text to tool calls."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from evalkit.models.local.files import chat_template, read_json
from evalkit.types import Json, Message

TOOL_INSTRUCTIONS = """You can call these tools:
<tools>
{tools}
</tools>

To call a tool, reply with only:
<tool_call>{{"name": "the tool's name", "arguments": {{"its parameter": "the value"}}}}</tool_call>
The result comes back in <tool_response>. When you need no tool, answer in plain words."""
CALL_OPENING = '<tool_call>{"name": "'
RESULT_OPENING = "<tool_response>"

_CALL_BLOCK = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_BARE_JSON = re.compile(r"\s*(?:```(?:json)?\s*)?([\[{].*[\]}])\s*(?:```\s*)?", re.DOTALL)
_NAME = re.compile(r'"name"\s*:\s*"([^"]+)"')


class Chat:
    """A model's own chat template. Tools are described in one fixed way, since most small templates have none."""

    def __init__(self, folder: Path) -> None:
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        settings = read_json(folder / "tokenizer_config.json")
        tokens = {name: settings.get(name) or "" for name in ("bos_token", "eos_token")}
        values = {name: token["content"] if isinstance(token, dict) else token for name, token in tokens.items()}
        self.end_of_turn: str = values["eos_token"]
        self._template = environment.from_string(chat_template(folder) or "", {**values, "raise_exception": _refuse})

    def prompt(self, messages: list[Message], tools: list[Json]) -> str:
        turns = [_plain(message) for message in messages]
        if tools:
            definitions = "\n".join(json.dumps(tool.get("function", tool), ensure_ascii=False) for tool in tools)
            own = [turns.pop(0)["content"]] if turns and turns[0]["role"] == "system" else []
            system = "\n\n".join([*own, TOOL_INSTRUCTIONS.format(tools=definitions)])
            turns.insert(0, {"role": "system", "content": system})
        return self._template.render(messages=turns, add_generation_prompt=True)


def read_tool_calls(text: str, tools: list[Json]) -> tuple[str, list[Json]]:
    """The words and the calls in a reply. A call is in `<tool_call>` tags, or is the whole reply and names a tool."""
    calls = [call for block in _CALL_BLOCK.findall(text) for call in _calls_in(block)]
    if calls:
        return _CALL_BLOCK.sub("", text).strip(), calls
    whole = _BARE_JSON.fullmatch(text)
    calls = list(_calls_in(whole[1])) if whole else []
    offered = [tool.get("function", tool)["name"] for tool in tools]
    return ("", calls) if calls and all(call["name"] in offered for call in calls) else (text, [])


def _calls_in(block: str) -> Iterator[Json]:
    try:
        parsed = json.loads(block)
    except (ValueError, RecursionError):
        # A broken call is still the model's call, and its caller should hear that it was broken.
        if name := _NAME.search(block):
            yield {"name": name[1], "arguments": block.strip()}
        return
    for call in parsed if isinstance(parsed, list) else [parsed]:
        if isinstance(call, dict) and isinstance(call.get("name"), str):
            arguments = call.get("arguments", call.get("parameters", {}))
            yield {
                "name": call["name"],
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            }


def _plain(message: Message) -> Message:
    content = message.get("content") or ""
    if isinstance(content, list):
        if any(part.get("type") != "text" for part in content):
            _refuse("The built-in model reads only text.")
        content = "".join(part["text"] for part in content)
    if message["role"] == "tool":
        return {"role": "user", "content": f"{RESULT_OPENING}{content}</tool_response>"}
    calls = [_written(call["function"]) for call in message.get("tool_calls") or ()]
    return {"role": message["role"], "content": "\n".join(filter(None, [content, *calls]))}


def _written(function: Any) -> str:
    return f'<tool_call>{{"name": {json.dumps(function["name"])}, "arguments": {function["arguments"]}}}</tool_call>'


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)

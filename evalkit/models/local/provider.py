"""The embedded model as a litellm provider, so that its calls take the same path as any other's."""

import asyncio
import threading
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from jinja2 import TemplateError

from evalkit.hashing import digest, short
from evalkit.models.client import Client
from evalkit.models.library import load_litellm
from evalkit.models.local.chat import CALL_OPENING, RESULT_OPENING, read_tool_calls
from evalkit.models.local.engine import Engine, TooLongError, engine_for
from evalkit.models.local.naming import DEFAULTS
from evalkit.models.local.weights import QUANTISATION, weights_of
from evalkit.models.parameters import BUDGET, SAMPLING, Settings, only
from evalkit.models.spec import ModelSpec
from evalkit.types import Case, Json

PROVIDER = "evalkit_local"

_worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="evalkit-local")
_queues: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()
_current: ContextVar[tuple[Engine, Settings, str]] = ContextVar("current_local_model")


class LocalClient(Client):
    def __init__(self, spec: ModelSpec, source: str | Path, cases: Sequence[Case]) -> None:
        weights = weights_of(source)
        super().__init__(spec, spec.endpoint(), {"model": f"{PROVIDER}/model", **spec.decoding}, None, cases)
        _register()
        self._engine = engine_for(weights.folder)
        self._decoding = DEFAULTS | spec.settings
        self._served = f"{weights.name}@{short(weights.revision)} ({QUANTISATION})"

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """The processor serves one call at a time, and waiting for it is neither latency nor part of the deadline."""
        loop = asyncio.get_running_loop()
        async with _queues.setdefault(loop, asyncio.Lock()):
            # This also waits for an abandoned reply to wind down.
            await loop.run_in_executor(_worker, self._engine.prepare, self._decoding)
            _current.set((self._engine, self._decoding, self._served))
            yield


@cache
def _register() -> None:
    litellm = load_litellm()

    class Handler(litellm.CustomLLM):  # type: ignore[misc, name-defined]
        async def acompletion(self, *_: Any, messages: list[Json], optional_params: Json, **others: Any) -> Any:
            tools = optional_params.get("tools") or []
            try:
                return litellm.ModelResponse(**await _complete(messages, tools, others["logging_obj"]))
            except TooLongError as error:
                raise litellm.ContextWindowExceededError(str(error), others["model"], PROVIDER) from None
            except TemplateError as error:
                raise litellm.BadRequestError(str(error), others["model"], PROVIDER) from None

    litellm.custom_provider_map.append({"provider": PROVIDER, "custom_handler": Handler()})
    litellm.utils.custom_llm_setup()


async def _complete(messages: list[Json], tools: list[Json], log: Any) -> Json:
    engine, decoding, served = _current.get()
    sent = only(decoding, *SAMPLING, *BUDGET) | ({"tools_described_in": "system prompt"} if tools else {})
    log.pre_call(additional_args={"complete_input_dict": sent})
    # Forcing a call after a tool's result too would leave the model no way to answer.
    must_call = tools and decoding.get("tool_choice") == "required" and messages[-1]["role"] != "tool"
    opening = CALL_OPENING if must_call else ""
    prompt = engine.chat.prompt(messages, tools) + opening
    if tools:  # A small model goes on to invent the tool's result.
        decoding = decoding | {"stop": [*decoding.get("stop", ()), RESULT_OPENING]}
    abandoned = threading.Event()
    try:
        made = await asyncio.get_running_loop().run_in_executor(_worker, engine.generate, prompt, decoding, abandoned)
    finally:
        abandoned.set()
    text = opening + made.text
    text, calls = read_tool_calls(text, tools) if tools and made.finish_reason == "stop" else (text, [])
    message: Json = {"role": "assistant", "content": text}
    if calls:
        # Ids come from the conversation, so that the same run gives the same transcript.
        ids = [f"call_{short(digest([prompt, index]))}" for index in range(len(calls))]
        message["tool_calls"] = [{"id": i, "type": "function", "function": f} for i, f in zip(ids, calls, strict=True)]
    return {
        "model": served,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else made.finish_reason}],
        "usage": {
            "prompt_tokens": made.input_tokens,
            "completion_tokens": made.output_tokens,
            "total_tokens": made.input_tokens + made.output_tokens,
        },
    }

"""A loopback model server that speaks the OpenAI, Azure, Anthropic, Gemini, Bedrock and Ollama wire formats.

    with Provider() as provider:
        provider.script = lambda call: Fault(429, retry_after=0) if call.number == 1 else "billing"
        run = ek.run(workload, provider.model(temperature=0))

For benchmarks, `python -m tests.support.provider --delay 0.5` prints its address and serves until it is ended.
"""

import argparse
import asyncio
import inspect
import json
import socket
import struct
import threading
import time
from collections import deque
from dataclasses import KW_ONLY, dataclass

from aiohttp import web

from tests.support.wire_formats import reply_to, text_of

MODEL_NAMES = {
    "openai": "openai/test-model",
    "azure": "azure/test-deployment",
    "anthropic": "anthropic/claude-test",
    "ollama": "ollama/test-model",
    "responses": "openai/responses/test-model",
    "gemini": "gemini/gemini-test",
    "bedrock": "bedrock/converse/test-model",
}
WIRES_BY_PATH = {
    "/messages": "anthropic",
    "/responses": "responses",
    "/openai/": "azure",
    "/api/chat": "ollama",
    ":generateContent": "gemini",
    "/converse": "bedrock",
    "": "openai",
}


@dataclass
class Answer:
    """A successful reply. Token counts default to word counts; `usage=False` leaves them out."""

    text: str | None = None
    _: KW_ONLY
    reasoning: str | None = None
    tool_calls: list | None = None
    """Dicts with `name` and `arguments`: a dict, or raw text for malformed ones."""
    refusal: str | None = None
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int = 0
    cached_tokens: int = 0
    usage: bool = True
    model: str | None = None
    """The served name. By default it is the name asked for, with a date."""
    message: dict | None = None
    """Further fields for the message, in OpenAI's format."""
    delay: float = 0


@dataclass
class Fault:
    """An HTTP status, or `reset`, `drop` (half a body), `hang`, `trickle`, `malformed`, `no_choices` or `echo_key`."""

    what: int | str = 500
    message: str = "The scripted fault happened."
    _: KW_ONLY
    retry_after: float | str | None = None
    code: str | None = None
    body: str | dict | None = None
    """Sent as it is, in place of the usual JSON error."""
    delay: float = 0


@dataclass
class Call:
    """One request as it arrived. `number` counts from 1, and header names are in lower case."""

    number: int
    wire: str
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def messages(self):
        """The messages as sent, with Anthropic's separate system prompt first."""
        system = [{"role": "system", "content": text_of(self.body["system"])}] if self.body.get("system") else []
        return [*system, *self.body.get("messages", [])]

    @property
    def prompt(self):
        """The last text that the user wrote."""
        texts = [text_of(message["content"]) for message in self.messages if message["role"] == "user"]
        return next((text for text in reversed(texts) if text), "")

    @property
    def tool_results(self):
        """What the tools have answered so far, as text, on either wire."""
        results = []
        for message in self.messages:
            if message["role"] == "tool":
                results.append(text_of(message["content"]))
            elif isinstance(message.get("content"), list):
                results += [text_of(part["content"]) for part in message["content"] if part["type"] == "tool_result"]
        return results

    @property
    def key(self):
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        return self.headers.get("x-api-key") or self.headers.get("api-key") or bearer


class Provider:
    """`script` is a plain or async function of a `Call` that returns text, an `Answer` or a `Fault`.

    It echoes the prompt unless told otherwise. `delay` applies to every reply. Calls beyond
    `requests_per_second` get a 429, are counted in `rate_limited`, and reach neither `script` nor `calls`.
    """

    def __init__(self, script=None, *, delay=0.0, requests_per_second=None, port=0, tls=None):
        self.script = script or (lambda call: call.prompt)
        self.delay = delay
        self.requests_per_second = requests_per_second
        self.calls = []
        self.ollama_models = []
        self.rate_limited = 0
        self.most_at_once = 0
        self._in_flight = 0
        self._admitted = deque()
        self._port = port
        self._tls = tls

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True, name="provider")
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def settings(self, wire="openai", **settings):
        """An entry for a workload file's `models`."""
        address = {"api_base": f"{self.url}/v1" if wire == "openai" else self.url}
        azure = {"api_version": "2024-10-21", "api_key_env": "PROVIDER_TEST_KEY"} if wire == "azure" else {}
        return {"name": MODEL_NAMES[wire], **address, **azure, **settings}

    def model(self, wire="openai", **settings):
        """An `ek.Model` pointed here. Azure always needs a key: set PROVIDER_TEST_KEY."""
        import evalkit as ek

        return ek.Model(**self.settings(wire, **settings))

    async def _start(self):
        app = web.Application(client_max_size=2**27)
        app.router.add_post("/{path:.*}", self._handle)
        app.router.add_get("/api/tags", self._list_models)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=1024, ssl_context=self._tls).start()
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _stop(self):
        await self._runner.cleanup()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def _over_limit(self):
        if self.requests_per_second is None:
            return False
        now = time.monotonic()
        while self._admitted and now - self._admitted[0] >= 1:
            self._admitted.popleft()
        if len(self._admitted) >= self.requests_per_second:
            return True
        self._admitted.append(now)
        return False

    async def _list_models(self, request):
        return web.json_response({"models": [{"name": name} for name in self.ollama_models]})

    async def _handle(self, request):
        body = await request.json()
        if request.path.endswith("/api/show"):  # litellm asks Ollama about a model before calling it.
            return web.json_response({"template": "{{ .Tools }}", "model_info": {}})
        if self._over_limit():
            self.rate_limited += 1
            return _error(Fault(429, "Rate limit reached.", retry_after=1, code="rate_limit_exceeded"))
        wire = next(wire for part, wire in WIRES_BY_PATH.items() if part in request.path)
        headers = {name.lower(): value for name, value in request.headers.items()}
        call = Call(len(self.calls) + 1, wire, request.raw_path, headers, body, time.monotonic())
        self.calls.append(call)
        self._in_flight += 1
        self.most_at_once = max(self.most_at_once, self._in_flight)
        try:
            return await self._respond(request, call)
        finally:
            self._in_flight -= 1

    async def _respond(self, request, call):
        result = self.script(call)
        if inspect.isawaitable(result):
            result = await result
        if not isinstance(result, Answer | Fault):
            result = Answer(result)
        await asyncio.sleep(self.delay + result.delay)
        if isinstance(result, Fault):
            return await _misbehave(request, call, result)
        return web.json_response(reply_to(call, result))


def _error(fault):
    headers = {} if fault.retry_after is None else {"Retry-After": str(fault.retry_after)}
    if isinstance(fault.body, dict):
        return web.json_response(fault.body, status=fault.what, headers=headers)
    if fault.body is not None:
        return web.Response(status=fault.what, text=fault.body, headers=headers)
    error = {"message": fault.message, "type": fault.code or "api_error", "code": fault.code}
    return web.json_response({"type": "error", "error": error}, status=fault.what, headers=headers)


async def _misbehave(request, call, fault):
    match fault.what:
        case int():
            return _error(fault)
        case "echo_key":
            return _error(Fault(401, f"Incorrect API key provided: {call.key}.", code="invalid_api_key"))
        case "malformed":
            return web.Response(text=fault.body or '{"choices": [{"mess', content_type="application/json")
        case "no_choices":
            return web.json_response(reply_to(call, Answer()) | {"choices": [], "content": []})
        case "reset":
            # With no time to linger, closing sends a reset.
            linger = struct.pack("ii", 1, 0)
            request.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            request.transport.abort()
            return web.Response()
        case "drop":
            whole = json.dumps(reply_to(call, Answer("A reply that was paid for."))).encode()
            response = web.StreamResponse(headers={"Content-Type": "application/json"})
            response.content_length = len(whole)
            await response.prepare(request)
            await response.write(whole[: len(whole) // 2])
            request.transport.close()
            return response
        case "hang":
            await asyncio.Event().wait()
        case "trickle":
            response = web.StreamResponse(headers={"Content-Type": "application/json"})
            await response.prepare(request)
            while True:
                await response.write(b" ")
                await asyncio.sleep(0.05)
    raise ValueError(f"No such fault: {fault.what!r}")


def main():
    parser = argparse.ArgumentParser(description="Serve scripted replies on a loopback address.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0.0)
    parser.add_argument("--requests-per-second", type=int)
    parser.add_argument("--reply", help="the text of every reply; by default the prompt is echoed")
    options = vars(parser.parse_args())
    reply = options.pop("reply")
    with Provider(None if reply is None else lambda call: reply, **options) as provider:
        print(provider.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()

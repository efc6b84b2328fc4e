"""Calling a model, an app or recorded replies once, without a run."""

import asyncio
import threading
from functools import cache

import pytest

from evalkit.models.base import CallFailure
from evalkit.types import Case, Request

CASE = Case("1", "Hello")


@cache
def _loop():
    """One for all tests, as in a real process: litellm keeps its connections per loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def wait_for(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, _loop()).result()


def request_of(prompt, tools=()):
    return prompt if isinstance(prompt, Request) else Request([{"role": "user", "content": prompt}], list(tools))


def ask(responder, prompt="Hello", *, tools=(), case=CASE):
    request = request_of(prompt, tools)
    return wait_for(responder.connect([case], [request]).call(request, case))


def ask_together(responder, cases):
    """A `Completion` or a `CallFailure` for each case."""
    requests = [request_of(case.input) for case in cases]
    connection = responder.connect(cases, requests)

    async def together():
        return await asyncio.gather(*map(connection.call, requests, cases), return_exceptions=True)

    return wait_for(together())


def failure_of(responder, prompt="Hello", **options):
    with pytest.raises(CallFailure) as caught:
        ask(responder, prompt, **options)
    return caught.value

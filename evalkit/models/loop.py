"""The one event loop on which models are called. litellm keeps state on a loop, and warns when that changes."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

THREAD_NAME = "evalkit-calls"


def calls_loop() -> asyncio.AbstractEventLoop:
    return _loop(os.getpid())


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Finish a coroutine from plain code, even under a notebook's running loop. An interrupt cancels it."""
    future = asyncio.run_coroutine_threadsafe(work, calls_loop())
    try:
        return future.result()
    finally:
        future.cancel()


@cache
def _loop(process_id: int) -> asyncio.AbstractEventLoop:
    """Keyed by process, since a forked child does not inherit the thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=THREAD_NAME, daemon=True).start()
    return loop

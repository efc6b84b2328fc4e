"""One event loop for the process, on its own thread, so that a run works the same in a notebook and a script."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Coroutine
from functools import cache
from typing import Any

from evalkit.errors import EvalkitError

_TICK_S = 0.1
_GRACE_S = 2.0
_THREAD_NAME = "evalkit-calls"


@cache
def _loop(process_id: int) -> asyncio.AbstractEventLoop:
    """Keyed by process, since a forked child does not inherit the thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_THREAD_NAME, daemon=True).start()
    return loop


def run_until_done(
    work: Callable[[], Coroutine[Any, Any, None]], tick: Callable[[], None], stop: Callable[[], None]
) -> None:
    """Wait for `work`, calling `tick` meanwhile.

    An interrupt calls `stop` on the loop. Calls in flight are paid for, so they get a moment to land
    before they are cancelled; a second interrupt cuts that short.
    """
    if threading.current_thread().name == _THREAD_NAME:
        raise EvalkitError("A run can't be started from an async app or grader. Make that function a plain def.")
    loop = _loop(os.getpid())
    finished = threading.Event()
    tasks: list[asyncio.Task[None]] = []

    def start() -> None:
        tasks.append(loop.create_task(work()))
        tasks[0].add_done_callback(lambda _: finished.set())

    loop.call_soon_threadsafe(start)
    try:
        while not finished.wait(_TICK_S):
            tick()
    except BaseException:
        loop.call_soon_threadsafe(stop)
        try:
            deadline = time.monotonic() + _GRACE_S
            while not finished.wait(_TICK_S) and time.monotonic() < deadline:
                tick()
        finally:
            loop.call_soon_threadsafe(lambda: tasks[0].cancel())
            finished.wait(_GRACE_S)
        raise
    tasks[0].result()

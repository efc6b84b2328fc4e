"""Waiting in the user's thread for work on the calls' loop, so that a run is the same in a notebook and a script."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine

from evalkit.errors import EvalkitError
from evalkit.models.loop import THREAD_NAME, calls_loop

_TICK_S = 0.1
_GRACE_S = 2.0


def run_until_done(
    work: Callable[[], Coroutine[object, None, None]], tick: Callable[[], None], stop: Callable[[], None]
) -> None:
    """Wait for `work`, calling `tick` meanwhile.

    An interrupt calls `stop` on the loop. Calls in flight are paid for, so they get a moment to land
    before they are cancelled; a second interrupt cuts that short.
    """
    if threading.current_thread().name == THREAD_NAME:
        raise EvalkitError("A run can't be started from an async app or grader. Make that function a plain def.")
    loop = calls_loop()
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

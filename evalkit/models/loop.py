"""The one event loop on which models are called. litellm keeps state on a loop, and warns when that changes."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

THREAD_NAME = "evalkit-calls"

_next_job_inline = ContextVar("next_job_inline", default=False)
_starting = threading.Lock()


class _Executor(ThreadPoolExecutor):
    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        if not _next_job_inline.get():
            return super().submit(fn, *args, **kwargs)
        _next_job_inline.set(False)
        done: Future[T] = Future()
        try:
            done.set_result(fn(*args, **kwargs))
        except Exception as error:
            done.set_exception(error)
        return done


@contextmanager
def prepared_inline(wanted: bool) -> Iterator[None]:
    """Do this task's next executor job on the loop itself. It must be one that never waits.

    litellm builds each request in a thread, whose fight with the loop for the interpreter delays every call.
    """
    token = _next_job_inline.set(wanted)
    try:
        yield
    finally:
        _next_job_inline.reset(token)


def calls_loop() -> asyncio.AbstractEventLoop:
    with _starting:  # Several runs may begin at once.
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
    loop.set_default_executor(_Executor())
    threading.Thread(target=loop.run_forever, name=THREAD_NAME, daemon=True).start()
    return loop

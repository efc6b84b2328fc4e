"""Calling the user's own functions from the runner's event loop."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any

from evalkit.models.keys import redact
from evalkit.wording import clip

_STUCK_AFTER_S = 0.25


class UserCodeError(Exception):
    """Stands in for whatever the user's function raised, even `SystemExit`, and holds no key."""


async def call_user_function(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a plain or async function so that it can be abandoned, and can block neither the run nor exit."""
    started: Future[tuple[Any, str | None]] = Future()
    started.set_running_or_notify_cancel()

    def start() -> None:
        try:
            started.set_result((function(*arguments), None))
        except BaseException as error:
            started.set_result((None, _summary(error)))

    threading.Thread(target=copy_context().run, args=(start,), daemon=True, name="evalkit-app").start()
    result, problem = await asyncio.wrap_future(started)
    if inspect.isawaitable(result):
        result, problem = await _user_loop.settle(result)
    if problem is not None:
        raise UserCodeError(problem)
    return result


async def _settled(awaitable: Any) -> tuple[Any, str | None]:
    try:
        return await awaitable, None
    except BaseException as error:
        return None, _summary(error)


def _summary(error: BaseException) -> str:
    return clip(redact(f"{type(error).__name__}: {error}"), 500).removesuffix(":")


class _UserLoop:
    """One loop for all async user code, so that shared clients work and a blocking call can't stop the deadlines."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._responsive = threading.Event()
        self._lock = threading.Lock()

    async def settle(self, awaitable: Any) -> tuple[Any, str | None]:
        loop = await asyncio.to_thread(self._working_loop)
        try:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_settled(awaitable), loop))
        except asyncio.CancelledError:
            if loop is self._loop:
                self._responsive.clear()
                loop.call_soon_threadsafe(self._responsive.set)
            raise

    def _working_loop(self) -> asyncio.AbstractEventLoop:
        """A loop that an abandoned call still blocks is left behind, or every later case would time out too."""
        with self._lock:
            if self._loop is None or not self._responsive.wait(_STUCK_AFTER_S):
                self._loop = asyncio.new_event_loop()
                self._responsive.set()
                threading.Thread(target=self._loop.run_forever, daemon=True, name="evalkit-app-loop").start()
            return self._loop


_user_loop = _UserLoop()

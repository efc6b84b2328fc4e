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
        result, problem = await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_settled(result), _user_loop()))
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


_loop: asyncio.AbstractEventLoop | None = None
_loop_lock = threading.Lock()


def _user_loop() -> asyncio.AbstractEventLoop:
    """One loop for all async user code, so shared clients work and a blocking call can't stop the deadlines."""
    global _loop
    with _loop_lock:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, daemon=True, name="evalkit-app-loop").start()
        return _loop

"""Sharing jobs among a fixed number of workers."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from evalkit.runs.caller import Caller, Halted

T = TypeVar("T")

# Workers that start together stay in lockstep, and the queue for the CPU is then measured as the model's latency.
_STAGGER_S = 0.007


async def share_out(jobs: Iterable[T], do: Callable[[T], Awaitable[None]], caller: Caller, concurrency: int) -> None:
    """Do every job. After a failure no job starts, but calls in flight are seen through before it is raised."""
    waiting = deque(jobs)
    failures: list[Exception] = []

    async def work() -> None:
        while waiting and not caller.halted:
            try:
                await do(waiting.popleft())
            except Halted:
                return
            except Exception as failure:
                failures.append(failure)
                caller.halt()
            await asyncio.sleep(0)  # A job that never waits must still let an interrupt in.

    async with asyncio.TaskGroup() as workers:
        for _ in range(concurrency):
            async with caller.traffic.starting:
                if not waiting or caller.halted:
                    break
                workers.create_task(work())
                await asyncio.sleep(_STAGGER_S)
    if failures:
        raise failures[0]

import asyncio
import threading

import pytest

from evalkit.models.loop import THREAD_NAME, prepared_inline, wait_for


def test_only_the_next_job_runs_on_the_loop_so_that_a_name_lookup_never_blocks_it():
    async def on_the_loop():
        return await asyncio.to_thread(lambda: threading.current_thread().name) == THREAD_NAME

    async def jobs():
        with prepared_inline(True):
            inside = [await on_the_loop(), await on_the_loop()]
        with prepared_inline(True), pytest.raises(ZeroDivisionError):
            await asyncio.to_thread(lambda: 1 / 0)
        with prepared_inline(True):
            pass
        return [*inside, await on_the_loop()]

    assert wait_for(jobs()) == [True, False, False]

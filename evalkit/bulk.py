"""Building many small objects at once, without the garbage collector walking them again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def in_bulk() -> Iterator[None]:
    """Also a decorator. On a large run, collections that free nothing would take four tenths of the time."""
    was_enabled = gc.isenabled()
    if was_enabled:  # Otherwise another thread may just have turned it back on.
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

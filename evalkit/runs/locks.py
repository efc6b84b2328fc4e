"""Keeping two processes from writing one run, or from paying for the same reply."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from evalkit.files import explained

_POLL_S = 0.1


@contextmanager
def locked(runs_dir: Path, run_id: str, keys: Collection[str], on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold a run and its reply keys, first waiting for any live run that shares one. A killed run holds nothing."""
    folder = runs_dir / ".locks"
    wanted = {run_id, *keys}
    lock, listed = FileLock(folder / f"{run_id}.lock"), folder / f"{run_id}.keys"
    try:
        with explained("save runs in", runs_dir):
            folder.mkdir(parents=True, exist_ok=True)
            while not lock.is_locked:
                with FileLock(folder / "gate"):
                    if not any(_blocks(other, wanted) for other in folder.glob("*.keys")):
                        lock.acquire()
                        listed.write_text("\n".join(wanted), encoding="utf-8")
                if not lock.is_locked:
                    on_wait()
                    time.sleep(_POLL_S)
        yield
    finally:
        if lock.is_locked:
            with suppress(OSError), FileLock(folder / "gate"):
                listed.unlink(missing_ok=True)
                lock.release()
                Path(lock.lock_file).unlink(missing_ok=True)
            lock.release()


def _blocks(listed: Path, wanted: set[str]) -> bool:
    try:
        with FileLock(listed.with_suffix(".lock"), timeout=0):
            listed.unlink()
            return False
    except Timeout:
        return not wanted.isdisjoint(listed.read_text(encoding="utf-8").split("\n"))

"""Running a solution and its tests in another process, under limits."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Literal, TypeAlias

from evalkit.graders.base import NoVerdict
from evalkit.graders.sandbox import bubblewrap
from evalkit.wording import clip

Walls: TypeAlias = Literal["sandbox", "older sandbox", "none"]

_MOST_OUTPUT = 2**20
_LARGEST_FILE = 16 * 2**20
_OPEN_FILES = 64
_TICK_S = 0.01
_START_S = 60
_STARTED = b"started\n"


@dataclass(frozen=True)
class Submission:
    solution: tuple[str, ...]
    """Pieces of source, run in order in one namespace."""
    tests: str
    timeout: float = 10
    memory_mb: int = 1024


def available_walls() -> Walls:
    return _working_walls(bubblewrap.program())


@cache
def _working_walls(bwrap: str | None) -> Walls:
    """Installed is not enough: many containers forbid the namespaces that it needs."""
    for walls in ("sandbox", "older sandbox") if bwrap else ():
        with suppress(NoVerdict):
            if failure_of(Submission((), "assert True"), walls) is None:
                return walls
    return "none"


def failure_of(submission: Submission, walls: Walls) -> str | None:
    """Why the tests did not all finish, or None if they did. Raises `NoVerdict` where nothing could be run."""
    token = secrets.token_hex(16)
    limits = {
        "RLIMIT_AS": submission.memory_mb * 2**20,
        "RLIMIT_CPU": int(submission.timeout * (os.cpu_count() or 1)) + 2,
        "RLIMIT_FSIZE": _LARGEST_FILE,
        "RLIMIT_NOFILE": _OPEN_FILES,
        "RLIMIT_CORE": 0,
    }
    order = vars(submission) | {"token": token, "limits": limits, "packages": bubblewrap.packages()}
    try:
        with _holding(json.dumps(order).encode()) as given, TemporaryFile() as report, TemporaryFile() as output:
            with _started(walls, given, report, output) as process:
                stopped = _watch(process, submission.timeout, report, output)
            said, printed = _start_of(report), _start_of(output)
    except OSError as error:
        raise NoVerdict(f"The code could not be run: {error.strerror}.") from None
    if not said.startswith(_STARTED):
        raise NoVerdict(f"Python did not start, so the code was not run. {clip(printed.decode(errors='replace'), 200)}")
    result = said.removeprefix(_STARTED).decode(errors="replace")
    if result == token and not stopped:
        return None
    return stopped or clip(result, 500) or "The code exited or crashed before the tests finished."


@contextmanager
def _holding(content: bytes) -> Iterator[IO[bytes]]:
    with TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        yield file


@contextmanager
def _started(walls: Walls, given: IO[bytes], report: IO[bytes], output: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    with ExitStack() as stack:
        if walls == "none":
            scratch = stack.enter_context(TemporaryDirectory(prefix="evalkit-code-", ignore_cleanup_errors=True))
            before, descriptors = [sys.executable], []
        else:
            scratch = bubblewrap.SCRATCH
            descriptors = [stack.enter_context(_holding(bubblewrap.one_process_filter())).fileno()]
            sandbox = bubblewrap.command(str(bubblewrap.program()), descriptors[0], sized=walls == "sandbox")
            before = [*sandbox, bubblewrap.python()]
        process = subprocess.Popen(
            [*before, "-SPBu", "-X", "utf8", "-W", "ignore", "-c", _harness()],
            stdin=given,
            stdout=report,
            stderr=output,
            env=_environment(scratch),
            cwd=scratch if walls == "none" else None,
            pass_fds=descriptors,
            start_new_session=True,
        )
        try:
            yield process
        finally:
            _end(process)


@cache
def _harness() -> str:
    return Path(__file__).with_name("harness.py").read_text(encoding="utf-8")


def _environment(scratch: str) -> dict[str, str]:
    """No key is in it. The fixed hash seed gives sets the same order, and so the same grade, every time."""
    folders = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), scratch)
    settings = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
    return folders | settings | {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}


def _watch(process: subprocess.Popen[bytes], timeout: float, report: IO[bytes], output: IO[bytes]) -> str | None:
    """Wait for the end, or say which limit was passed. The clock starts once Python is up."""
    deadline, started = time.monotonic() + _START_S, False
    while True:
        finished = process.poll() is not None
        if _size(output) + _size(report) > _MOST_OUTPUT:
            return "The code printed over 1 MB, and was stopped."
        if finished:
            return None
        if not started and _size(report):
            deadline, started = time.monotonic() + timeout, True
        if time.monotonic() > deadline:
            return f"The code was still running after {timeout:g} s, and was stopped."
        time.sleep(_TICK_S)


def _end(process: subprocess.Popen[bytes]) -> None:
    """End the process and all that it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    process.wait()


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _start_of(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(4_096)

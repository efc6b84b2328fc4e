"""Reading and writing files so that a crash or a full disk loses nothing."""

import errno
import io
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TypeAlias

from evalkit.errors import EvalkitError
from evalkit.types import Json

PathLike: TypeAlias = str | os.PathLike[str]

_DECODER = json.JSONDecoder()
_NO_SPACE = "the disk is full. Free some space and try again; what was saved before is intact."
_NO_ACCESS = "it is read-only or open in another program. Close it there, or use a folder you can write to."
_ADVICE = {
    errno.ENOSPC: _NO_SPACE,
    errno.EDQUOT: _NO_SPACE,
    errno.EFBIG: _NO_SPACE,
    errno.EACCES: _NO_ACCESS,
    errno.EPERM: _NO_ACCESS,
    errno.EROFS: _NO_ACCESS,
    errno.ENOENT: "there is no such file or folder. Check the name and where it is.",
    errno.EISDIR: "it is a folder. Give the name of a file.",
    errno.ENOTDIR: "part of that path is a file, not a folder. Choose another path.",
    errno.EEXIST: "part of that path is a file, not a folder. Choose another path.",
}
_HELD_ON_WINDOWS = (5, 32, 33)  # Access denied, sharing violation and lock violation.
_RENAME_WAITS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


def now() -> str:
    return stamp(datetime.now(UTC))


def stamp(time: datetime) -> str:
    """A time in UTC, as it is written to files."""
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path).expanduser().absolute()


def shown_path(path: PathLike) -> str:
    """A path for messages and views, which end up in shared notebooks: never one that names the home folder."""
    absolute = Path(os.path.normpath(Path(path).absolute()))
    if absolute.is_relative_to(Path.cwd()):
        return absolute.relative_to(Path.cwd()).as_posix()
    if absolute.is_relative_to(Path.home()):
        return f"~/{absolute.relative_to(Path.home()).as_posix()}"
    return absolute.as_posix()


@contextmanager
def explained(action: str, path: PathLike) -> Iterator[None]:
    """Turn a system error into advice, as in `with explained("save", path):`."""
    try:
        yield
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, f"{error.strerror or type(error).__name__}.")
        raise EvalkitError(f"Could not {action} {shown_path(path)}: {advice}") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file whole, or leave it as it was."""
    with explained("save", path):
        target = path.resolve()  # Saving through a link must not replace the link.
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "read-only")
        draft = target.with_name(f".{secrets.token_hex(6)}.tmp")
        try:
            with draft.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            rename_patiently(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def rename_patiently(source: Path, target: Path) -> None:
    """Windows refuses a rename while a virus scanner, an indexer or a sync client has the file open for a moment."""
    for wait in _RENAME_WAITS_S:
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _HELD_ON_WINDOWS:
                raise
        time.sleep(wait)
    source.replace(target)


def json_bytes(value: object, *, indent: int | None = None) -> bytes:
    """Readable UTF-8 JSON with a final newline. Half a surrogate pair, which providers do send, is escaped."""
    return (_encoder(indent).encode(value) + "\n").encode("utf-8", "backslashreplace")


@cache
def _encoder(indent: int | None) -> json.JSONEncoder:
    return json.JSONEncoder(ensure_ascii=False, indent=indent)


def jsonl_bytes(lines: Iterable[Mapping[str, object]]) -> bytes:
    return b"".join(map(json_bytes, lines))


def append_lines(path: Path, lines: Iterable[Mapping[str, object]]) -> None:
    """Add lines in one write. A line torn by an earlier crash is closed off first, so it can't spoil these."""
    content = jsonl_bytes(lines)
    with explained("save to", path), io.FileIO(path, "a+") as stream:
        if stream.tell():
            stream.seek(-1, os.SEEK_END)
            if stream.read(1) != b"\n":
                content = b"\n" + content
        while content:  # A disk that fills up takes a part, and refuses the next write.
            content = content[stream.write(content) :]


def parse_lines(content: bytes) -> tuple[list[Json], list[int]]:
    """The objects in a JSON Lines file, and the numbers of the lines that are damaged."""
    lines: list[Json] = []
    damaged: list[int] = []
    for number, raw in enumerate(content.split(b"\n"), start=1):
        if not raw.strip():
            continue
        try:
            line = _parsed(raw)
        except (ValueError, RecursionError):
            line = None
        if isinstance(line, dict):
            lines.append(line)
        else:
            damaged.append(number)
    return lines, damaged


def _parsed(raw: bytes) -> object:
    """As `json.loads`, whose search for an encoding and for white space takes a third of the time on a short line."""
    try:
        text = raw.decode()
        value, end = _DECODER.raw_decode(text)
    except ValueError:
        return json.loads(raw)
    return value if end == len(text) else json.loads(raw)


def read_lines(path: Path) -> tuple[list[Json], list[int]]:
    """As `parse_lines`. A file that does not exist yet has no lines."""
    with explained("read", path):
        return parse_lines(path.read_bytes()) if path.exists() else ([], [])

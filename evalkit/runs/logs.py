"""The files that grow a line at a time, and that two computers may both have added to."""

import heapq
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from evalkit.files import append_lines, explained, read_lines
from evalkit.folders import sync_copies
from evalkit.hashing import digest
from evalkit.schema import Json
from evalkit.validation import fits

T = TypeVar("T")


def read_log(path: Path, kind: type[T]) -> list[T]:
    """The sound lines, oldest first."""
    return [line for line in with_sync_copies(path) if fits(line, kind)]


def add_to_log(path: Path, line: Mapping[str, object]) -> None:
    with explained("save to", path.parent):
        path.parent.mkdir(exist_ok=True)  # Not its parents: a project that has moved must not be made again.
    append_lines(path, [line])


def with_sync_copies(path: Path) -> list[Json]:
    """A file's lines in their own order, with those that only its conflicted copies have put in by their time."""
    lines = read_lines(path)[0]
    for copy in sync_copies(path):
        known = set(map(digest, lines))
        added = [line for line in read_lines(copy)[0] if digest(line) not in known]
        lines = list(heapq.merge(lines, added, key=lambda line: str(line.get("time"))))
    return lines

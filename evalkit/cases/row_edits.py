"""A table's unsaved edits, apart from the table: to lay over a newer version of it, or to keep for later."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from typing_extensions import TypedDict

from evalkit.cases.writing import cell_text
from evalkit.errors import EvalkitError
from evalkit.files import json_bytes, write_atomically
from evalkit.types import Json
from evalkit.validation import fits


class RowEdit(TypedDict):
    before: Json | None
    """None for a new row."""
    after: Json | None
    """None for a deleted one."""
    at: int | None
    """The row's index, or for a new one that of the row above it. None at the end."""


class UnsavedEdits(TypedDict):
    start: str | None
    """For a file that does not exist yet, the version of the cases that it was started from."""
    headers: list[str]
    rows: list[RowEdit]


@dataclass(frozen=True)
class Merged:
    rows: list[tuple[int | None, Json]]
    """Each with its index in the table, or None for a new one."""
    clashes: int
    """Rows that were changed on both sides. The edit prevails, as a new row if its own is gone."""


def edits_between(before: Sequence[Json], after: Mapping[int, Json]) -> list[RowEdit]:
    """A key of `after` that is an index of `before` stands for that row."""
    edits = [RowEdit(before=row, after=after.get(at), at=at) for at, row in enumerate(before) if after.get(at) != row]
    last, above = max((key for key in after if key < len(before)), default=-1), -1
    for key, row in after.items():
        if key < len(before):
            above = key
        else:
            edits.append(RowEdit(before=None, after=row, at=None if above == last else above))
    return edits


def merged(edits: Sequence[RowEdit], table: Sequence[Json], known_by: str | None) -> Merged:
    """`known_by` is the column that finds a row again when its other cells have changed."""
    rows: dict[int, Json | None] = dict(enumerate(table))
    added: dict[int, list[Json]] = {}
    free, clashes, end = set(rows), 0, len(table) - 1
    for edit in edits:
        before, after = edit["before"], edit["after"]
        at = None if before is None else _found(before, edit["at"] or 0, table, free, known_by)
        if before is None or at is None:
            clashes += before is not None and after is not None
            place = end if before is not None or edit["at"] is None else min(edit["at"], end)
            added.setdefault(place, []).extend([after] if after is not None else [])
            continue
        free.remove(at)
        theirs = _changed(before, table[at])
        mine = {} if after is None else {header: after.get(header) for header in _changed(before, after)}
        clashes += bool(theirs if after is None else theirs & mine.keys() & _changed(table[at], after))
        rows[at] = None if after is None else table[at] | mine
    ordered: list[tuple[int | None, Json]] = [(None, row) for row in added.get(-1, ())]
    for at, row in rows.items():
        ordered += [*([] if row is None else [(at, row)]), *((None, new) for new in added.get(at, ()))]
    return Merged(ordered, clashes)


def keep_unsaved(file: Path, edits: UnsavedEdits | None) -> None:
    """Or forget them. Editing goes on where this can't be written, and Save then says why."""
    with suppress(OSError, EvalkitError):
        if edits is None:
            _kept_in(file).unlink(missing_ok=True)
        elif file.parent.is_dir():
            write_atomically(_kept_in(file), json_bytes(edits))


def unsaved_edits(file: Path) -> UnsavedEdits | None:
    with suppress(OSError, ValueError):
        found: UnsavedEdits = json.loads(_kept_in(file).read_bytes())
        return found if fits(found, UnsavedEdits) else None
    return None


def _kept_in(file: Path) -> Path:
    return file.parent / ".ipynb_checkpoints" / f"{file.name}-unsaved.json"


def _changed(before: Json, after: Json) -> set[str]:
    return {
        name
        for name in before.keys() | after.keys()
        if cell_text(name, before.get(name)) != cell_text(name, after.get(name))
    }


def _found(row: Json, near: int, table: Sequence[Json], free: set[int], known_by: str | None) -> int | None:
    if near in free and table[near] == row:
        return near
    same = [at for at in free if known_by and table[at].get(known_by) == row.get(known_by)]
    same = same or [at for at in free if _changed(row, table[at]) <= {known_by} and at == near and len(row) > 1]
    return min(same, key=lambda at: (len(_changed(row, table[at])), abs(at - near)), default=None)

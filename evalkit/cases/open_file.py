"""Changing a case file in place, touching only the cells that differ."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import count as count_from
from pathlib import Path
from typing import Any

from evalkit.cases.attachments import FileFinder
from evalkit.cases.builder import Built, build_cases
from evalkit.cases.caseset import CaseSet, ReadOptions
from evalkit.cases.columns import ColumnRoles, value_at
from evalkit.cases.formats.reading import format_of, read_file, why_not_in_place
from evalkit.cases.formats.table import Change, Table
from evalkit.cases.loading import from_file
from evalkit.cases.selection import read_selection, save_selection
from evalkit.cases.writing import SUFFIXES, cell_text, table_bytes
from evalkit.errors import EvalkitError
from evalkit.files import write_atomically
from evalkit.types import CORE_COLUMNS, Case, Json, as_text, fold_header
from evalkit.wording import listing


@dataclass(frozen=True)
class OpenFile:
    """A case file as it was when it was read."""

    path: Path
    options: ReadOptions
    content: bytes
    table: Table
    built: Built
    in_place: bool = False
    """Never write a copy instead: the notebook would go on loading the original."""

    @classmethod
    def read(cls, path: Path, options: ReadOptions) -> OpenFile:
        content = read_file(path)
        table = options.reader.read(content, path.name)
        built = build_cases(table, options.columns, FileFinder(path.parent, options.files_under))
        return cls(path, options, content, table, built)

    def revise(self, headers: Sequence[str], changes: Sequence[Change], ids: Iterable[str] = ()) -> CaseSet | None:
        """Write other rows, beside the file where writing into it would lose something.

        Gives None, and writes nothing, where the cases would not have all of these `ids`. A blank one may be any.
        """
        obstacle = why_not_in_place(self.content, self.path.name)
        if obstacle and self.in_place:
            if format_of(self.content, self.path.name) != "xlsx":
                raise EvalkitError(f"{self.path.name} {obstacle}. Change it by hand, or save it as xlsx and load that.")
            obstacle = None
        path, options = self.path, self.options
        if obstacle:
            path, options = free_name(self.path, "edited"), replace(options, sheet=None, encoding=None)
            content = table_bytes(path.name, headers, [change.row for change in changes])
        else:
            content = options.reader.revise(self.content, path.name, self.table, headers, changes)
        cases = read_back(path, content, options)
        if not set(ids) <= {"", *(case.id for case in cases)}:
            return None
        if read_file(self.path) != self.content:
            raise changed_elsewhere(self.path)
        write_atomically(path, content)
        if obstacle:
            note = f"{self.path.name} {obstacle}, so it was left alone. Saved as {path.name}: load that from now on."
            selection = read_selection(self.path)
            save_selection(path, selection)
            return CaseSet(cases, replace(cases.origin, selection=selection, notes=[note, *cases.origin.notes]))
        return cases


def changed_elsewhere(path: Path) -> EvalkitError:
    return EvalkitError(
        f"{path.name} was changed elsewhere after it was loaded, so nothing was saved. "
        "Load it again, or save under another name."
    )


def read_back(path: Path, content: bytes, options: ReadOptions) -> CaseSet:
    """The cases that this content would give. Reading before writing keeps an unreadable file off the disk."""
    return from_file(path, content, options.reader.read(content, path.name), options)


def free_name(path: Path, word: str) -> Path:
    """`tickets (edited).xlsx`, numbered if that is taken."""
    suffix = path.suffix if path.suffix.lower() in SUFFIXES else ".jsonl" if path.suffix == ".gz" else ".xlsx"
    names = (f"{path.stem} ({word}{'' if number == 1 else f' {number}'}){suffix}" for number in count_from(1))
    return next(candidate for name in names if not (candidate := path.with_name(name)).exists())


def write_cases(file: OpenFile, cases: Sequence[Case]) -> CaseSet:
    """Make the file hold these cases, touching only the cells that differ."""
    roles = deepcopy(file.built.roles)
    before = {case.id: (case, rows) for case, rows in zip(file.built.cases, file.built.members, strict=True)}
    typed = not file.table.positions
    changes: list[Change] = []
    ids: list[str] = []
    for case in cases:
        old, indexes = before.get(case.id, (None, [None]))
        cells = _changed_cells(case, old, roles, file.table)
        for index in indexes:
            row = dict.fromkeys(file.table.headers) if index is None else dict(file.table.rows[index])
            for path, value in cells.items():
                _set(row, path, value if typed else cell_text(path, value) or None)
            changes.append(Change(index, row))
            ids.append(case.id)
    order = sorted(range(len(changes)), key=lambda at: (changes[at].index is None, changes[at].index))
    changes, ids = [changes[at] for at in order], [ids[at] for at in order]
    headers = list(dict.fromkeys(header for change in changes for header in change.row)) or file.table.headers
    if saved := file.revise(headers, changes, ids):
        return saved
    # The ids were made from the cells, and would change with them. From now on the file states them.
    id_header = roles.single.get("id") or ("case id" if "id" in map(fold_header, headers) else "id")
    stated = [
        Change(change.index, change.row | {id_header: case_id}) for change, case_id in zip(changes, ids, strict=True)
    ]
    file = replace(file, options=replace(file.options, columns={**file.options.columns, "id": id_header}))
    if (saved := file.revise(list(dict.fromkeys([*headers, id_header])), stated, ids)) is None:
        raise EvalkitError(f"These cases don't fit the layout of {file.path.name}. Save them under another name.")
    note = f"The ids were made from the cells, so the column '{id_header}' of {file.path.name} now states them."
    return CaseSet(saved, replace(saved.origin, notes=[*saved.origin.notes, note]))


def _changed_cells(case: Case, old: Case | None, roles: ColumnRoles, table: Table) -> Json:
    """The new values, by the header or nested path under which the file keeps them."""
    by_fold = {fold_header(header): header for header in table.headers}
    names = dict.fromkeys((*CORE_COLUMNS, *case.fields, *(old.fields if old else ())))
    cells: Json = {}
    for name in names:
        value = case.get(name)
        if json.dumps(value) == json.dumps(old.get(name) if old else None) or (
            name == "id" and name not in roles.single
        ):
            continue
        if name == "expected" and roles.parts:
            parts = _as_parts(value, roles)
            cells |= {path: parts.get(part) for part, path in roles.parts.items()}
        elif name == "choices" and roles.options and len(value or ()) <= len(roles.options):
            cells |= dict.fromkeys(roles.options) | dict(zip(roles.options, value or (), strict=False))
        else:
            cells[roles.single.get(name) or roles.nested.get(name) or by_fold.get(fold_header(name), name)] = value
    return cells


def _as_parts(expected: Any, roles: ColumnRoles) -> Json:
    try:
        parts = json.loads(expected) if isinstance(expected, str) else expected or {}
    except ValueError:
        parts = None
    if not isinstance(parts, dict) or not parts.keys() <= roles.parts.keys():
        example = as_text(dict.fromkeys(roles.parts, "…"))
        raise EvalkitError(
            f"The expected answer has the fields {listing(roles.parts, quote=True)}. Write it as {example}."
        )
    return parts


def _set(row: Json, path: str, value: Any) -> None:
    top, *keys = path.split(".")
    if path in row or not keys or top not in row:
        row[path] = value
        return
    row[top] = deepcopy(row[top]) or {}
    parent = value_at(row, path.rpartition(".")[0])
    if not isinstance(parent, dict):
        raise EvalkitError(f"'{path}' is inside a list, where it can't be changed safely. Edit the file itself.")
    parent[keys[-1]] = value

"""Saving cases without losing anything: not the rest of the user's file, nor an edit made elsewhere."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import count as count_from
from pathlib import Path
from typing import Any

from evalkit.cases.building import Built, build_cases
from evalkit.cases.caseset import CaseSet, Origin, ReadOptions
from evalkit.cases.cells import read_expected
from evalkit.cases.columns import ColumnRoles, value_at
from evalkit.cases.formats.reading import read_file, why_not_in_place
from evalkit.cases.formats.records import plain
from evalkit.cases.formats.table import Change, Table
from evalkit.cases.loading import finder_for, from_file, read_selection, selection_path
from evalkit.cases.sampling import AnySet
from evalkit.cases.writing import SUFFIXES, cell_text, file_table, table_bytes, writable_suffix
from evalkit.errors import EvalkitError
from evalkit.files import explained, json_bytes, shown_path, write_atomically
from evalkit.hashing import digest_bytes
from evalkit.types import CORE_COLUMNS, Attachment, Case, Json, as_text, fold_header
from evalkit.wording import count, did_you_mean, listing


@dataclass(frozen=True)
class OpenFile:
    """A case file as it was when it was read."""

    path: Path
    options: ReadOptions
    content: bytes
    table: Table
    built: Built

    @classmethod
    def read(cls, path: Path, options: ReadOptions) -> OpenFile:
        content = read_file(path)
        table = options.reader.read(content, path.name)
        built = build_cases(table, options.columns, finder_for(Origin(path=path, options=options)))
        return cls(path, options, content, table, built)

    def revise(self, headers: Sequence[str], changes: Sequence[Change], ids: Iterable[str] = ()) -> CaseSet | None:
        """Write other rows, beside the file where writing into it would lose something.

        Gives None, and writes nothing, where the cases would not have all of these `ids`.
        """
        obstacle = why_not_in_place(self.content, self.path.name)
        path, options = self.path, self.options
        if obstacle:
            path, options = free_name(self.path, "edited"), replace(options, sheet=None, encoding=None)
            content = table_bytes(path.name, headers, [change.row for change in changes])
        else:
            content = options.reader.revise(self.content, path.name, self.table, headers, changes)
        cases = read_back(path, content, options)
        if not set(ids) <= {case.id for case in cases}:
            return None
        if read_file(self.path) != self.content:
            raise changed_elsewhere(self.path)
        write_atomically(path, content)
        if obstacle:
            note = f"{self.path.name} {obstacle}, so it was left alone. Saved as {path.name}: load that from now on."
            selection = read_selection(self.path)
            save_selection(path, selection)
            return CaseSet(cases, replace(cases._origin, selection=selection, notes=[note, *cases._origin.notes]))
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


def save(cases: CaseSet, path: Path | None, *, overwrite: bool) -> CaseSet:
    origin = cases._origin
    path = origin.path if path is None else path.expanduser().absolute()
    if path is None:
        raise EvalkitError('These cases have no file yet. Give a name, as in cases.save("cases.xlsx").')
    with explained("save", path):
        exists = path.exists()
        own = exists and origin.path is not None and path.resolve() == origin.path.resolve()
    if own or (exists and overwrite and path.suffix.lower() == ".xlsx"):
        saved = _save_into(cases, OpenFile.read(path, origin.options if own else ReadOptions()), overwrite)
    else:
        saved = _save_new(cases, path, replace_it=overwrite or not exists)
    assert saved._origin.path is not None
    save_selection(saved._origin.path, origin.selection)
    whole = None if cases._whole is cases else cases._whole
    return CaseSet(saved, replace(saved._origin, selection=origin.selection), whole)


def correct_expected(cases: AnySet, case_id: str, expected: Any) -> AnySet:
    """Change one expected value in the source file, and give these cases with that one change.

    Edits made elsewhere to other cases stay in the file. Where the file had to be left alone, the result's origin
    has the path of the copy, and its first note says why.
    """
    origin = cases._origin
    case = next((case for case in cases if case.id == case_id), None)
    if case is None:
        raise EvalkitError(f"There is no case '{case_id}'. {did_you_mean(case_id, (case.id for case in cases))}")
    if origin.path is None:
        raise EvalkitError('These cases have no file to correct. Save them first, as in cases.save("cases.xlsx").')
    file = OpenFile.read(origin.path, origin.options)
    current = next((other for other in file.built.cases if other.id == case_id), None)
    if current is None or (current.input, current.expected, current.choices) != (
        case.input,
        case.expected,
        case.choices,
    ):
        raise changed_elsewhere(origin.path)
    wanted = replace(current, expected=read_expected(plain(expected)))
    saved = _write_cases(file, [wanted if other is current else other for other in file.built.cases])
    value = next(other.expected for other in saved if other.id == case_id)
    unchanged = digest_bytes(file.content) == origin.file_digest
    moved = replace(
        saved._origin,
        name=origin.name,
        selection=origin.selection,
        file_digest=saved._origin.file_digest if unchanged else None,
    )

    def corrected(among: CaseSet) -> list[Case]:
        return [replace(other, expected=value) if other.id == case_id else other for other in among]

    return type(cases)(
        corrected(cases), moved, None if cases._whole is cases else CaseSet(corrected(cases._whole), moved)
    )


def save_selection(path: Path, selection: Json) -> None:
    if selection:
        write_atomically(selection_path(path), json_bytes(selection, indent=2))
    else:
        with explained("remove", selection_path(path)):
            selection_path(path).unlink(missing_ok=True)


def save_attachments(files: Iterable[Attachment], folder: Path, also_under: Path | None) -> None:
    """Put the files that the cases name where the saved file will look for them."""
    finder = finder_for(Origin(path=folder / "cases", options=ReadOptions(files_under=also_under)))
    for file in {file.name: file for file in files}.values():
        target = finder.locate(file.name)
        if not finder.exists(file.name) and file.content is not None and target.is_relative_to(folder.resolve()):
            write_atomically(target, file.content)
        try:
            same = finder.attach(file.name).digest == file.digest
        except ValueError as error:
            raise EvalkitError(f"Can't save the cases in {shown_path(folder)}: {error}.") from None
        if not same:
            raise EvalkitError(
                f"{shown_path(target)} is not the file that these cases name. Save them in another folder."
            )


def _save_new(cases: CaseSet, path: Path, *, replace_it: bool) -> CaseSet:
    writable_suffix(path.name)
    if not cases:
        raise EvalkitError(f'There are no cases to save. Add some with cases.edit("{path.name}").')
    table, columns = file_table(cases, path.name)
    options = ReadOptions(columns, files_under=cases._origin.options.files_under)
    content = table_bytes(path.name, table.headers, table.rows)
    if not replace_it:
        existing = read_file(path)
        if not _same_table(options, path.name, existing, content):
            raise EvalkitError(
                f"{shown_path(path)} exists and holds something else, which may be somebody's edits. "
                "Load it with ek.load_cases, choose another name, or pass overwrite=True."
            )
        content = existing
    save_attachments((file for case in cases for file in case.files.values()), path.parent, options.files_under)
    saved = read_back(path, content, options)
    if replace_it:
        write_atomically(path, content)
    return saved


def _same_table(options: ReadOptions, name: str, existing: bytes, content: bytes) -> bool:
    try:
        return options.reader.read(existing, name).rows == options.reader.read(content, name).rows
    except EvalkitError:
        return False


def _save_into(cases: CaseSet, file: OpenFile, overwrite: bool) -> CaseSet:
    if not overwrite:
        if digest_bytes(file.content) != cases._origin.file_digest:
            raise changed_elsewhere(file.path)
        if lost := len({case.id for case in file.built.cases} - {case.id for case in cases}):
            raise EvalkitError(
                f"Saving these cases as {file.path.name} would delete its {count(lost, 'other case')}. "
                "Give another name, or pass overwrite=True."
            )
    save_attachments(
        (file for case in cases for file in case.files.values()), file.path.parent, file.options.files_under
    )
    if list(cases) == file.built.cases:
        return from_file(file.path, file.content, file.table, file.options)
    return _write_cases(file, cases)


def _write_cases(file: OpenFile, cases: Sequence[Case]) -> CaseSet:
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
    return saved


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

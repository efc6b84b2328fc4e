"""Saving cases without losing anything: not the rest of the user's file, nor an edit made elsewhere."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from evalkit.cases.attachments import FileFinder
from evalkit.cases.caseset import CaseSet, Origin, ReadOptions
from evalkit.cases.cells import read_expected, typed_value
from evalkit.cases.formats.reading import read_file
from evalkit.cases.formats.records import plain
from evalkit.cases.loading import from_file
from evalkit.cases.open_file import OpenFile, changed_elsewhere, read_back, write_cases
from evalkit.cases.selection import save_selection
from evalkit.cases.writing import file_table, reloading_notes, table_bytes, writable_suffix
from evalkit.errors import EvalkitError
from evalkit.files import explained, shown_path, write_atomically
from evalkit.hashing import digest_bytes
from evalkit.types import Case
from evalkit.wording import count, did_you_mean


def save(cases: CaseSet, path: Path | None, *, overwrite: bool) -> CaseSet:
    origin = cases.origin
    path = origin.path if path is None else path.expanduser().absolute()
    if path is None:
        raise EvalkitError('These cases have no file yet. Give a name, as in cases.save("cases.xlsx").')
    with explained("save", path):
        exists = path.exists()
        own = exists and origin.path is not None and path.resolve() == origin.path.resolve()
    if own:
        saved = _save_into(cases, OpenFile.read(path, origin.options), overwrite)
    elif exists and overwrite and path.suffix.lower() == ".xlsx":
        saved = _save_into(cases, _other_workbook(path), overwrite)
    else:
        saved = _save_new(cases, path, replace_it=overwrite or not exists)
    assert saved.origin.path is not None
    save_selection(saved.origin.path, origin.selection)
    return cases.revised(saved, replace(saved.origin, selection=origin.selection))


def correct_expected(cases: CaseSet, case_id: str, expected: Any) -> CaseSet:
    """Change one expected value in the source file, and give these cases with that one change.

    Edits made elsewhere to other cases stay in the file.
    """
    origin = cases.origin
    case = next((case for case in cases if case.id == case_id), None)
    if case is None:
        raise EvalkitError(f"There is no case '{case_id}'. {did_you_mean(case_id, (case.id for case in cases))}")
    if origin.path is None:
        raise EvalkitError('These cases have no file to correct. Save them first, as in cases.save("cases.xlsx").')
    file = replace(OpenFile.read(origin.path, origin.options), in_place=True)
    current = next((other for other in file.built.cases if other.id == case_id), None)
    core = attrgetter("input", "expected", "choices")
    if current is None or core(current) != core(case):
        raise changed_elsewhere(origin.path)
    typed = typed_value(expected, current.expected) if isinstance(expected, str) else plain(expected)
    wanted = replace(current, expected=read_expected(typed))
    saved = write_cases(file, [wanted if other is current else other for other in file.built.cases])
    value = next(other.expected for other in saved if other.id == case_id)
    unchanged = digest_bytes(file.content) == origin.file_digest
    revised = replace(
        saved.origin,
        name=origin.name,
        selection=origin.selection,
        file_digest=saved.origin.file_digest if unchanged else None,
    )
    return with_expected(cases, {case_id: value}, revised)


def with_expected(cases: CaseSet, expected: Mapping[str, object], origin: Origin | None = None) -> CaseSet:
    """With other expected values, by id, here and in the set that these were drawn from."""

    def corrected(among: CaseSet) -> list[Case]:
        return [replace(case, expected=expected[case.id]) if case.id in expected else case for case in among]

    origin = origin or cases.origin
    return CaseSet(corrected(cases), origin, None if cases.whole is cases else CaseSet(corrected(cases.whole), origin))


def save_attachments(cases: Iterable[Case], folder: Path, also_under: Path | None) -> None:
    """Put the files that the cases name where the saved file will look for them."""
    finder = FileFinder(folder, also_under)
    for file in {file.name: file for case in cases for file in case.files.values()}.values():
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
    options = ReadOptions(columns, files_under=cases.origin.options.files_under)
    content = table_bytes(path.name, table.headers, table.rows)
    if not replace_it:
        existing = read_file(path)
        if not _same_table(options, path.name, existing, content):
            raise EvalkitError(
                f"{shown_path(path)} exists and holds something else, which may be somebody's edits. "
                "Load it with ek.load_cases, choose another name, or pass overwrite=True."
            )
        content = existing
    save_attachments(cases, path.parent, options.files_under)
    saved = read_back(path, content, options)
    if replace_it:
        write_atomically(path, content)
    return CaseSet(saved, replace(saved.origin, notes=[*reloading_notes(table, columns), *saved.origin.notes]))


def _other_workbook(path: Path) -> OpenFile:
    try:
        return OpenFile.read(path, ReadOptions())
    except EvalkitError as error:
        raise EvalkitError(
            f"{shown_path(path)} was left alone: only a workbook's sheet of cases is ever replaced, and none could be "
            f"read. Choose another name, or delete it first. ({error})"
        ) from None


def _same_table(options: ReadOptions, name: str, existing: bytes, content: bytes) -> bool:
    try:
        return options.reader.read(existing, name).rows == options.reader.read(content, name).rows
    except EvalkitError:
        return False


def _save_into(cases: CaseSet, file: OpenFile, overwrite: bool) -> CaseSet:
    if not overwrite:
        if digest_bytes(file.content) != cases.origin.file_digest:
            raise changed_elsewhere(file.path)
        if lost := len({case.id for case in file.built.cases} - {case.id for case in cases}):
            raise EvalkitError(
                f"Saving these cases as {file.path.name} would delete its {count(lost, 'other case')}. "
                "Give another name, or pass overwrite=True."
            )
    save_attachments(cases, file.path.parent, file.options.files_under)
    if list(cases) == file.built.cases:
        return from_file(file.path, file.content, file.table, file.options)
    return write_cases(file, cases)

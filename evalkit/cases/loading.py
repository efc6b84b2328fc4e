"""Any source to a set of cases."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from evalkit.cases.attachments import FileFinder
from evalkit.cases.bfcl import is_bfcl, with_answers
from evalkit.cases.builder import build_cases
from evalkit.cases.case_table import table_of
from evalkit.cases.caseset import CaseSet, Origin, ReadOptions
from evalkit.cases.columns import Columns
from evalkit.cases.formats.bad_rows import count_of, numbers_of
from evalkit.cases.formats.delimited import read_pasted
from evalkit.cases.formats.limits import MAX_ROWS
from evalkit.cases.formats.reading import read_file
from evalkit.cases.formats.records import table_from_frame, table_from_records
from evalkit.cases.formats.table import Table
from evalkit.cases.logs.reading import LOG_ROLES, read_log
from evalkit.cases.selection import read_selection
from evalkit.errors import EvalkitError
from evalkit.files import explained, shown_path
from evalkit.hashing import digest_bytes
from evalkit.schema import SkippedRows
from evalkit.types import Case
from evalkit.wording import suggestion


def load(source: Any, options: ReadOptions) -> CaseSet:
    """From anything but the hub."""
    if isinstance(source, CaseSet):
        return _remapped(source, options) if options.columns else source
    if isinstance(source, str) and ("\n" in source or "\r" in source):
        table = _not_empty(read_pasted(source, options.reader.score))
        return from_table(table, Origin(source="pasted cells", options=options))
    if isinstance(source, str | os.PathLike):
        return load_file(_existing(source), options)
    if "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        return CaseSet() if source.empty else from_table(table_from_frame(source), Origin(options=options))
    if isinstance(source, Mapping | bytes | io.IOBase) or not isinstance(source, Iterable):
        raise EvalkitError(
            f"Cases can't be loaded from a {type(source).__name__}. Give a file's name, a DataFrame, a list of dicts "
            'such as [{"input": "…", "expected": "…"}], or "hf://owner/name".'
        )
    items = list(islice(source, MAX_ROWS + 1))
    if not items:
        return CaseSet()
    if all(isinstance(item, Case) for item in items):
        return _remapped(CaseSet(items), options)
    return from_table(table_from_records("The list of cases", items), Origin(options=options))


def load_file(path: Path, options: ReadOptions) -> CaseSet:
    content = read_file(path)
    table = _not_empty(options.reader.read_partly(content, path.name))
    if is_bfcl(table):
        # With no path, nothing is ever saved into the benchmark's own file.
        return from_table(with_answers(table, path), Origin(path.stem, path.name, options=options))
    return from_file(path, content, table, options)


def from_file(path: Path, content: bytes, table: Table, options: ReadOptions) -> CaseSet:
    """The cases in a file's table."""
    name = Path(path.name.removesuffix(".gz")).stem
    origin = Origin(name, path.name, path.absolute(), None, read_selection(path), options)
    return from_table(table, replace(origin, file_digest=digest_bytes(content)))


def from_table(table: Table, origin: Origin, columns: Columns | None = None) -> CaseSet:
    options, log = origin.options, None
    if columns is None:
        log = read_log(table, options.columns)
        table, columns = (log, {**LOG_ROLES, **options.columns}) if log else (table, options.columns)
    finder = FileFinder(origin.path.parent if origin.path else Path.cwd(), options.files_under)
    built = build_cases(table, columns, finder, skip_bad_rows=options.skip_bad_rows)
    numbers = {case.id: table.numbers[min(rows)] for case, rows in zip(built.cases, built.members, strict=True)}
    origin = replace(origin, roles=built.roles, notes=built.notes, numbers=numbers, unit=table.unit)
    if built.skipped:
        skipped = SkippedRows(
            count=count_of(built.skipped), kept=len(built.cases), unit=table.unit, numbers=numbers_of(built.skipped)
        )
        origin = replace(origin, selection=origin.selection | {"skipped": skipped})
    # These cases are not the file's rows, so they have no path and nothing is ever saved over it.
    return CaseSet(built.cases, replace(origin, path=None) if log or built.skipped else origin)


def headers_of(table: Table) -> list[str]:
    """The columns among which a user chooses the input and the answer."""
    return list((read_log(table, {}) or table).headers)


def _remapped(cases: CaseSet, options: ReadOptions) -> CaseSet:
    """The same cases, with the roles that `columns=` now gives."""
    table, columns = table_of(cases)
    origin = cases.origin
    if all(case.id in origin.numbers for case in cases):
        table.numbers, table.unit = [origin.numbers[case.id] for case in cases], origin.unit
    kept = replace(origin.options, columns={**origin.options.columns, **options.columns})
    kept = replace(kept, files_under=options.files_under or kept.files_under)
    found = from_table(table, replace(origin, options=kept), {**columns, **options.columns})
    return cases.revised(found, found.origin)


def _not_empty(table: Table) -> Table:
    if not table.rows:
        table.whole()
        raise EvalkitError(f"{table.name} holds no cases. Add at least one, with a header above each column.")
    return table


def _existing(source: str | os.PathLike[str]) -> Path:
    if isinstance(source, str) and source.startswith(("http://", "https://")):
        raise EvalkitError(
            'Download the file first and give its name. For a Hugging Face data set, use "hf://owner/name".'
        )
    path = Path(source).expanduser()
    with explained("read", path):
        if path.exists():
            return path
        nearby = sorted(entry.name for entry in islice(path.parent.glob("*.*"), 500))
    advice = suggestion(path.name, nearby) or "Check its name, and which folder it is in."
    raise EvalkitError(f"There is no file {shown_path(path)}. {advice}")

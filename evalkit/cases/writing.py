"""A new case file, in the format that its name asks for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from evalkit.cases.case_table import case_rows, columns_for
from evalkit.cases.cells import tags_text
from evalkit.cases.columns import Columns, assign_roles, usual_role
from evalkit.cases.formats.delimited import csv_bytes
from evalkit.cases.formats.records import parquet_bytes
from evalkit.cases.formats.table import Table, tidy_header
from evalkit.errors import EvalkitError
from evalkit.files import json_bytes, jsonl_bytes
from evalkit.types import CORE_COLUMNS, Case, Json, as_text, fold_header
from evalkit.wording import listing

GRID_SUFFIXES = (".csv", ".tsv", ".xlsx")
SUFFIXES = (*GRID_SUFFIXES, ".json", ".jsonl", ".yaml", ".yml", ".parquet")


def writable_suffix(name: str) -> str:
    suffix = PurePath(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise EvalkitError(f"Can't save cases as {name}. End the name in {listing(SUFFIXES, last='or')}.")
    return suffix


def table_bytes(name: str, headers: Sequence[str], rows: Sequence[Json]) -> bytes:
    suffix = writable_suffix(name)
    if suffix in GRID_SUFFIXES:
        cells = [[cell_text(header, row.get(header)) for header in headers] for row in rows]
        if suffix != ".xlsx":
            return csv_bytes(headers, cells, separator="," if suffix == ".csv" else "\t")
        from evalkit.cases.formats.workbooks import xlsx_bytes

        return xlsx_bytes({"Cases": (headers, cells)})
    records = [{header: row.get(header) for header in headers} for row in rows]
    if suffix in (".yaml", ".yml"):
        from evalkit.cases.formats.yaml import yaml_bytes

        return yaml_bytes(records)
    if suffix == ".parquet":
        return parquet_bytes(headers, records)
    return jsonl_bytes(records) if suffix == ".jsonl" else json_bytes(records, indent=2)


def cell_text(header: str, value: Any) -> str:
    """A value as it would be typed into a spreadsheet."""
    if isinstance(value, list) and fold_header(header) == "tags":
        return tags_text(list(map(as_text, value)))
    if isinstance(value, bool) and usual_role(header) == "holdout":
        return "yes" if value else "no"
    return as_text(value)


def file_table(cases: Sequence[Case], name: str) -> tuple[Table, Columns]:
    """The table to write to a new file, and the `columns=` that reads it back as it is."""
    headers, rows = case_rows(cases)
    parts = _answer_parts(cases) if writable_suffix(name) in GRID_SUFFIXES else {}
    if parts:
        at = headers.index("expected")
        headers[at : at + 1] = parts.values()
        for row in rows:
            expected = row.pop("expected") or {}
            row |= {header: expected.get(part) for part, header in parts.items()}
    known = dict(cases[0].roles) if cases else {}
    table = Table(name, headers, rows, range(2, len(rows) + 2))
    spelt = {role: role for role in CORE_COLUMNS if role in headers}
    # Keeping the source's header keeps `{{ Question }}` working, provided that it needs no columns= next time.
    for role in spelt:
        wanted = spelt | {role: known.get(role, role)}
        if wanted[role] not in headers and _recognised(name, headers, wanted):
            spelt = wanted
    table = replace(table, headers=[spelt.get(header, header) for header in headers])
    table.rows = [{spelt.get(header, header): row[header] for header in headers} for row in rows]
    return table, columns_for(cases, spelt) | ({"expected": parts} if parts else {})


def reloading_notes(table: Table, columns: Columns) -> list[str]:
    """What `columns=` must say next time, where the headers alone would give the columns other roles."""
    needed = {role: columns[role] for role in ("group", "grader") if role in columns}
    wanted = assign_roles(table, columns)
    for role in CORE_COLUMNS:
        try:
            found = assign_roles(table, {other: header for other, header in columns.items() if other != role})
        except EvalkitError:
            found = None
        if found != wanted:
            needed[role] = columns[role]
    return [f"To load {table.name} as it is now, pass columns={needed!r}."] if needed else []


def _recognised(name: str, headers: Sequence[str], spelt: dict[str, str]) -> bool:
    try:
        roles = assign_roles(Table(name, [spelt.get(header, header) for header in headers], []), {})
    except EvalkitError:
        return False
    return all(roles.single.get(role) == header for role, header in spelt.items())


def _answer_parts(cases: Sequence[Case]) -> dict[str, str]:
    """A header per field, where the expected answers are all objects that a column each can hold exactly."""
    answers = [case.expected for case in cases if case.expected is not None]
    if not answers or not all(isinstance(answer, dict) and answer.keys() == answers[0].keys() for answer in answers):
        return {}
    names = list(answers[0])
    if len(set(map(fold_header, names))) < len(names) or not all(name == tidy_header(name) != "" for name in names):
        return {}
    for answer in answers:
        values = [value for value in answer.values() if value is not None]
        if not values or not all(
            isinstance(value, list) or (isinstance(value, str) and value.strip()) for value in values
        ):
            return {}
    return {name: f"expected.{name}" for name in names}

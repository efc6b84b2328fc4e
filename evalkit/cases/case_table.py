"""From cases back to a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from evalkit.cases.columns import Columns
from evalkit.cases.formats.records import table_from_records
from evalkit.cases.formats.table import Table
from evalkit.errors import EvalkitError
from evalkit.placeholders import available_columns
from evalkit.types import CORE_COLUMNS, Case, Json


def case_rows(cases: Sequence[Case]) -> tuple[list[str], list[Json]]:
    """Headers and rows under evalkit's own names. `expected` and `choices` are there only if some case has them."""
    headers = available_columns(cases) or ["id", "input", "expected"]
    rows = [
        {header: getattr(case, header) if header in CORE_COLUMNS else case.fields.get(header) for header in headers}
        for case in cases
    ]
    return headers, rows


def table_of(cases: Sequence[Case]) -> tuple[Table, Columns]:
    """The cases under their source's headers, and the `columns=` that reads them back as they are."""
    if clash := next((name for case in cases for name in case.fields if name in CORE_COLUMNS), None):
        raise EvalkitError(f"A Case's fields can't have one called '{clash}'. Rename it.")
    headers, rows = case_rows(cases)
    known = dict(cases[0].roles) if cases else {}
    spelt = {role: known[role] for role in CORE_COLUMNS if role in known and known[role] not in headers}
    table = table_from_records(
        "The list of cases", [{spelt.get(key, key): value for key, value in row.items()} for row in rows]
    )
    table.contents = file_contents(cases)
    return table, columns_for(cases, {role: spelt.get(role, role) for role in CORE_COLUMNS if role in headers})


def columns_for(cases: Sequence[Case], spelt: Mapping[str, str]) -> dict[str, Any]:
    """The `columns=` that leaves nothing to be recognised. `spelt` has the header of each core column in use."""
    known = cases[0].roles if cases else {}
    return {
        **{role: spelt.get(role) for role in CORE_COLUMNS},
        **{role: known[role] for role in ("group", "grader") if role in known},
        "files": list(dict.fromkeys(spelt.get(column, column) for case in cases for column in case.files)),
        "conversation": None,
    }


def file_contents(cases: Sequence[Case]) -> dict[str, bytes]:
    return {file.name: file.content for case in cases for file in case.files.values() if file.content is not None}

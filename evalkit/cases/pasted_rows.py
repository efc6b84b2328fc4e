"""Rows pasted or uploaded into a set that has its own columns."""

from __future__ import annotations

from collections.abc import Sequence

from evalkit.cases.columns import ColumnRoles, Columns, assign_roles, header_score, usual_role
from evalkit.cases.formats.delimited import read_pasted
from evalkit.cases.formats.reading import Reader
from evalkit.cases.formats.table import Table
from evalkit.errors import EvalkitError
from evalkit.types import fold_header

_LINES_SEARCHED = 5


def uploaded_table(name: str, content: bytes, columns: Columns) -> Table:
    return Reader(header_score(columns)).read(content, name)


def headed_table(text: str, headers: Sequence[str], columns: Columns) -> Table | None:
    """Pasted text as a table, if it has headers. One familiar word among other cells is a case's own text."""
    score, ours = header_score(columns), set(map(fold_header, headers))
    lines = [line for line in text.splitlines() if line.strip()][:_LINES_SEARCHED]
    for position, line in enumerate(lines):
        for separator in "\t" if "\t" in line else ";,|":
            cells = [cell.strip('" \ufeff') for cell in line.split(separator) if cell.strip()]
            known = [fold_header(cell) in ours or usual_role(cell) is not None for cell in cells]
            leads = position == 0 and cells and (all(known) or (score(cells[:1]) and len(cells) > 1))
            if leads or score(cells) > 1:
                return read_pasted(text, score)
    return None


def match_columns(table: Table, headers: Sequence[str], roles: ColumnRoles, columns: Columns) -> dict[str, str]:
    """Where each of the table's columns goes: under the header with the same role or name, or under its own."""
    by_fold = {fold_header(header): header for header in headers}
    names = {header: by_fold.get(fold_header(header), header) for header in table.headers}
    if roles.single.get("input", "").partition(".")[0] in names.values() and set(names.values()) <= set(headers):
        return names
    shared = {role: name for role, name in columns.items() if isinstance(name, str) and name in names.values()}
    for role, header in assign_roles(table, shared).single.items():
        if header in names and roles.single.get(role) in headers:
            names[header] = roles.single[role]
    if len(set(names.values())) < len(names):
        raise EvalkitError(f"{table.name} has two columns for one of those here. Give it the headers shown below.")
    return names

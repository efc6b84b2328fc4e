"""Rows pasted or uploaded into a set that has its own columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from statistics import median

from evalkit.cases.columns import ColumnRoles, Columns, assign_roles, header_score, usual_role
from evalkit.cases.formats.delimited import Dialect, pasted_cells, read_pasted
from evalkit.cases.formats.reading import Reader
from evalkit.cases.formats.table import Table
from evalkit.errors import EvalkitError
from evalkit.types import as_text, fold_header

_LINES_SEARCHED = 5
_MOST_WORDS_IN_A_HEADER = 4


def uploaded_table(name: str, content: bytes, columns: Columns) -> Table:
    return Reader(header_score(columns)).read(content, name)


def headed_table(text: str, headers: Sequence[str], columns: Columns) -> Table | None:
    """Pasted text as a table, if it has headers. One familiar word among other cells is a case's own text."""
    score, ours = header_score(columns), set(map(fold_header, headers))
    every = [line for line in text.splitlines() if line.strip()]
    if "\t" not in text and every[:1] and every[0] in every[1:] and every[0].isalpha():
        return None  # One of several labels, such as "question".
    lines = every[:_LINES_SEARCHED]
    for position, line in enumerate(lines):
        for separator in "\t" if "\t" in line else ";,|":
            cells = [cell.strip('" \ufeff') for cell in line.split(separator) if cell.strip()]
            known = [fold_header(cell) in ours or usual_role(cell) is not None for cell in cells]
            leads = position == 0 and cells and (all(known) or (score(cells[:1]) and len(cells) > 1))
            if leads or score(cells) > 1:
                return read_pasted(text, score).whole()
    return None


def filled_cells(text: str, *, with_gaps: bool) -> list[list[str]]:
    """`with_gaps` keeps the blank rows above the last filled one, so that each cell lands in its own row."""
    rows = pasted_cells(text)
    filled = [at for at, row in enumerate(rows) if "".join(row).strip()]
    return rows[: filled[-1] + 1] if with_gaps and filled else [rows[at] for at in filled] or [[""]]


def starts_with_headers(text: str) -> bool:
    """A guess. Unfamiliar words count as headers only where they are unlike the cells below them."""
    if headed_table(text, (), {}) is not None:
        return True
    columns = _tops_and_cells(text)
    if any(top in below or not _could_be_header(top) for top, below in columns):
        return False
    return any(len(below) > 1 and _is_unlike(top, below) for top, below in columns)


def unfamiliar_cells(table: Table) -> str | None:
    """A grid in which no header is known, as if it had been pasted whole. Its first row may be a case."""
    if not table.positions or header_score({})(table.headers):
        return None
    at = table.positions.values()
    top = [[row[column] if column < len(row) else "" for column in at] for row in table.top_rows]
    body = [[as_text(row[header]) for header in table.positions] for row in table.rows]
    return "".join(Dialect("\t").line(row, "\n") for row in (*top, *body))


def starts_with_a_case(text: str) -> bool:
    """A guess for a file. Most have headers, so it takes a sign of a case, and none of a header."""
    columns = _tops_and_cells(text)
    if any(top in below for top, below in columns):
        return True
    is_headed = any(len(below) > 1 and _could_be_header(top) and _is_unlike(top, below) for top, below in columns)
    return not is_headed and any(not _could_be_header(top) for top, _ in columns)


def _tops_and_cells(text: str) -> list[tuple[str, list[str]]]:
    first, *rows = [[cell.strip() for cell in row] for row in filled_cells(text, with_gaps=False)]
    return [(top, [row[at] for row in rows if at < len(row) and row[at]]) for at, top in enumerate(first) if top]


def with_headers(text: str) -> str:
    """Cells under headers of our own: the first long column is the input, and the next the answer."""
    rows = filled_cells(text, with_gaps=False)
    width = max(map(len, rows))
    sizes = [sum(len(row[at]) for row in rows if at < len(row)) for at in range(width)]
    asked = next(at for at, size in enumerate(sizes) if 2 * size >= max(sizes))
    roles = {asked + 1 if asked + 1 < width else asked - 1: "expected", asked: "input"}
    headers = [roles.get(at, f"column {at + 1}") for at in range(width)]
    # The tab after a lone header keeps commas in the cases from being taken for separators.
    return "".join(Dialect("\t").line([*row, *[""] * (max(width, 2) - len(row))], "\n") for row in (headers, *rows))


def _could_be_header(cell: str) -> bool:
    is_words = cell[0].isalpha() and "\n" not in cell and cell[-1] not in ".!"
    return is_words and len(cell.split()) <= _MOST_WORDS_IN_A_HEADER


def _is_unlike(top: str, below: Sequence[str]) -> bool:
    """A word above numbers or ids, above sentences, or above labels that each come up again."""
    numbers = not _has_digit(top) and all(map(_has_digit, below))
    sentences = median(len(cell.split()) for cell in below) > 2 * len(top.split()) + 1
    return numbers or sentences or min(Counter(below).values()) > 1


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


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

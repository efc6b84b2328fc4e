"""CSV, TSV and pasted cells."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from evalkit.cases.formats.bad_rows import BadRow
from evalkit.cases.formats.grid import ROWS_SEARCHED, RawSheet, filled, find_header, table_from_grid
from evalkit.cases.formats.limits import MAX_FILE_BYTES, MAX_ROWS, check_shape
from evalkit.cases.formats.table import Change, HeaderScore, Table, numbered
from evalkit.cases.formats.text import Encoding, decode, encoding_notes, unfenced
from evalkit.errors import EvalkitError
from evalkit.types import as_text
from evalkit.wording import clip, count

SEPARATORS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "bar"}

_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(\r\n|\n|\r)', re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"[|: ]*-[-|: ]*\|[-|:\s]*")
_FORMULA = re.compile(r"(?![-+][\d.,]*(?:[eE][-+]?\d+)?%?\Z)[=+\-@\t\r]")
_GUARDABLE = re.compile(f"'*{_FORMULA.pattern}")
_UTF8_FOR_EXCEL = Encoding("utf-8", b"\xef\xbb\xbf")


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    quoted: bool = True
    padded: bool = False
    """A space follows each separator."""

    def parse(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
        quote = '"' if self.quoted else None
        return csv.reader(lines, delimiter=self.separator, quotechar=quote, skipinitialspace=self.padded, strict=strict)

    def line(self, cells: Sequence[str], end: str, like: str = "", same: Container[int] = ()) -> str:
        """A cell is quoted if it must be, or if it is in the line `like`. Those at `same` are copied from there."""
        special = (self.separator, '"', "\n", "\r")
        before = self._as_written(like) if self.quoted and '"' in like else []
        quoted = [cell.startswith('"') for cell in before]
        quoted += [bool(quoted) and all(quoted)] * len(cells)
        written = [
            '"' + cell.replace('"', '""') + '"' if was or cell[:1] == " " or any(m in cell for m in special) else cell
            for cell, was in zip(cells, quoted, strict=False)
        ]
        written = [before[at] if at in same and at < len(before) else cell for at, cell in enumerate(written)]
        return (self.separator + " " * self.padded).join(written) + end

    def _as_written(self, line: str) -> list[str]:
        mark = re.escape(self.separator)
        cell = rf'{mark}{" *" * self.padded}("(?:[^"]+|"")*+"|[^{mark}]*)'
        return re.findall(cell, self.separator + line.rstrip("\r\n"))


@dataclass
class _Document:
    """A parsed file, with each row's own text so that the rows not changed are written back as they were."""

    table: Table
    cells: list[list[str]]
    raw: list[str]
    dialect: Dialect
    prefix: str
    guarded: bool


def read_delimited(content: bytes, name: str, score: HeaderScore, codec: str | None = None) -> Table:
    text, encoding = decode(content, name, codec)
    return _parse(text, encoding, name, score).table


def read_pasted(text: str, score: HeaderScore) -> Table:
    return _parse(text.removeprefix("\ufeff"), Encoding(), "The pasted cells", score).table


def pasted_cells(text: str) -> list[list[str]]:
    """Cells copied from a spreadsheet, which need not have headers."""
    return _split(text.removeprefix("\ufeff"), Dialect("\t"), "The pasted cells")[0]


def csv_bytes(headers: Sequence[str], rows: Iterable[Sequence[Any]], *, separator: str = ",") -> bytes:
    """A CSV file that Excel opens as UTF-8. An apostrophe keeps a cell such as `=2+5` from running as a formula."""
    cells = [[_guard(as_text(value)) for value in row] for row in chain([headers], rows)]
    # Where rows end in LF, a carriage return inside a cell is read back as the cell's own.
    end = "\n" if any("\r" in cell for row in cells for cell in row) else "\r\n"
    dialect = Dialect(separator)
    text = "".join(dialect.line(row, end) for row in cells)
    return _UTF8_FOR_EXCEL.mark + text.encode("utf-8", "backslashreplace")


def revise_delimited(
    content: bytes, old: Table, headers: Sequence[str], changes: Sequence[Change], score: HeaderScore, codec: str | None
) -> bytes:
    """The same file with other rows. Its title, separator, encoding and untouched rows stay as they are."""
    text, encoding = decode(content, old.name, codec)
    document = _parse(text, encoding, old.name, score)
    top = document.cells[old.header_row - 1]
    end = next((end for end in ("\r\n", "\r") if document.raw[old.header_row - 1].endswith(end)), "\n")
    added = [header for header in headers if header not in old.positions]
    positions = {**old.positions, **{header: len(top) + offset for offset, header in enumerate(added)}}
    guard = _guard if document.guarded else str
    lines = document.raw[: old.header_row]
    if added:
        lines[-1] = document.dialect.line([guard(cell) for cell in (*top, *added)], end, lines[-1])
    # Blank rows and the like stay above the row that they were above.
    starts = [old.header_row, *old.numbers]
    for change in changes:
        if change.index is not None:
            lines += document.raw[starts[change.index] : old.numbers[change.index] - 1]
        if change.index is not None and not added and change.row == old.rows[change.index]:
            lines.append(document.raw[old.numbers[change.index] - 1])
            continue
        cells = [""] * (len(top) + len(added))
        for header, position in positions.items():
            cells[position] = guard(as_text(change.row.get(header)))
        like = document.raw[starts[-1 if change.index is None else change.index + 1] - 1]
        was = [] if change.index is None else document.cells[old.numbers[change.index] - 1]
        same = {at for at, (cell, before) in enumerate(zip(cells, was, strict=False)) if cell == before}
        lines.append(document.dialect.line(cells, end, like, same if document.dialect.separator != "|" else ()))
    lines += document.raw[starts[-1] :]
    ended = (line if line.endswith(("\n", "\r")) else line + end for line in lines)
    return encoding.encode(document.prefix + "".join(ended), old.name)


def _guard(cell: str) -> str:
    return f"'{cell}" if _GUARDABLE.match(cell) else cell


def _parse(text: str, encoding: Encoding, name: str, score: HeaderScore) -> _Document:
    stated = _SEP_LINE.match(text)
    prefix = stated[0] if stated else ""
    text = unfenced(text[len(prefix) :].removesuffix("\x1a"))
    dialect = _detect(text, [stated[1]] if stated else list(SEPARATORS), score)
    cells, raw = _split(text, dialect, name)
    if dialect.separator == "|" and any(map(_MARKDOWN_RULE.fullmatch, raw[:ROWS_SEARCHED])):
        cells = [
            [] if _MARKDOWN_RULE.fullmatch(line) else _markdown_cells(row) for row, line in zip(cells, raw, strict=True)
        ]
    guarded = encoding == _UTF8_FOR_EXCEL and not any(_FORMULA.match(cell) for row in cells for cell in row)
    unguarded = _remove_guards(cells) if guarded and "'" in text else 0
    bad = _shifted_rows(cells, name, dialect, score)
    for row in bad:
        cells[row.numbers[0] - 1] = []
    table = table_from_grid(RawSheet(name, cells), score)
    table.bad = bad
    table.notes += encoding_notes(encoding)
    if unguarded:
        table.notes.append(f"Removed the apostrophe that kept {count(unguarded, 'cell')} from being read as a formula.")
    if len(table.headers) == 1 and dialect.separator != "," and any("," in line for line in raw[table.header_row :]):
        table.notes.append("There is one header, so each whole line is one cell, commas included.")
    last = max(table.positions.values())
    if short := [number for number in table.numbers if len(cells[number - 1]) <= last]:
        table.notes.append(f"Found fewer cells than headers in {numbered('row', short)}; the last ones count as blank.")
    return _Document(table, cells, raw, dialect, prefix, guarded)


def _markdown_cells(row: Sequence[str]) -> list[str]:
    """A bar after a backslash is part of its cell."""
    cells: list[str] = []
    for cell in row:
        if cells and cells[-1].endswith("\\"):
            cells[-1] = f"{cells[-1][:-1]}|{cell}"
        else:
            cells.append(cell)
    return [cell.strip() for cell in cells]


def _remove_guards(cells: list[list[str]]) -> int:
    removed = 0
    for row in cells:
        for column, cell in enumerate(row):
            if cell.startswith("'") and _GUARDABLE.match(cell):
                row[column] = cell[1:]
                removed += 1
    return removed


def _detect(text: str, separators: Sequence[str], score: HeaderScore) -> Dialect:
    """The separator that gives familiar headers or, failing that, the most rows of one width."""

    def trial(separator: str) -> tuple[tuple[int, bool, int, int], Dialect]:
        dialect = Dialect(separator)
        lines = io.StringIO(text[:200_000], newline="")
        rows = list(islice(filter(filled, dialect.parse(lines, strict=False)), ROWS_SEARCHED))
        top = find_header(rows, score)
        if top is None:
            return (1, False, 0, 0), dialect  # Nothing but separators.
        header = rows[top]
        padded = len(header) > 1 and separator != "\t" and all(cell.startswith(" ") for cell in header[1:])
        matching = sum(len(row) == len(header) for row in rows[top:])
        return (score(header), len(header) > 1, matching, len(header)), replace(dialect, padded=padded)

    return max(map(trial, separators), key=lambda outcome: outcome[0])[1]


def _split(text: str, dialect: Dialect, name: str) -> tuple[list[list[str]], list[str]]:
    """Each row's cells and its own text."""
    cells: list[list[str]] = []
    raw: list[str] = []
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(text, newline=""):
            taken.append(line)
            yield line

    try:
        for row in dialect.parse(lines()):
            cells.append(row)
            raw.append("".join(taken))
            taken.clear()
            if len(cells) > MAX_ROWS + ROWS_SEARCHED:
                check_shape(name, len(cells), 1)
    except csv.Error:
        # Databases write tab-separated text with no quoting at all, and then every line is a whole row.
        if dialect.separator == "\t" and len({line.count("\t") for line in text.split("\n") if line.strip()}) == 1:
            return _split(text, replace(dialect, quoted=False), name)
        raise EvalkitError(
            f"{name}, row {len(cells) + 1}: a cell starts with a double quote that does not close at its end "
            f'({clip(taken[0], 60)}). Put quotes round the whole cell, and write each quote inside it twice ("").'
        ) from None
    # Where every line break was converted for another system, those inside cells were too.
    if "\r" in text and text.count("\n") in (0, text.count("\r\n")) and raw[0].endswith(("\r\n", "\r")):
        end = "\r\n" if "\n" in text else "\r"
        cells = [[cell.replace(end, "\n") for cell in row] for row in cells]
    return cells, raw


def _shifted_rows(cells: Sequence[Sequence[str]], name: str, dialect: Dialect, score: HeaderScore) -> list[BadRow]:
    """The rows that spill past the headers."""
    top = find_header(cells, score)
    if top is None:
        return []
    header = cells[top]
    width = max(column for column, cell in enumerate(header) if cell.strip()) + 1
    body = [(number, row) for number, row in enumerate(cells[top + 1 :], top + 2) if "".join(row).strip()]
    lengths = Counter(len(row) for _, row in body)
    # Some programs end every row with a separator. One such row among others is a shift.
    allowed = max(len(header), min(lengths, key=lambda length: (-lengths[length], length), default=0))
    mark = SEPARATORS.get(dialect.separator, f"'{dialect.separator}'")
    fix = f"Put double quotes round any cell that holds a {mark}, or give the extra column a header."
    return [
        BadRow(
            (number,), f"{name}, row {number} has {len(row)} cells, but there are only {count(width, 'header')}. {fix}"
        )
        for number, row in body
        if len(row) > width and (len(row) > allowed or filled(row[width:]))
    ]

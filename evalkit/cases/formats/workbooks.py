"""Writing xlsx: a new workbook, or other rows in the user's own."""

from __future__ import annotations

import io
import re
import zipfile
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any

from evalkit.cases.formats.cell_values import CellValue, typed_like
from evalkit.cases.formats.sheets import opening
from evalkit.cases.formats.table import Change, Table
from evalkit.errors import EvalkitError
from evalkit.placeholders import option_letter
from evalkit.types import as_text

MAX_CELL_LENGTH = 32_767

_LONGEST_ESCAPE = len("_x0000_")
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
# The parts that openpyxl writes back as it found them, and those that a spreadsheet makes again by itself.
_SAFE_PART = re.compile(
    r"\[Content_Types\]\.xml|.*/|.*\.rels|docProps/.*|xl/(workbook|styles|sharedStrings|calcChain)\.xml"
    r"|xl/(worksheets|theme|tables|printerSettings)/[^/]+|xl/persons/person\.xml"
)


def xlsx_bytes(
    sheets: Mapping[str, tuple[Sequence[str], Iterable[Sequence[Any]]]],
    *,
    choices: Mapping[str, Sequence[str]] | None = None,
) -> bytes:
    """A workbook with a sheet per `(headers, rows)`. Text stays text: `=2+5` is no formula, `007` no number.

    `choices` gives the columns that it names a dropdown.
    """
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font

    book = Workbook(write_only=True)
    for title, (headers, rows) in sheets.items():
        sheet = book.create_sheet(re.sub(r"[\\/*?:\[\]]", " ", title)[:31].strip(" '") or "Sheet")
        body = [[_storable(value, headers[at]) for at, value in enumerate(row)] for row in rows]
        _lay_out(sheet, headers, body, choices or {})
        styles = {kind: WriteOnlyCell(sheet) for kind in ("header", "text", "other")}
        for kind, model in styles.items():
            model.alignment = Alignment(wrap_text=True, vertical="top")
            model.number_format = "General" if kind == "other" else "@"
        styles["header"].font = Font(name="Calibri", size=11, bold=True)
        for number, row in enumerate([[_storable(header, header) for header in headers], *body]):
            cells = [WriteOnlyCell(sheet) for _ in row]
            for cell, value in zip(cells, row, strict=True):
                kind = "header" if number == 0 else "text" if isinstance(value, str | None) else "other"
                _put(cell, value, styles[kind])
            sheet.append(cells)
    return _saved(book)


def continued(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> tuple[list[str], list[Sequence[object]]]:
    """The table, with whatever a cell can't hold carried on in columns at the right: `reply (part 2)` and so on."""
    cells = [[_cell_sized(value) for value in row] for row in rows]
    most = [max((len(row[at]) for row in cells), default=1) for at in range(len(headers))]
    more = [(at, part) for at, parts in enumerate(most) for part in range(1, parts)]
    return (
        [*headers, *(f"{headers[at]} (part {part + 1})" for at, part in more)],
        [
            [*(parts[0] for parts in row), *(row[at][part] if row[at][part:] else None for at, part in more)]
            for row in cells
        ],
    )


def _cell_sized(value: object) -> Sequence[object]:
    text, parts = as_text(value) if isinstance(value, str | list | dict) else "", []
    while len(text) * _LONGEST_ESCAPE > MAX_CELL_LENGTH and _stored_length(text) > MAX_CELL_LENGTH:
        lengths = range(MAX_CELL_LENGTH + 1)
        fits = bisect_right(lengths, MAX_CELL_LENGTH, key=lambda length: _stored_length(text[:length])) - 1
        parts.append(text[:fits])
        text = text[fits:]
    return [*parts, text] if parts else [value]


def _stored_length(text: str) -> int:
    """A spreadsheet counts an emoji as two."""
    return len(_escaped(text).encode("utf-16-le")) // 2


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _lay_out(
    sheet: Any, headers: Sequence[str], body: Sequence[Sequence[Any]], choices: Mapping[str, Sequence[str]]
) -> None:
    from openpyxl.worksheet.datavalidation import DataValidation

    sheet.freeze_panes = "A2"
    for column, header in enumerate(headers):
        letter = option_letter(column)
        longest = max([len(header), *(len(str(row[column] or "")) for row in body[:200])])
        sheet.column_dimensions[letter].width = min(70, max(10, longest + 2))
        if header in choices and body:
            rule = DataValidation(type="list", formula1=f'"{",".join(choices[header])}"', allow_blank=True)
            rule.add(f"{letter}2:{letter}{len(body) + 1}")
            sheet.data_validations.append(rule)


def fragile_parts(content: bytes) -> str | None:
    """What this workbook holds that saving it through openpyxl would lose."""
    with opening("The workbook"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        sheets = [archive.read(name) for name in names if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
    if any(re.search(rb"<(\w+:)?f[ >/]", sheet) for sheet in sheets):
        return "holds formulas"
    # Google Sheets gives every sheet a drawing with nothing in it.
    others = [name for name in names if not _SAFE_PART.fullmatch(name) and not _is_empty_drawing(content, name)]
    if others or any(b"<extLst" in sheet for sheet in sheets):
        return "holds charts, pictures, comments, macros or other extras"
    return None


def revise_xlsx(content: bytes, old: Table, headers: Sequence[str], changes: Sequence[Change]) -> bytes:
    """Set only the cells that changed. A deleted row is left blank and new rows go last, so that nothing moves."""
    from openpyxl import load_workbook
    from openpyxl.cell.cell import MergedCell

    with opening(old.name):
        book = load_workbook(io.BytesIO(content), rich_text=True)
    sheet: Any = book[str(old.sheet)]
    stood = _values(sheet) if fragile_parts(content) else None
    columns = {header: position + 1 for header, position in old.positions.items()}
    old_right = right = max(columns.values())
    for header in headers:
        if header not in columns:
            columns[header] = right = right + 1
            _put(
                _unmerged(sheet, old.header_row, right),
                _storable(header, header),
                sheet.cell(old.header_row, old_right),
            )
    kept = {change.index for change in changes}
    removed = [Change(index, {}) for index in range(len(old.rows)) if index not in kept]
    old_bottom = bottom = max(old.numbers, default=old.header_row)
    for change in (*removed, *changes):
        before = {} if change.index is None else old.rows[change.index]
        bottom += change.index is None
        number = bottom if change.index is None else old.numbers[change.index]
        for header, column in columns.items():
            text = as_text(change.row.get(header))
            if not change.row and isinstance(sheet.cell(number, column), MergedCell):
                continue  # The block can stay merged across a deleted row.
            if change.index is None or text != as_text(before.get(header)):
                cell = _unmerged(sheet, number, column)
                last = sheet.cell(old_bottom, column) if old.rows else cell
                model = last if change.index is None else cell
                typed = typed_like(text, last.value if cell.value is None else cell.value, model.number_format)
                _put(cell, _storable(text, header) if typed is None else typed, model)
    if stood is None:
        _extend_tables(sheet, old_bottom, bottom)
        return _saved(book)
    from evalkit.cases.formats.sheet_xml import with_cells

    changed = {name: value for name, value in _values(sheet).items() if repr(value) != repr(stood.get(name))}
    return with_cells(content, sheet.title, changed, [block.coord for block in sheet.merged_cells.ranges], book.epoch)


def _values(sheet: Any) -> dict[str, CellValue]:
    return {cell.coordinate: cell.value for row in sheet.iter_rows() for cell in row}


def _is_empty_drawing(content: bytes, name: str) -> bool:
    return name.startswith("xl/drawings/drawing") and b"Anchor" not in zipfile.ZipFile(io.BytesIO(content)).read(name)


def _storable(value: Any, header: str) -> str | float | None:
    if value is None or isinstance(value, bool) or (isinstance(value, int | float) and abs(value) < 1e15):
        return value
    text = _escaped(as_text(value))
    if len(text) > MAX_CELL_LENGTH:
        raise EvalkitError(
            f"A cell of '{header}' holds more than the {MAX_CELL_LENGTH:,} characters that a spreadsheet allows. "
            "Save as .jsonl or .csv instead."
        )
    return text or None


def _put(cell: Any, value: CellValue, styled_like: Any) -> None:
    cell._style = copy(styled_like._style)  # noqa: SLF001
    cell.value = value
    if isinstance(value, str):
        cell.data_type = "s"


def _unmerged(sheet: Any, row: int, column: int) -> Any:
    """The cell, freed from any merged block. The block's other cells keep its value."""
    for block in list(sheet.merged_cells.ranges):
        if block.min_row <= row <= block.max_row and block.min_col <= column <= block.max_col:
            first = sheet.cell(block.min_row, block.min_col)
            sheet.unmerge_cells(block.coord)
            for place in block.cells:
                _put(sheet.cell(*place), first.value, first)
    return sheet.cell(row, column)


def _extend_tables(sheet: Any, old_bottom: int, bottom: int) -> None:
    """Let an Excel table or a filter that ended at the last row take in the new ones."""
    tables = list(sheet.tables.values())
    for part in (sheet.auto_filter, *tables, *(table.autoFilter for table in tables)):
        if part is not None and part.ref:
            part.ref = re.sub(rf"(?<=[A-Z]){old_bottom}$", str(bottom), part.ref)


def _saved(book: Any) -> bytes:
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()

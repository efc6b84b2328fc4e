"""Reading xlsx, xls and ods."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from evalkit.cases.formats.grid import ROWS_SEARCHED, Merge, RawSheet, filled, table_from_grid
from evalkit.cases.formats.limits import MAX_UNPACKED_BYTES, check_bytes, check_shape
from evalkit.cases.formats.numberformats import shown
from evalkit.cases.formats.table import HeaderScore, SheetUnclear, Table, numbered
from evalkit.errors import EvalkitError
from evalkit.types import fold_header
from evalkit.wording import did_you_mean, listing

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MERGE = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_HIDDEN_ROW = re.compile(rb'<row r="(\d+)"[^>]* hidden="(?:1|true)"')
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_LAST_SHEET_ROW = 1_048_576


class _Xlsx:
    """Through openpyxl, which alone gives number formats."""

    def __init__(self, content: bytes) -> None:
        from openpyxl.reader.excel import ExcelReader

        reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        reader.read()
        self.archive, self.book = reader.archive, reader.wb
        self.visible = {sheet.title: sheet.sheet_state == "visible" for sheet in self.book.worksheets}

    def rows(self, title: str) -> Iterator[list[str]]:
        sheet: Any = self.book[title]
        sheet.reset_dimensions()  # Some programs state too small a size, and rows would be lost.
        for row in sheet.iter_rows():
            yield [_cell_text(cell) for cell in row]

    def grid(self, title: str, name: str) -> tuple[RawSheet, list[str]]:
        from openpyxl.worksheet.cell_range import CellRange

        sheet: Any = self.book[title]
        source = self.archive.read(sheet._worksheet_path)  # noqa: SLF001
        if b"<f" in source and (formula := _UNCALCULATED.search(source)):
            raise EvalkitError(
                f"{name}, cell {formula[1].decode()} holds a formula whose result was never saved. "
                "Open the file in a spreadsheet and save it again."
            )
        check_shape(name, source.count(b"</c></row>") - ROWS_SEARCHED, 1)
        blocks = (CellRange(match.decode()) for match in _MERGE.findall(source))
        merges = [Merge(block.min_row - 1, block.min_col - 1, block.max_row - 1, block.max_col - 1) for block in blocks]
        grid = RawSheet(name, _limited(self.rows(title), name), merges)
        hidden = [int(number) for number in _HIDDEN_ROW.findall(source)]
        hidden = [number for number in hidden if number <= len(grid.cells) and filled(grid.cells[number - 1])]
        return grid, [f"Included {numbered('row', hidden)}, hidden in the sheet."] if hidden else []


class _OldWorkbook:
    """xls, xlsb and ods through calamine, which gives stored values only."""

    def __init__(self, content: bytes) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self.book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.visible = {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in self.book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        self.has_numbers = False

    def rows(self, title: str) -> Iterator[list[str]]:
        for row in self.book.get_sheet_by_name(title).to_python(skip_empty_area=False):
            self.has_numbers |= not all(isinstance(value, str | bool) for value in row)
            yield [shown(value) for value in row]

    def grid(self, title: str, name: str) -> tuple[RawSheet, list[str]]:
        sheet = self.book.get_sheet_by_name(title)
        check_shape(name, sheet.height - ROWS_SEARCHED, sheet.width)
        self.has_numbers = False
        grid = RawSheet(
            name, _limited(self.rows(title), name), [Merge(*a, *b) for a, b in sheet.merged_cell_ranges or ()]
        )
        note = "Numbers and dates are read as stored, so 50% is 0.5. Save the file as xlsx to read them as shown."
        return grid, [note] if self.has_numbers else []


def read_workbook(content: bytes, name: str, score: HeaderScore, sheet: str | int | None, *, is_xlsx: bool) -> Table:
    with opening(name):
        if content.startswith(b"PK"):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
            check_bytes(f"{name}, unpacked,", unpacked, MAX_UNPACKED_BYTES)
        book = _Xlsx(content) if is_xlsx else _OldWorkbook(content)
        title = _find_sheet(book, name, score) if sheet is None else _named_sheet(list(book.visible), name, sheet)
        several = len(book.visible) > 1
        grid, notes = book.grid(title, f"{name}, sheet '{title}'" if several else name)
        if b"opendocument" in content[:200]:
            grid.merges = list(_ods_merges(content, title))
    table = table_from_grid(grid, score)
    table.sheet, table.sheets = title, list(book.visible)
    if several and sheet is None:
        others = listing((other for other in book.visible if other != title), quote=True)
        table.notes.insert(0, f"Read the sheet '{title}', and not {others}.")
    table.notes += notes
    return table


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Spreadsheet libraries warn about parts that do not matter here, and raise every kind of error on damage."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except EvalkitError:
        raise
    except Exception:
        raise EvalkitError(
            f"{name} is damaged, or is protected by a password. Open it in a spreadsheet and save a plain xlsx copy."
        ) from None


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value) if value and "_x" in value else value or ""
    return shown(value, cell.number_format)


def _limited(rows: Iterable[list[str]], name: str) -> list[list[str]]:
    """The rows without the blank cells that formatting leaves after them."""
    cells, used, widest = [], 0, 0
    for row in islice(rows, _LAST_SHEET_ROW):
        while row and not row[-1]:
            row.pop()
        used, widest = used + bool(row), max(widest, len(row))
        check_shape(name, used - ROWS_SEARCHED, widest)
        cells.append(row)
    return cells


def _named_sheet(titles: list[str], name: str, sheet: str | int) -> str:
    if found := [title for title in titles if fold_header(title) == fold_header(str(sheet))]:
        return str(sheet) if sheet in titles else found[0]
    hint = f"Give its name: {listing(titles, last='or', quote=True)}." if isinstance(sheet, int) else ""
    raise SheetUnclear(f"{name} has no sheet called '{sheet}'. {hint or did_you_mean(str(sheet), titles)}", titles)


def _find_sheet(book: _Xlsx | _OldWorkbook, name: str, score: HeaderScore) -> str:
    titles = [title for title, visible in book.visible.items() if visible] or list(book.visible)
    if len(titles) == 1:
        return titles[0]
    starts = {title: [row for row in islice(book.rows(title), 2 * ROWS_SEARCHED) if filled(row)] for title in titles}
    used = [title for title in titles if starts[title]]
    likely = [title for title in used if any(map(score, starts[title][:-1]))] or used or titles[:1]
    if len(likely) > 1:
        raise SheetUnclear(
            f"{name} has several sheets that could hold the cases: {listing(likely, quote=True)}. "
            f'Choose one, as in sheet="{likely[0]}".',
            titles,
        )
    return likely[0]


def _ods_merges(content: bytes, title: str) -> Iterator[Merge]:
    """calamine does not report an ods file's merged cells."""
    from xml.etree import ElementTree

    source = zipfile.ZipFile(io.BytesIO(content)).read("content.xml")
    if b"-spanned" not in source:
        return
    prefix = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

    def number(element: Any, attribute: str) -> int:
        return int(element.get(f"{prefix}number-{attribute}", 1))

    sheets = ElementTree.fromstring(source).iter(f"{prefix}table")
    top = 0
    for row in next(sheet for sheet in sheets if sheet.get(f"{prefix}name") == title).iter(f"{prefix}table-row"):
        left = 0
        for cell in row:
            height, width = number(cell, "rows-spanned"), number(cell, "columns-spanned")
            if height * width > 1:
                yield Merge(top, left, top + height - 1, left + width - 1)
            left += number(cell, "columns-repeated")
        top += number(row, "rows-repeated")

"""Finding the table in a grid of cells: under any title, past blank rows, across merged cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from evalkit.cases.formats.limits import check_shape
from evalkit.cases.formats.table import HeaderScore, Table, numbered, tidy_header
from evalkit.errors import EvalkitError
from evalkit.placeholders import option_letter
from evalkit.types import fold_header
from evalkit.wording import count

ROWS_SEARCHED = 50


class Merge(NamedTuple):
    """A block of merged cells, from 0, both ends included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class RawSheet:
    """Text as a spreadsheet shows it, from cell A1."""

    name: str
    cells: list[list[str]]
    merges: Sequence[Merge] = ()


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell and not cell.isspace())


def find_header(cells: Sequence[Sequence[str]], score: HeaderScore) -> int | None:
    """The index of the header row, or None in an empty grid."""
    used = list(islice((index for index, row in enumerate(cells) if filled(row)), ROWS_SEARCHED))
    if not used:
        return None
    best = max(used, key=lambda index: (score(cells[index]), filled(cells[index]) > 1))
    known, width = score(cells[best]), filled(cells[best])
    # One familiar word may be a case's own text, so the rows above it must look like a title.
    widest = max(filled(cells[index]) for index in used)
    stands_apart = best == used[0] or not filled(cells[best - 1]) or (widest == 1 and best == used[1])
    if known > 1 or (known and (stands_apart or all(filled(row) < width for row in cells[:best]))):
        return best
    return next(index for index in used if filled(cells[index]) * 2 > widest)


def table_from_grid(grid: RawSheet, score: HeaderScore) -> Table:
    top = find_header(grid.cells, score)
    if top is None:
        raise EvalkitError(f"{grid.name} is empty. Put the headers in the first row, with a row per case below them.")
    titles = [index + 1 for index in range(top) if filled(grid.cells[index])]
    notes = [f"Skipped {numbered('row', titles)}, above the headers in row {top + 1}."] if titles else []
    bottom = max((merge.bottom for merge in grid.merges if merge.top == top), default=top)
    labels = _header_cells(grid, top, bottom)
    # A row that is only the lower part of merged cells holds nothing of its own, so this comes before filling them.
    used = [index for index in range(bottom + 1, len(grid.cells)) if "".join(grid.cells[index]).strip()]
    bands = _spread_merges(grid, bottom, labels, notes)
    used = [index for index in used if index not in bands]
    repeats = {index for index in used if grid.cells[index] == grid.cells[top] and filled(labels) > 1}
    if repeats:
        notes.append(f"Skipped {numbered('row', sorted(index + 1 for index in repeats))}, where the headers repeat.")
        used = [index for index in used if index not in repeats]
    body = [grid.cells[index] for index in used]
    positions = _name_columns(f"{grid.name}, row {top + 1}", labels, body, notes)
    check_shape(grid.name, len(body), len(positions))
    rows = [
        {header: row[at] if at < len(row) and row[at].strip() else None for header, at in positions.items()}
        for row in body
    ]
    numbers = [index + 1 for index in used]
    table = Table(grid.name, list(positions), rows, numbers, notes=notes, header_row=bottom + 1, positions=positions)
    table.top_rows = grid.cells[: bottom + 1]
    return table


def _header_cells(grid: RawSheet, top: int, bottom: int) -> list[str]:
    """The headers. Where they take two rows, `Expected` merged above `total` gives `Expected.total`."""
    levels = [[tidy_header(cell) for cell in row] for row in grid.cells[top : bottom + 1]]
    width = max(map(len, levels))
    levels = [level + [""] * (width - len(level)) for level in levels]
    for merge in grid.merges:
        if merge.top == merge.bottom == top < bottom:
            for column in range(merge.left, min(merge.right + 1, width)):
                levels[0][column] = levels[0][merge.left]
    return [".".join(filter(None, parts)) for parts in zip(*levels, strict=True)]


def _spread_merges(grid: RawSheet, header: int, labels: Sequence[str], notes: list[str]) -> set[int]:
    """Give each merged cell its block's value. Returns the rows that are one band across the table."""
    named = [column for column, label in enumerate(labels) if label]
    bands: set[int] = set()
    spread = 0
    for top, left, bottom, right in grid.merges:
        if not header < top < len(grid.cells) or left >= len(grid.cells[top]) or not grid.cells[top][left]:
            continue
        if len(named) > 1 and left <= named[0] and right >= named[-1]:
            bands.add(top)
            continue
        spread += 1
        columns = [column for column in named if left <= column <= right]
        for row in grid.cells[top : bottom + 1]:
            row.extend([""] * (len(labels) - len(row)))
            for column in columns:
                row[column] = grid.cells[top][left]
    if spread:
        notes.append(f"Repeated the value of {count(spread, 'merged cell')} in each row covered.")
    if bands:
        notes.append(f"Skipped {numbered('row', sorted(top + 1 for top in bands))}, merged across the whole table.")
    return bands


def _name_columns(place: str, labels: Sequence[str], body: Sequence[Sequence[str]], notes: list[str]) -> dict[str, int]:
    positions: dict[str, int] = {}
    seen: dict[str, int] = {}
    for column in range(max(len(labels), max(map(len, body), default=0))):
        header = labels[column] if column < len(labels) else ""
        if not header:
            if not any(column < len(row) and row[column].strip() for row in body):
                continue
            header = f"column {option_letter(column)}"
            notes.append(f"Column {option_letter(column)} has no header, so it is called '{header}'.")
        first = seen.setdefault(fold_header(header), column)
        if first == 0 < column and "." in header and all(row[:1] == row[column : column + 1] for row in body):
            continue  # pandas wrote its index, which was also a column.
        if first != column:
            raise EvalkitError(
                f"{place}: columns {option_letter(first)} and {option_letter(column)} are both headed '{header}'. "
                "Rename or delete one of them."
            )
        positions[header] = column
    return positions

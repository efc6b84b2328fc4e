"""A table: what every reader gives and every writer takes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from evalkit.cases.formats.bad_rows import BadRow, refusal
from evalkit.errors import EvalkitError
from evalkit.types import Json
from evalkit.wording import listing

HeaderScore: TypeAlias = Callable[[Sequence[str]], int]
"""How many of a row's cells are headers that the caller expects; 0 where it can't be the header row."""


def no_known_headers(cells: Sequence[str]) -> int:
    return 0


class SheetUnclear(EvalkitError):
    """Only the user can say which of these sheets, or lists in a document, holds the cases."""

    def __init__(self, message: str, sheets: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.sheets = list(sheets)


@dataclass
class Table:
    """Rows of plain JSON values by header. Every row has every header, and a blank is None."""

    name: str
    headers: list[str]
    rows: list[Json]
    numbers: Sequence[int] = ()
    """Where each row is in its source, as a spreadsheet or an editor numbers it."""
    unit: str = "row"
    notes: list[str] = field(default_factory=list)
    """What the reader chose or skipped, to show to the user."""
    sheet: str | None = None
    header_row: int = 0
    """In a grid, the number of the last row that holds headers."""
    top_rows: Sequence[Sequence[str]] = ()
    """In a grid, the rows down to that one, as they were written."""
    positions: Mapping[str, int] = field(default_factory=dict)
    """In a grid, each header's column, from 0."""
    contents: Mapping[str, bytes] = field(default_factory=dict)
    """Files that came with the table, by the name that its cells give them."""
    sheets: Sequence[str] = ()
    """All that the source has."""
    bad: list[BadRow] = field(default_factory=list)
    """Rows of the source that could not be read, and are not among `rows`."""

    def __post_init__(self) -> None:
        self.numbers = self.numbers or range(1, len(self.rows) + 1)

    def whole(self) -> Table:
        """This table, unless a row is missing from it."""
        if self.bad:
            raise refusal(self.bad, self.unit, some_are_good=bool(self.rows))
        return self

    def place(self, *indexes: int) -> str:
        """`tickets.csv, rows 4 and 9`, for the rows at these indexes."""
        return f"{self.name}, {numbered(self.unit, [self.numbers[index] for index in indexes])}"


@dataclass(frozen=True)
class Change:
    """One row of a revised table. `index` is the row that it was in the old table, or None for a new one."""

    index: int | None
    row: Json


def numbered(unit: str, numbers: Iterable[int]) -> str:
    """`row 4`, `rows 4 and 9`."""
    found = list(numbers)
    return f"{unit}{'' if len(found) == 1 else 's'} {listing(found, limit=8)}"


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def tidy_header(header: object) -> str:
    """A header on one line, without the invisible characters that copying leaves behind."""
    return " ".join(str(header).replace("\ufeff", "").replace("\u200b", "").split())

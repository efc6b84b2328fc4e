"""Finding a redacted column in an output by its header, since the rows may be ones that evalkit never saw."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import unescape

from evalkit.evidence.redact.name_use import WordInText
from evalkit.evidence.redact.words import Span, marked
from evalkit.topics.english import GLUE_WORDS
from evalkit.types import fold_header

_TABLE = re.compile(r"<table\b(?:(?!<table\b).)*?</table>", re.IGNORECASE | re.DOTALL)
_ROW = re.compile(r"<tr\b.*?</tr>", re.IGNORECASE | re.DOTALL)
_CELL = re.compile(r"<(t[dh])\b([^<>]*)>(.*?)</t[dh]>", re.IGNORECASE | re.DOTALL)
_MERGED = re.compile(r"\b(?:col|row)span\b", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_AS_KEY = re.compile(r"""\\?["']|[ \t]*[:=]""")
_NOTHING = ("", "...", "…", "nan", "none", "<na>")
_LEAST_GLUE = 2


@dataclass(frozen=True)
class _Cell:
    is_header: bool
    is_merged: bool
    text: str
    span: Span


@dataclass(frozen=True)
class Tables:
    """What the tables in some HTML hold under or beside a redacted header."""

    html: str
    """With those cells withheld."""
    values: list[tuple[str, str]]
    """Each with its header."""
    rest: str
    """The HTML without the tables that could be read. One with merged cells stays, as its columns can't be told."""


class Headers:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(map(fold_header, names))
        spelt = "|".join(r"[ _-]+".join(map(re.escape, name.split())) for name in sorted(self._names)) or "(?!)"
        self._pattern = re.compile(rf"(?:(?<!\w)|(?<=\\[nt]))(?:{spelt})(?:_[xy])?(?!\w)", re.IGNORECASE)

    def mentioned_in(self, text: str) -> bool:
        return bool(self._pattern.search(text))

    def label_something_in(self, text: str) -> bool:
        """As a key or a column's header does, and unlike `customer` in a sentence or a greeting."""
        for line in filter(self.mentioned_in, text.split("\n")):
            is_prose = len(GLUE_WORDS.intersection(line.lower().split())) >= _LEAST_GLUE
            for match in self._pattern.finditer(line):
                is_greeted = WordInText(line, match.span()).follows_greeting
                if not is_greeted and (not is_prose or _AS_KEY.match(line, match.end())):
                    return True
        return False

    def in_tables(self, html: str) -> Tables:
        found: list[tuple[str, _Cell]] = []
        read: list[Span] = []
        for table in _TABLE.finditer(html):
            rows = [_cells(html, row.span()) for row in _ROW.finditer(html, *table.span())]
            cells = list(self._labelled(rows)) if _is_a_grid(rows) else None
            if cells is not None:
                found += cells
                read.append(table.span())
        found = [(header, cell) for header, cell in found if cell.text.lower() not in _NOTHING or "<img" in html]
        values = [(header, cell.text) for header, cell in found if header]
        return Tables(marked(html, [cell.span for _, cell in found]), values, marked(html, read))

    def _labelled(self, rows: list[list[_Cell]]) -> Iterator[tuple[str, _Cell]]:
        """The header is left empty where the cell may be no value of its column, but a figure about it."""
        body = [row for row in rows if not all(cell.is_header for cell in row)]
        for number, row in enumerate(rows):
            is_heading = row not in body[:1] and all(cell.is_header for cell in row)
            for place, cell in enumerate(row):
                if not self._pattern.fullmatch(cell.text):
                    continue
                # Above the index, pandas writes the name of a pivoted column, whose values then head the others.
                is_above_index = bool(body) and body[0][place].is_header
                if (cell.is_header and not is_heading) or (is_heading and is_above_index):
                    yield from (("", beside) for beside in row[place + 1 :])
                if is_heading or (number == 0 and not any(first.is_header for first in row)):
                    below = (other[place] for other in rows[number + 1 :])
                    yield from (("" if under.is_header else cell.text, under) for under in below)
                elif not cell.is_header:
                    yield from (("", beside) for beside in row[place + 1 : place + 2])


def _cells(html: str, row: Span) -> list[_Cell]:
    return [
        _Cell(
            cell[1].lower() == "th",
            bool(_MERGED.search(cell[2])),
            unescape(_TAG.sub("", cell[3])).strip(),
            cell.span(3),
        )
        for cell in _CELL.finditer(html, *row)
    ]


def _is_a_grid(rows: list[list[_Cell]]) -> bool:
    return len(set(map(len, rows))) == 1 and bool(rows[0]) and not any(cell.is_merged for row in rows for cell in row)

"""Readying a page's tables for a phone and for paper: where one has no room for its columns, each row becomes a block.

It works on finished HTML, so that it serves a notebook's own tables as it does evalkit's. `page.css` does the rest.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape, unescape
from operator import itemgetter
from unicodedata import east_asian_width

_TAG = re.compile(r"""<(/?)([a-zA-Z][\w-]*)((?:[^>"']|"[^"]*"|'[^']*')*)>""")
"""Every tag is matched, so that nothing inside an attribute is taken for one."""
_SPAN = re.compile(r'\b(col|row)span="(\d{1,3})"')
_BREAKS = frozenset({"br", "div", "p", "li", "tr"})
_LETTER_PX, _GAP_PX = 7, 16
_PROSE_LETTERS = 24
"""A column with longer lines than this wraps them, and reads badly if it is narrower."""
_PHONE_PX = 420
"""On a phone, such a column shares the width with no other."""
_WIDEST_PX = 800
"""On a desktop a table stays one, and scrolls if it must."""


@dataclass
class _Cell:
    column: int
    span: int
    heads: bool
    mark_at: int
    """Where in the page an attribute can be added to it."""
    text: str = ""

    @property
    def lines(self) -> list[str]:
        return [" ".join(line.split()) for line in unescape(self.text).split("\0")]


@dataclass
class _Table:
    start: int
    end: int = 0
    rows: list[list[_Cell]] = field(default_factory=list)
    taken: set[tuple[int, int]] = field(default_factory=set)
    """By row and column, with the places that a cell spans."""
    lays_itself_out: bool = False
    open_cell: _Cell | None = None

    def add(self, tag: re.Match[str]) -> _Cell:
        spans = {way: max(int(number), 1) for way, number in _SPAN.findall(tag[3])}
        row, last = len(self.rows), self.rows[-1][-1:]
        column = last[0].column + last[0].span if last else 0
        while (row, column) in self.taken:
            column += 1
        cell = _Cell(column, spans.get("col", 1), tag[2] == "th", tag.end(2))
        self.taken |= {(row + down, column + at) for down in range(1, spans.get("row", 1)) for at in range(cell.span)}
        self.rows[-1].append(cell)
        self.lays_itself_out |= " data-label=" in tag[3]
        return cell


def stackable(html: str) -> str:
    """`html` is well formed, as a template's or a sanitiser's is. A table that labels its own cells is left alone."""
    pieces, done = [], 0
    additions = (addition for table in _tables(html) for addition in _additions(table))
    for place, addition in sorted(additions, key=itemgetter(0)):
        pieces += [html[done:place], addition]
        done = place
    return "".join([*pieces, html[done:]])


def _tables(html: str) -> Iterator[_Table]:
    within: list[_Table] = []
    done = 0
    for tag in _TAG.finditer(html, 0, html.rfind("</table>") + len("</table>")):
        closes, name = bool(tag[1]), tag[2]
        for cell in filter(None, (table.open_cell for table in within)):
            cell.text += html[done : tag.start()] + ("\0" if name in _BREAKS else "▣" if name == "img" else "")
        done = tag.end()
        if name == "table" and not closes:
            within.append(_Table(tag.start()))
        elif name == "table" and within:
            within[-1].end = tag.end()
            yield within.pop()
        elif name == "tr" and within and not closes:
            within[-1].rows.append([])
        elif name in ("td", "th") and within and within[-1].rows:
            within[-1].open_cell = None if closes else within[-1].add(tag)


def _additions(table: _Table) -> Iterator[tuple[int, str]]:
    top = next((at for at, row in enumerate(table.rows) if not all(cell.heads for cell in row)), None)
    if top is None or table.lays_itself_out:
        return
    headers, body = ([cell for row in rows for cell in row] for rows in (table.rows[:top], table.rows[top:]))
    labels, letters = defaultdict[int, list[str]](list), defaultdict[int, int](int)
    for cell in headers:
        for column in range(cell.column, cell.column + cell.span):
            labels[column] += filter(None, cell.lines)
    for cell in (cell for cell in (*headers, *body) if cell.span == 1):
        letters[cell.column] = max(letters[cell.column], *map(_width, cell.lines))
    needed = sum(min(most, _PROSE_LETTERS) * _LETTER_PX + _GAP_PX for most in letters.values())
    if max(letters.values(), default=0) > _PROSE_LETTERS:
        needed = max(needed, _PHONE_PX) if len(letters) > 1 else 0
    # A container query can compare a width only with the container's font size.
    yield table.start, f'<div class="ek-fit" style="font-size: {min(needed, _WIDEST_PX) / 10:g}px">'
    for cell in headers:
        yield cell.mark_at, ' data-fit="header"'
    for cell in body:
        label = "" if cell.heads or cell.span > 1 else " ".join(labels[cell.column])
        prose = cell.span > 1 or letters[cell.column] > _PROSE_LETTERS
        if prose and cell.column == 0 and cell is not body[0] and len(label) > _PROSE_LETTERS:
            label = ""  # It is the table's title, and once is enough.
        fit = "empty" if not any(cell.lines) else "prose" if prose else "brief"
        yield cell.mark_at, f' data-fit="{fit}"' + (f' data-label="{escape(label)}"' if label else "")
    yield table.end, "</div>"


def _width(line: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in line[: _PROSE_LETTERS + 1])

"""The memo, as HTML and as blocks of Markdown."""

from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import east_asian_width

from markupsafe import Markup

from evalkit.analysis.criteria import status_words
from evalkit.analysis.judge_doubts import criteria_proviso
from evalkit.comparison.costs.view import cost_note, cost_title
from evalkit.comparison.costs.words import about, dollars
from evalkit.comparison.memo.summary import Memo
from evalkit.ui.render import render
from evalkit.ui.tables import Block, Heading
from evalkit.wording import listing

STYLES = ("comparison/memo.css",)

_PAGE = Markup('<section class="ek-memo ek-memo-{}">{}</section>\n<h2 class="ek-appendix">Appendix</h2>\n')
_PRINT_SIZES = ((2_100, "roomy"), (3_100, "full"), (4_100, "dense"), (5_000, "packed"))
"""Up to how many letters each size of print fits on one sheet, A4 or Letter."""
_LEGIBLE = 4_100


class _Limits(NamedTuple):
    options: int
    criteria: int
    slices: int
    doubts: int
    remarks: int


_USUAL, _TIGHT = _Limits(5, 4, 3, 4, 2), _Limits(3, 2, 1, 2, 1)


def memo_html(memo: Memo, own_words: str = "") -> str:
    """With the heading of whatever follows it. A crowded memo lists less before its print gets small."""
    body = _body(memo, own_words, _USUAL)
    if _letters(body) > _LEGIBLE:
        body = _body(memo, own_words, _TIGHT)
    letters = _letters(body)
    return _PAGE.format(next((name for most, name in _PRINT_SIZES if letters <= most), "crammed"), body)


def _body(memo: Memo, own_words: str, most: _Limits) -> Markup:
    costs = memo["costs"]
    return Markup(
        render(
            "comparison/memo.html",
            memo=memo,
            own_words=" ".join(own_words.split()),
            most=most,
            cost_title=cost_title(costs) if costs else "",
            cost_note=cost_note(costs) if costs else "",
            dollars=dollars,
            about=about,
        )
    )


def _letters(body: Markup) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in body.striptags())


def memo_blocks(memo: Memo) -> Iterator[Block]:
    """Markdown goes into chats and pull requests, so it quotes no case, reply or remark. The tables follow it."""
    yield Heading(f"{memo['workload']}: {memo['title']}")
    if memo["objective"]:
        yield f"Objective: {memo['objective']}"
    yield f"What to do: {' '.join(memo['action'])}"
    if memo["sureness"]:
        yield f"How sure: {' '.join(memo['sureness'])}"
    if memo["forecast"]:
        yield f"What to expect of {memo['about']}: {' '.join(memo['forecast'])}"
    if criteria := memo["criteria"]:
        said = [f"{c['description']} ({status_words(c['status'])}{criteria_proviso([c])})" for c in criteria]
        yield f"Criteria, for {memo['about']}: {listing(said, limit=_USUAL.criteria)}."
    if slices := memo["slices"]:
        said = [f"{part['column']} is {part['slice']} ({part['passed']:,} of {part['total']:,})" for part in slices]
        yield f"Weakest where {listing(said, limit=_USUAL.slices)}."
    yield Heading("Appendix")

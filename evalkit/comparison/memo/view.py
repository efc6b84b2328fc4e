"""The memo, as HTML and as blocks of Markdown."""

from collections.abc import Iterator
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
_PRINT_SIZES = ((2_300, "roomy"), (3_300, "full"), (4_300, "dense"), (5_400, "packed"))
"""Up to how many letters each size of print fits on one sheet, A4 or Letter."""


def memo_html(memo: Memo) -> str:
    """With the heading of whatever follows it."""
    costs = memo["costs"]
    body = Markup(
        render(
            "comparison/memo.html",
            memo=memo,
            cost_title=cost_title(costs) if costs else "",
            cost_note=cost_note(costs) if costs else "",
            dollars=dollars,
            about=about,
        )
    )
    letters = sum(2 if east_asian_width(letter) in "WF" else 1 for letter in body.striptags())
    size = next((name for most, name in _PRINT_SIZES if letters <= most), "crammed")
    return _PAGE.format(size, body)


def memo_blocks(memo: Memo) -> Iterator[Block]:
    """Markdown goes into chats and pull requests, so it quotes no case, reply or remark. The tables follow it."""
    yield Heading(f"{memo['workload']}: {memo['title']}")
    if memo["objective"]:
        yield f"Objective: {memo['objective']}"
    yield f"What to do: {' '.join(memo['action'])}"
    if memo["sureness"]:
        yield f"How sure: {' '.join(memo['sureness'])}"
    if criteria := memo["criteria"]:
        said = [f"{c['description']} ({status_words(c['status'])}{criteria_proviso([c])})" for c in criteria]
        yield f"Criteria, for {memo['about']}: {_with_rest(said, memo['left_out']['criteria'])}."
    if slices := memo["slices"]:
        said = [f"{part['column']} is {part['slice']} ({part['passed']:,} of {part['total']:,})" for part in slices]
        yield f"Weakest where {_with_rest(said, memo['left_out']['slices'])}."
    yield Heading("Appendix")


def _with_rest(items: list[str], more: int) -> str:
    return listing([*items, f"{more:,} more"] if more else items)

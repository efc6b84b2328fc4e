"""The live grid as HTML. Only the page in view is drawn and sent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from evalkit.analysis.corrected import is_unchecked
from evalkit.analysis.prompts import prompt_texts
from evalkit.cases.caseset import is_holdout
from evalkit.grid.cells import ColumnHead, heads_of, line_of
from evalkit.grid.desk import PAGE, GridDesk
from evalkit.grid.session import NOTHING_YET, GridSession
from evalkit.pane.screen import Screen, pane_screen, shown_reply
from evalkit.placeholders import available_columns
from evalkit.ui.render import render


@dataclass(frozen=True)
class Sheet:
    """What stands in the table's place."""

    kind: Literal["ranking", "run", "review"]
    labels: Sequence[str]
    """The columns that it was opened among."""
    column: int = 0
    against: str | None = None
    """The label of the prompt to show the differences from."""
    checking: bool = False
    """Whether a review opens at the check of its judge."""


class GridScreen(Screen):
    mode: Literal["empty", "table", "row", "sheet", "review"]
    search: str
    remarks: str
    page: str
    """Names the lines in the table, which scrolls to its top when they change."""


def grid_screen(session: GridSession, sheet: Sheet | None, problem: str, receipt: str) -> GridScreen:
    desk = session.desk
    heads = heads_of(desk.board, desk.baseline) if desk.board.cases else []
    advice = session.advice
    best = advice.recommended if advice and not session.is_behind else None
    verdict = render(
        "grid/verdict.html",
        desk=desk,
        advice=advice,
        offers=session.offers,
        to_check=_unchecked(session, heads),
        partly_checked=any("corrected" in head.column.score for head in heads),
        behind=session.is_behind,
        nothing=session.no_advice or NOTHING_YET,
        receipt=receipt,
        withhold=session.withhold,
        columns=available_columns(desk.board.cases) if advice else (),
        problem="" if desk.opened else problem,
        held_out=any(map(is_holdout, desk.board.cases)),
    )
    regions = {"verdict": verdict, "filters": "", "table": "", "sheet": "", "detail": "", "actions": ""}
    screen = GridScreen(
        regions=regions,
        editors={},
        blind=False,
        showing=None,
        rating=None,
        mode="empty",
        search=desk.filters.search,
        remarks=session.remarks,
        page=f"{desk.filters}{desk.place // PAGE}",
    )
    if not heads:
        return screen
    if sheet:
        regions["sheet"] = _sheet(session, sheet, heads)
        screen["mode"] = "review" if sheet.kind == "review" else "sheet"
        return screen
    regions["filters"] = render("grid/filters.html", desk=desk, heads=heads, slices=_slices(desk), page_size=PAGE)
    if desk.opened:
        pane = pane_screen(desk, problem, detail=_row(desk, heads))
        regions |= pane["regions"]
        screen["editors"], screen["showing"], screen["mode"] = pane["editors"], pane["showing"], "row"
        screen["rating"] = pane["rating"]
        return screen
    lines = [line_of(desk.board, line, desk.baseline) for line in desk.page]
    regions["table"] = render("grid/table.html", desk=desk, heads=heads, lines=lines, best=best)
    regions["actions"] = render("grid/hints.html", desk=desk)
    screen["mode"] = "table"
    return screen


def _unchecked(session: GridSession, heads: Sequence[ColumnHead]) -> int | None:
    """A column with no blind grades of its own, since another's don't correct it: the winner's, or else the best."""
    desk, winner = session.desk, session.advice.winner if session.advice else None
    unchecked = [at for at, head in enumerate(heads) if is_unchecked(head.column.score)]

    def order(at: int) -> tuple[bool, float]:
        return desk.lineup.positions[desk.group][at] != winner, -(heads[at].column.score["value"] or 0)

    return min(unchecked, key=order, default=None)


def _slices(desk: GridDesk) -> dict[str, list[tuple[int, str, int]]]:
    """By column: each slice's place among them all, its value and its size."""
    found: dict[str, list[tuple[int, str, int]]] = {}
    for place, ((column, value), lines) in enumerate(desk.board.alignment.slices.items()):
        found.setdefault(column, []).append((place, value, len(lines)))
    return found


def _row(desk: GridDesk, heads: Sequence[ColumnHead]) -> str:
    replies = [shown_reply(desk, desk.spot_in(at)) for at in range(len(heads))]
    line = line_of(desk.board, desk.line, desk.baseline)
    return render("grid/row.html", desk=desk, heads=heads, replies=replies, line=line)


def _sheet(session: GridSession, sheet: Sheet, heads: Sequence[ColumnHead]) -> str:
    desk, head = session.desk, heads[sheet.column]
    if sheet.kind != "run":
        ranking = Markup(session.ranking_output()["text/html"]) if sheet.kind == "ranking" else ""
        return render("grid/sheet.html", head=head, sheet=sheet, ranking=ranking)
    board = desk.board
    own = board.prompts[sheet.column]
    others = {label: board.prompts.index(label) for label in board.prompts if own and label and label != own}
    wanted = (sheet.against, None if desk.baseline is None else board.prompts[desk.baseline], *others)
    against = next((label for label in wanted if label in others), None)
    compared = [others[against], sheet.column] if against else [sheet.column]
    texts = prompt_texts([board.columns[at].ledger.stored.record for at in compared])
    prompt = texts[-1] if texts else None
    return render("grid/run.html", head=head, sheet=sheet, others=others, against=against, prompt=prompt)

"""The reply in view and the buttons below it, as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from typing_extensions import TypedDict

from evalkit.analysis.rows import Row
from evalkit.files import shown_path
from evalkit.pane.attachments import FilePreview, file_previews
from evalkit.pane.detail import (
    LONGEST,
    ReplyDetail,
    outcome_words,
    reply_detail,
    rubric_of,
)
from evalkit.pane.opinions import OpinionShown, opinions_detail, own_blind_opinion
from evalkit.pane.state import Pane, Spot
from evalkit.runs.reviews import reviews_path
from evalkit.scale import Scale
from evalkit.schema import Outcome
from evalkit.types import as_text
from evalkit.ui.render import render
from evalkit.wording import well_formed


class Screen(TypedDict):
    """What the browser is sent after each command."""

    regions: dict[str, str]
    """The HTML of each element that has a `data-region`."""
    editors: dict[str, str]
    """The text that each editor opens with, so that it can open without asking."""
    blind: bool
    showing: str | None
    """Names the reply in view."""
    rating: Literal["by key", "typed"] | None
    """What a number key does on a scale: it rates at once, or starts a rating that may have more digits."""


@dataclass(frozen=True)
class Mark:
    """A reply's outcome as a small square."""

    outcome: Outcome
    words: str
    by_person: bool = False
    disputed: bool = False
    unsure: bool = False
    rating: float | None = None

    @classmethod
    def of(cls, row: Row) -> "Mark":
        return cls(row.outcome, outcome_words(row), row.by_person, row.disputed, row.unsure, row.rating)


@dataclass(frozen=True)
class ShownReply:
    """What the macros of `reply.html` take."""

    row: Row
    blind: bool
    detail: ReplyDetail
    mark: Mark
    attempts: Sequence[tuple[int, int, Mark]]
    """Each one's row, number and mark."""
    alike: int
    """How many attempts gave this same reply."""
    files: Sequence[FilePreview]
    opinions: Sequence[OpinionShown]
    rubric: Sequence[str]


def pane_screen(pane: Pane, problem: str, **regions: str) -> Screen:
    """The pane's own regions, `detail` and `actions`, with any that are given beside them or in their place."""
    return Screen(
        regions={"detail": regions.get("detail") or _detail(pane), "actions": _actions(pane, problem), **regions},
        editors=_editors(pane, pane.row) if pane.row else {},
        blind=pane.blind,
        showing=showing(pane),
        rating=None if pane.scale is None else "by key" if _has_keys(pane.scale) else "typed",
    )


def _has_keys(scale: Scale) -> bool:
    return scale.low >= 0 and scale.high <= 9


def showing(pane: Pane) -> str | None:
    """With the reply's own hash, since a run under way can put another reply in the same place."""
    if (spot := pane.spot) is None:
        return None
    subject = pane.ledgers[spot.run].subject(spot.row)
    return f"{spot.run}/{spot.row}/{pane.blind}/{subject and subject[-1]}"


def mark_of(pane: Pane, row: Row) -> Mark:
    if not pane.blind:
        return Mark.of(row)
    if (own := pane.held(row)["blind"]) is None:
        return Mark("pending", "to grade")
    rating = pane.held(row)["blind_rating"]
    return Mark("pass" if own else "fail", "passed" if own else "failed", True, rating=rating)


def _editors(pane: Pane, row: Row) -> dict[str, str]:
    """The likeliest right answer is the one that the model gave."""
    texts = {"note": pane.held(row)["note"]}
    if not pane.blind:
        texts["expected"] = as_text(row.case.expected if row.passed or row.answer is None else row.answer)
    return {name: well_formed(text) for name, text in texts.items()}


def shown_reply(pane: Pane, spot: Spot) -> ShownReply:
    ledger, blind = pane.ledgers[spot.run], pane.blind
    row, limit = ledger.rows[spot.row], None if pane.whole == spot else LONGEST
    attempts = [] if blind or ledger.attempts == 1 else ledger.indexes(spot.row // ledger.attempts)
    return ShownReply(
        row=row,
        blind=blind,
        detail=reply_detail(ledger.stored, row, pane.columns, blind=blind, limit=limit, source=pane.source),
        mark=mark_of(pane, row),
        attempts=[(index, ledger.rows[index].attempt, mark_of(pane, ledger.rows[index])) for index in attempts],
        alike=sum(ledger.subject(index) == ledger.subject(spot.row) for index in attempts) if row.reply else 0,
        files=file_previews(row.case.files),
        opinions=own_blind_opinion(pane.by, pane.held(row)) if blind else opinions_detail(row.people, pane.by),
        rubric=rubric_of(ledger.stored.record),
    )


def _detail(pane: Pane) -> str:
    if (spot := pane.spot) is None:
        return render("pane/empty.html", pane=pane)
    return render("pane/detail.html", shown=shown_reply(pane, spot))


def _actions(pane: Pane, problem: str) -> str:
    row = pane.row
    held = pane.held(row) if row else None
    return render(
        "pane/actions.html",
        pane=pane,
        problem=problem,
        markable=bool(row and row.reply),
        given=held and (held["blind"] if pane.blind else held["passed"]),
        scale=pane.scale,
        has_keys=pane.scale and _has_keys(pane.scale),
        given_rating=held and (held["blind_rating"] if pane.blind else held["rating"]),
        settling=bool(row and row.disputed and not pane.blind),
        tags=[(tag, bool(held and tag in held["tags"])) for tag in pane.tags()],
        saved_in=shown_path(reviews_path(pane.ledgers[0].stored)),
    )

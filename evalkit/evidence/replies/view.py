"""The cases and replies as HTML: failures first, folded, and never cut short."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from evalkit.analysis.rows import Row
from evalkit.analysis.transcript import last_question
from evalkit.cases.formats.limits import MEGABYTE
from evalkit.evidence.replies.listing import ListedRun, Pile, by_claim, listed_runs, pile_of
from evalkit.pane.attachments import file_previews
from evalkit.pane.detail import ReplyDetail, columns_read, outcome_words, reply_detail
from evalkit.pane.opinions import OpinionShown, opinions_detail
from evalkit.runs.stored import StoredRun
from evalkit.schema import WITHHELD
from evalkit.ui.render import render
from evalkit.wording import count

STYLES = ("evidence/replies.css",)
ROOM = 5 * MEGABYTE
"""For the cases of one page. It must still go by mail, and open on a phone."""

_MOST_TRIES = 20
"""A case that is too large is passed over, until this many show that the page is full."""
_PICTURE_SIDE = 320
_IN_EXPORTS = "each run's .zip or .xlsx export"
_PILE_WORDS = {Pile.FAILED: "that did not pass", Pile.UNGRADED: "with no grade", Pile.PASSED: "that passed"}
_PILE_WORDS_FOR_ATTEMPTS = {
    Pile.FAILED: "with an attempt that did not pass",
    Pile.UNGRADED: "with an attempt that has no grade",
    Pile.PASSED: "that passed every time",
}


@dataclass(frozen=True)
class _Reply:
    attempts: list[int]
    """Those that gave this reply and got this grade."""
    row: Row
    words: str
    detail: ReplyDetail
    opinions: Sequence[OpinionShown]


@dataclass(frozen=True)
class _ShownPile:
    title: str
    failed: bool
    cases: Sequence[Markup]
    left_out: Sequence[str]
    """By id."""


def every_reply(frozen: Sequence[StoredRun], *, kept_in: str = _IN_EXPORTS) -> Markup:
    """A section for a page that has `STYLES`. It takes exported runs only, so it shows nothing that was withheld.

    `kept_in` completes "They are in …", for the cases that find no room.
    """
    listed = listed_runs(frozen)
    drawn = _within_room(listed)
    runs = [(run, [_pile(run, pile, drawn[run]) for pile in run.piles]) for run in listed]
    html = render(
        "evidence/replies.html",
        runs=runs,
        left_out=sum(len(pile.left_out) for _, piles in runs for pile in piles),
        room=f"{ROOM / MEGABYTE:g} MB",
        kept_in=kept_in,
        mark=WITHHELD if any(stored.record["export"]["withheld"] for stored in frozen) else None,
    )
    return Markup(html if listed else "")


def _within_room(listed: Sequence[ListedRun]) -> dict[ListedRun, dict[str, Markup]]:
    drawn: dict[ListedRun, dict[str, Markup]] = defaultdict(dict)
    columns = {run: columns_read(run.frozen) for run in listed}
    room, tries = ROOM, _MOST_TRIES
    for run, _, rows in by_claim(listed):
        html = _case(run.frozen, rows, columns[run])
        if (size := len(html.encode())) <= room:
            drawn[run][rows[0].case.id] = html
            room -= size
        elif not (tries := tries - 1):
            break
    return drawn


def _pile(run: ListedRun, pile: Pile, drawn: dict[str, Markup]) -> _ShownPile:
    ids = [rows[0].case.id for rows in run.piles[pile]]
    words = (_PILE_WORDS if run.frozen.attempts == 1 else _PILE_WORDS_FOR_ATTEMPTS)[pile]
    return _ShownPile(
        f"{count(len(ids), 'case')} {words}",
        pile is Pile.FAILED,
        [drawn[case] for case in ids if case in drawn],
        [case for case in ids if case not in drawn],
    )


def _case(frozen: StoredRun, rows: Sequence[Row], columns: Sequence[str]) -> Markup:
    """With the columns that a model saw or that slice the score. Any other may be private, and explains no grade."""
    case = rows[0].case
    replies: list[_Reply] = []
    for row in sorted(rows, key=pile_of):
        detail = reply_detail(frozen, row, columns, limit=None, source=True)
        reply = _Reply([row.attempt], row, outcome_words(row), detail, opinions_detail(row.people, None))
        if same := next((other for other in replies if _shown(other) == _shown(reply)), None):
            same.attempts.append(row.attempt)
        else:
            replies.append(reply)
    sliced = (name for name in frozen.record.get("slices") or () if name in case.fields and name not in columns)
    html = render(
        "evidence/case.html",
        rows=rows,
        replies=replies,
        question=last_question(case),
        slices=[(name, case.fields[name]) for name in sliced],
        files=file_previews(case.files, _PICTURE_SIDE),
    )
    return Markup(html)


def _shown(reply: _Reply) -> object:
    detail = reply.detail
    return reply.words, detail.reply, detail.steps, detail.reasoning, detail.state, detail.grades, reply.opinions

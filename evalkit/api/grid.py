"""`ranking.review()`: every reply side by side, under the ranking's verdict."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalkit.analysis.pairing import Side
from evalkit.comparison.ranking.state import RankingState
from evalkit.comparison.ranking.summary import verdict_points
from evalkit.comparison.ranking.view import ranking_doubts
from evalkit.grid.lineup import Advice, Lineup
from evalkit.grid.session import GridSession
from evalkit.progress.line import in_notebook
from evalkit.review.session import open_review
from evalkit.run_state import RunState
from evalkit.runs.marking import reviewer
from evalkit.runs.opinions import Reviewer
from evalkit.ui.render import MimeBundle
from evalkit.wording import for_terminal

if TYPE_CHECKING:
    from ipywidgets import DOMWidget

    from evalkit.grid.widget import GridWidget


class Grid:
    """A row for each case and a column for each run. Display it to read, grade, correct and export."""

    def __init__(self, lineup: Lineup, by: str | None = None, ranking: RankingState | None = None) -> None:
        self._session = GridSession(lineup, _Features(ranking), reviewer(by))
        self._widget: GridWidget | None = None

    def _ipython_display_(self) -> None:
        if not in_notebook():
            print(repr(self))
            return
        from evalkit.grid.widget import GridWidget

        self._session.advise()
        with self._session.lock:
            self._widget = self._widget or GridWidget(self._session)
        self._widget.show()

    def _repr_mimebundle_(self, **_: object) -> MimeBundle:
        return self._session.output()

    def __repr__(self) -> str:
        return for_terminal(self._session.text())


def grid_of(ranking: RankingState, runs: Sequence[RunState], by: str | None) -> Grid:
    places = {id(side): at for at, side in enumerate(ranking.sides)}
    groups = [[places[id(side)] for side in contest.sides] for contest in ranking.contests]
    return Grid(Lineup(runs, groups=groups), by, ranking)


def session_of(grid: Grid) -> GridSession:
    return grid._session  # noqa: SLF001


def update_grid(grid: Grid, lineup: Lineup) -> None:
    """Show other runs, or the same ones further on. Any thread may call it."""
    session_of(grid).update(lineup)


class _Features:
    def __init__(self, ranking: RankingState | None) -> None:
        """`ranking` holds the weights and the judge's preferences, if the grid came from one."""
        self._ranking = ranking

    def advise(self, lineup: Lineup, sides: Sequence[Side]) -> Advice:
        if self._ranking is None:
            first = lineup.runs[0]
            cases = first.workload.cases if first.workload else None
            state = RankingState(sides, None, votes_dir=first.runs_dir, failed=lineup.failed, cases=cases)
        else:
            state = self._ranking.over(sides)
        summary = state.summary
        return Advice(
            headline=summary["headline"],
            points=verdict_points(summary),
            doubts=ranking_doubts(summary),
            notes=[note for table in summary["tables"] for note in table["notes"]],
            recommended=None if summary["tables"][0]["only_grades_differ"] else state.recommended,
            winner=state.winner,
            next_step=summary["confirmation"]["step"] if summary["confirmation"] else None,
            output=state.output(),
            rests_on=[side.stored for side in state.evidence()],
            save_page=state.export,
        )

    def review(self, run: RunState, by: Reviewer, *, checking: bool) -> DOMWidget:
        from evalkit.review.widget import ReviewWidget

        desk = open_review(run, by, None).desk
        if checking:
            desk.tab = "check"
        return ReviewWidget(desk)

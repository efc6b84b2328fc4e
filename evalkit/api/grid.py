"""`ranking.review()`: every reply side by side, under the ranking's verdict."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalkit.comparison.ranking.state import RankingState
from evalkit.grid.lineup import Lineup
from evalkit.grid.session import GridSession
from evalkit.progress.line import in_notebook
from evalkit.run_state import RunState
from evalkit.runs.marking import reviewer
from evalkit.ui.render import MimeBundle
from evalkit.wording import for_terminal
from evalkit.workbench.features import GridFeatures

if TYPE_CHECKING:
    from evalkit.grid.widget import GridWidget


class Grid:
    """A row for each case and a column for each run. Display it to read, grade, correct and export."""

    def __init__(self, lineup: Lineup, by: str | None = None, ranking: RankingState | None = None) -> None:
        self._session = GridSession(lineup, GridFeatures(ranking), reviewer(by))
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

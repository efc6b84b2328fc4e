"""The ranking and the review, as the grid asks for them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalkit.analysis.pairing import Side
from evalkit.comparison.ranking.state import RankingState
from evalkit.comparison.ranking.summary import verdict_points
from evalkit.comparison.ranking.view import ranking_doubts
from evalkit.grid.lineup import Advice, Lineup
from evalkit.review.session import open_review
from evalkit.run_state import RunState
from evalkit.runs.opinions import Reviewer

if TYPE_CHECKING:
    from ipywidgets import DOMWidget


class GridFeatures:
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

"""`rank`: which of several runs to ship."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from evalkit.api.decision import Decision, as_run, as_side
from evalkit.api.result import Run, state_of
from evalkit.comparison.contests import Contest
from evalkit.comparison.costs.figures import amounts_at_stake
from evalkit.comparison.preferences.ballot_box import BallotBox
from evalkit.comparison.preferences.polls import judge_polls
from evalkit.comparison.ranking.frames import grid_frame, preferences_frame, table_frame
from evalkit.comparison.ranking.of_batch import batch_ranking
from evalkit.comparison.ranking.state import RankingState
from evalkit.comparison.ranking.summary import RankingSummary
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.models.model import Model
from evalkit.progress.batch import Batch
from evalkit.progress.line import in_notebook
from evalkit.runs.record import chosen_name
from evalkit.runs.spending import check_max_cost
from evalkit.schema import Stakes
from evalkit.ui.render import View
from evalkit.workload.spec import WorkloadSpec
from evalkit.workload.stakes import check_stakes, checked_stakes

if TYPE_CHECKING:
    import pandas as pd

    from evalkit.api.grid import Grid
    from evalkit.comparison.preferences.vote_widget import VoteWidget


def rank(
    runs: Iterable[Run | PathLike],
    *,
    judge: Model | str | None = None,
    rubric: str | None = None,
    max_cost: float | None = None,
    weights: Mapping[str, float] | None = None,
    volume: float | None = None,
    failure_cost: float | str | None = None,
) -> Ranking:
    """Rank runs on the cases that they share, and recommend the cheapest that meets the workload's criteria.

    With `volume`, the cases a month, and `failure_cost`, the dollars that a failure costs or a column of them, the
    cheapest is the one whose calls and failures together cost least. A workload file can give both.

    For open-ended work, a `judge` chooses between each pair of replies in both orders: two calls per pair and case,
    stored like any reply. `rubric` tells it what counts, and `max_cost` caps its new spend in dollars.
    Runs of several workloads are shown side by side. `weights`, by workload name, adds a weighted total.

    Example:
        >>> cases = [{"input": "2 + 2?", "expected": "4", "small": "5", "medium": "four", "large": "4"}]
        >>> workload = ek.Workload("sums", cases=cases, graders=["exact"])
        >>> ranking = ek.rank([ek.run(workload, ek.Recorded(name)) for name in ("small", "medium", "large")])
        >>> ranking.table["model"].tolist()
        ['large', 'small', 'medium']
    """
    # A dict or a DataFrame would give its keys.
    listed = isinstance(runs, Iterable) and not isinstance(runs, str | Mapping) and not hasattr(runs, "columns")
    given = [as_run(run, "rank") for run in runs] if listed else []
    if len(given) < 2:
        raise EvalkitError(
            "ek.rank takes a list of two or more runs, as in ek.rank([first, second, third]) "
            "or ek.rank(ek.history()['path'])."
        )
    _check_judging(judge, rubric, max_cost)
    stakes = checked_stakes(volume, failure_cost)
    runs_dir = state_of(given[0]).runs_dir
    workload = state_of(given[-1]).workload
    cases = workload.cases if workload else None
    state = RankingState(
        [as_side(run, "rank") for run in given], weights, votes_dir=runs_dir, cases=cases, stakes=stakes
    )
    _check_stakes(stakes, state.contests)
    if judge is not None:
        model = Model(judge) if isinstance(judge, str) else judge
        state.polls += judge_polls(state.contests, model, rubric, runs_dir, max_cost)
    return Ranking(state, given)


def ranking_of(batch: Batch, workload: WorkloadSpec | None = None, stakes: Stakes | None = None) -> Ranking:
    """Of a batch that has ended. A correction in a run's review reaches `workload`, or else the batch's."""
    runs = [Run(stored, workload or batch.workload) for _, stored in batch.finished]
    return Ranking(batch_ranking(batch, stakes), runs)


def _check_stakes(stakes: Stakes, contests: Sequence[Contest]) -> None:
    if stakes and len(contests) > 1:
        raise EvalkitError(
            "A volume and a cost of failure belong to one workload. Rank each workload's runs by themselves."
        )
    contest = contests[0]
    if "failure_cost" in stakes and amounts_at_stake(contest.shared, stakes["failure_cost"]) is None:
        check_stakes(stakes, [case.case for case in contest.shared])


def _check_judging(judge: object, rubric: object, max_cost: object) -> None:
    if not isinstance(judge, Model | str | None) or (judge is None and (rubric, max_cost) != (None, None)):
        raise EvalkitError("Pairwise judging needs a model, as in ek.rank(runs, judge=ek.Model('provider/name')).")
    if not isinstance(rubric, str | None):
        raise EvalkitError("The rubric is a sentence or two that says what makes one reply better than another.")
    check_max_cost(max_cost)


class Ranking(Decision[RankingSummary]):
    """Several runs in order, with people's grades as they stood when it was made. Blind votes count as they come."""

    _state: RankingState

    def __init__(self, state: RankingState, runs: Sequence[Run]) -> None:
        self._state, self._runs = state, runs
        self._runs_dir = state_of(runs[0]).runs_dir

    @property
    def runs(self) -> list[Run]:
        """In the order given. From `run_all`, model by model, without those of a model that could not finish."""
        return list(self._runs)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each run, best first within its workload. `rank` is shared by runs that can't be told apart."""
        return table_frame(self._state.summary, self._state.contests)

    @property
    def grid(self) -> pd.DataFrame:
        """Each case's share of passes, with a column for each model. Several workloads add a level to the index."""
        return grid_frame(self._state.contests)

    @property
    def preferences(self) -> pd.DataFrame:
        """Win rates and Elo-scale ratings, with their likely ranges, from the judge and from blind votes."""
        return preferences_frame(self._state.summary, self._state.contests)

    @property
    def recommended(self) -> Run | None:
        """The cheapest run that meets the criteria: in total cost, given a volume and a cost of failure, else per pass.

        None if no run meets them, if there are neither criteria nor those two, or over several workloads.
        """
        position = self._state.recommended
        return None if position is None else self._runs[position]

    def review(self, *, by: str | None = None) -> Grid:
        """Every reply side by side, with a row for each case and a column for each run, under the verdict.

        Open a row to grade its replies or to correct its expected answer, for every run at once. `by` is your name.

        Example:
            >>> cases = [{"input": "2 + 2?", "expected": "4", "old": "5", "new": "4"}]
            >>> workload = ek.Workload("sums", cases=cases, graders=["exact"])
            >>> ek.rank([ek.run(workload, ek.Recorded(name)) for name in ("old", "new")]).review()
            sums, 2 runs on 1 case. The runs differ on 1, and all fail 0.
        """
        from evalkit.api.grid import grid_of

        return grid_of(self._state, [state_of(run) for run in self._runs], by)

    def vote(self, *, by: str | None = None) -> VotingPanel:
        """Choose between replies two at a time, without seeing which model gave which. `by` is your name."""
        from evalkit.comparison.preferences.vote_widget import VoteWidget

        box = BallotBox(self._state.contests, self._runs_dir, str(by or "").strip() or chosen_name())
        return VotingPanel(VoteWidget(box))


class VotingPanel(View):
    """Two replies at a time. Each choice is saved at once."""

    def __init__(self, widget: VoteWidget) -> None:
        self._widget = widget

    def _html(self) -> str:
        return self._widget.twin_html()

    def _text(self) -> str:
        return self._widget.status()

    def _ipython_display_(self) -> None:
        if in_notebook():
            self._widget.live.show()
        else:
            print(repr(self))

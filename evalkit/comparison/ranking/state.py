"""What stands behind an `ek.rank`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from evalkit.analysis.pairing import Side
from evalkit.comparison.contests import contests_of
from evalkit.comparison.decision import DecisionState
from evalkit.comparison.preferences.polls import people_polls
from evalkit.comparison.ranking.summary import RankingSummary, ranking_summary
from evalkit.comparison.ranking.view import ranking_blocks, ranking_html
from evalkit.comparison.ranking.weights import checked_weights
from evalkit.comparison.view_data import RankingData, ranking_data
from evalkit.schema import Poll, RankingOptions


class RankingState(DecisionState[RankingSummary]):
    _fragment = staticmethod(ranking_html)
    _blocks = staticmethod(ranking_blocks)

    def __init__(
        self,
        sides: Sequence[Side],
        weights: Mapping[str, float] | None,
        *,
        polls: Sequence[Poll] = (),
        votes_dir: Path | None = None,
        failed: Sequence[str] = (),
    ) -> None:
        """Votes saved in `votes_dir` count beside `polls`, as they come. `failed` names models that did not finish."""
        self.sides = sides
        self.contests = contests_of(sides, by_workload=weights is not None)
        workloads = [contest.sides[0].stored.workload for contest in self.contests]
        self.weights = None if weights is None else checked_weights(weights, workloads)
        self.polls = list(polls)
        self._votes_dir, self._failed = votes_dir, list(failed)
        self._latest: tuple[list[Poll], RankingSummary] | None = None

    @property
    def summary(self) -> RankingSummary:
        polls = self._all_polls()
        if self._latest is None or self._latest[0] != polls:
            self._latest = polls, ranking_summary(self.sides, self.contests, self.weights, polls, self._failed)
        return self._latest[1]

    @property
    def recommended(self) -> int | None:
        """Its position among the sides."""
        return self.summary["tables"][0]["recommended"] if len(self.contests) == 1 else None

    def data(self) -> RankingData:
        options = RankingOptions(weights=self.weights, panels=self._all_polls())
        if self._failed:
            options["failed"] = self._failed
        return ranking_data(self.summary, options)

    def _all_polls(self) -> list[Poll]:
        return [*self.polls, *(people_polls(self.contests, self._votes_dir) if self._votes_dir else ())]

    def _summarise(self, sides: Sequence[Side]) -> RankingSummary:
        contests = contests_of(sides, by_workload=self.weights is not None)
        return ranking_summary(sides, contests, self.weights, self._all_polls(), self._failed)

"""What stands behind an `ek.rank`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalkit.analysis.pairing import Side
from evalkit.analysis.reference import run_reference
from evalkit.analysis.score import score_of
from evalkit.cases.caseset import CaseSet
from evalkit.comparison.contests import contests_of
from evalkit.comparison.costs.figures import check_still_priced
from evalkit.comparison.decision import DecisionState
from evalkit.comparison.memo.summary import Memo, memo_of
from evalkit.comparison.preferences.polls import people_polls
from evalkit.comparison.ranking.summary import RankingSummary, ranking_summary, ranking_tables, winning_line
from evalkit.comparison.ranking.tuning import Tuning, folder_state, split_evidence, tuning_of
from evalkit.comparison.ranking.view import ranking_blocks, ranking_html
from evalkit.comparison.ranking.weights import checked_weights
from evalkit.comparison.view_data import RankingData, ranking_data
from evalkit.schema import Poll, RankingOptions, Stakes


@dataclass(frozen=True)
class _Worked:
    polls: list[Poll]
    folder: object
    tuning: Tuning | None
    summary: RankingSummary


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
        cases: CaseSet | None = None,
        tuning: Tuning | None = None,
        stakes: Stakes | None = None,
    ) -> None:
        """Votes saved in `votes_dir` count beside `polls`, as they come. `failed` names models that did not finish.

        `cases` are the workload's, held-out ones included. Without `tuning`, it is read from beside the runs.
        `stakes` take the place of those that the runs kept from the workload file.
        """
        self.sides = sides
        self.contests = contests_of(sides, by_workload=weights is not None)
        workloads = [contest.sides[0].stored.workload for contest in self.contests]
        self.weights = None if weights is None else checked_weights(weights, workloads)
        self.polls, self._stakes = list(polls), stakes or {}
        self._votes_dir, self._failed, self._cases, self._given_tuning = votes_dir, list(failed), cases, tuning
        self._latest: _Worked | None = None

    @property
    def summary(self) -> RankingSummary:
        return self._worked().summary

    @property
    def recommended(self) -> int | None:
        """Its position among the sides."""
        return self.summary["tables"][0]["recommended"] if len(self.contests) == 1 else None

    @property
    def winner(self) -> int | None:
        """The position of the recommended run, or else of the leader."""
        line = winning_line(self.summary["tables"])
        return line["position"] if line else None

    def over(self, sides: Sequence[Side]) -> "RankingState":
        """The same ranking, of its runs as they stand after more grading or a correction."""
        votes_dir, failed = self._votes_dir, self._failed
        return RankingState(
            sides,
            self.weights,
            polls=self.polls,
            votes_dir=votes_dir,
            failed=failed,
            cases=self._cases,
            stakes=self._stakes,
        )

    def data(self) -> RankingData:
        worked = self._worked()
        options = RankingOptions(weights=self.weights, panels=worked.polls)
        if self._failed:
            options["failed"] = self._failed
        if self._stakes:
            options["stakes"] = self._stakes
        if worked.tuning:
            options["tuning"] = worked.tuning.record
        further = [run_reference(side.stored, score_of(side.rows)) for side in self.evidence()[len(self.sides) :]]
        return ranking_data(worked.summary, options, further)

    def _worked(self) -> _Worked:
        """Again whenever a vote or a run has come since."""
        polls, folder = self._all_polls(), folder_state(self.sides)
        if self._latest is None or (self._latest.polls, self._latest.folder) != (polls, folder):
            kept = self._latest.summary["tables"] if self._latest and self._latest.polls == polls else None
            tables = kept or ranking_tables(self.contests, polls, self._stakes)
            line = winning_line(tables)
            tuning = self._given_tuning or (tuning_of(self.sides, line["position"], self._cases) if line else None)
            summary = ranking_summary(self.sides, tables, self.weights, self._failed, tuning)
            self._latest = _Worked(polls, folder, tuning, summary)
        return self._latest

    def _all_polls(self) -> list[Poll]:
        return [*self.polls, *(people_polls(self.contests, self._votes_dir) if self._votes_dir else ())]

    def evidence(self) -> Sequence[Side]:
        tuning = self._worked().tuning
        return [*self.sides, tuning.held_out_run] if tuning and tuning.held_out_run else self.sides

    def _for_export(self, sides: Sequence[Side]) -> tuple[RankingSummary, Memo]:
        worked = self._worked()
        ranked, tuning = split_evidence(sides, worked.tuning.record if worked.tuning else None)
        contests = contests_of(ranked, by_workload=self.weights is not None)
        tables = ranking_tables(contests, worked.polls, self._stakes)
        for shown, exported in zip(worked.summary["tables"], tables, strict=True):
            check_still_priced(shown["costs"], exported["costs"])
        summary = ranking_summary(ranked, tables, self.weights, self._failed, tuning)
        return summary, memo_of(contests, summary)

"""`rank`: which of several runs to ship."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from evalkit.analysis.pairing import Side
from evalkit.api.decision import Decision, as_run, side_of
from evalkit.api.result import Run
from evalkit.api.running import check_max_cost
from evalkit.comparison.preferences.ballots import BallotBox, judge_panels, people_panels
from evalkit.comparison.ranking.summary import contests_of, ranking_summary
from evalkit.comparison.ranking.view import ranking_blocks, ranking_html
from evalkit.comparison.ranking.weights import checked_weights
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.models.model import Model
from evalkit.runs.record import chosen_name
from evalkit.types import Json

if TYPE_CHECKING:
    import pandas as pd

    from evalkit.comparison.preferences.vote_panel import VotingPanel

_ESTIMATE = ("value", "low", "high")


def rank(
    runs: Iterable[Run | PathLike],
    *,
    judge: Model | str | None = None,
    rubric: str | None = None,
    max_cost: float | None = None,
    weights: Mapping[str, float] | None = None,
) -> Ranking:
    """Rank runs on the cases that they share, and recommend the cheapest that meets the workload's criteria.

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
    ranking = Ranking(given, weights)
    if judge is not None:
        model = Model(judge) if isinstance(judge, str) else judge
        ranking._judged = judge_panels(ranking._contests, model, rubric, ranking._runs_dir, max_cost)
    return ranking


def _check_judging(judge: object, rubric: object, max_cost: object) -> None:
    if not isinstance(judge, Model | str | None) or (judge is None and (rubric, max_cost) != (None, None)):
        raise EvalkitError("Pairwise judging needs a model, as in ek.rank(runs, judge=ek.Model('provider/name')).")
    if not isinstance(rubric, str | None):
        raise EvalkitError("The rubric is a sentence or two that says what makes one reply better than another.")
    check_max_cost(max_cost)


class Ranking(Decision):
    """Several runs in order, with people's grades as they stood when it was made. Blind votes count as they come."""

    _fragment = staticmethod(ranking_html)
    _blocks = staticmethod(ranking_blocks)

    def __init__(
        self, runs: Sequence[Run], weights: Mapping[str, float] | None, panels: Sequence[Json] | None = None
    ) -> None:
        """`panels` redraws a ranking from the choices in its `_data()`, and then no saved vote is read."""
        self._runs = runs
        self._runs_dir = runs[0]._runs_dir
        self._sides = [side_of(run) for run in runs]
        self._contests = contests_of(self._sides, by_workload=weights is not None)
        workloads = [contest.sides[0].stored.workload for contest in self._contests]
        self._weights = None if weights is None else checked_weights(weights, workloads)
        self._judged: Sequence[Json] = panels or []
        self._counts_votes = panels is None
        self._latest: tuple[list[Json], Json] | None = None

    @property
    def table(self) -> pd.DataFrame:
        """A row for each run, best first within its workload. `rank` is shared by runs that can't be told apart."""
        import pandas as pd

        lines = [
            {"workload": table["workload"], "rank": line["rank"], "model": line["label"]}
            | {key: line["score"][key] for key in ("passed", "total", *_ESTIMATE, "errors")}
            | {key: line["usage"][key] for key in ("cost_per_pass_usd", "median_latency_s")}
            | {key: line[key] for key in ("cost_frontier", "latency_frontier", "tied_with")}
            | {"criteria": line["status"], "run": line["id"]}
            for table in self._summary["tables"]
            for line in table["lines"]
        ]
        types = dict.fromkeys((*_ESTIMATE, "cost_per_pass_usd", "median_latency_s"), "float64")
        return pd.DataFrame(lines).astype(
            types | {"rank": "Int64", "cost_frontier": "boolean", "latency_frontier": "boolean"}
        )

    @property
    def grid(self) -> pd.DataFrame:
        """Each case's share of passes, with a column for each model. Several workloads add a level to the index."""
        import pandas as pd

        grids = {
            table["workload"]: pd.DataFrame(
                [
                    [
                        None if any(row.outcome == "pending" for row in rows) else case.share(side)
                        for side, rows in enumerate(case.rows)
                    ]
                    for case in contest.shared
                ],
                index=pd.Index([case.case.id for case in contest.shared], name="case_id"),
                columns=list(contest.labels),
                dtype="float64",
            )
            for table, contest in zip(self._summary["tables"], self._contests, strict=True)
        }
        return pd.concat(grids, names=["workload"]) if len(grids) > 1 else grids.popitem()[1]

    @property
    def preferences(self) -> pd.DataFrame:
        """Win rates and Elo-scale ratings, with their intervals, from the judge and from blind votes."""
        import pandas as pd

        counts = ("rank", "wins", "ties", "losses")
        lines = [
            [table["workload"], preference["rater"], line["label"], *(line[key] for key in counts)]
            + [(line[measure] or {}).get(key) for measure in ("win_rate", "rating") for key in _ESTIMATE]
            for table in self._summary["tables"]
            for preference in table["preferences"]
            for line in preference["lines"]
        ]
        measures = [measure + end for measure in ("win_rate", "rating") for end in ("", "_low", "_high")]
        return pd.DataFrame(lines, columns=["workload", "chosen_by", "model", *counts, *measures])

    @property
    def recommended(self) -> Run | None:
        """The cheapest run that meets the criteria. None if none does, without criteria, or over several workloads."""
        position = self._summary["tables"][0]["recommended"]
        return None if position is None or len(self._contests) > 1 else self._runs[position]

    def vote(self, *, by: str | None = None) -> VotingPanel:
        """Choose between replies two at a time, without seeing which model gave which. `by` is your name."""
        from evalkit.comparison.preferences.vote_panel import VotingPanel

        return VotingPanel(BallotBox(self._contests, self._runs_dir, str(by or "").strip() or chosen_name()))

    def _panels(self) -> list[Json]:
        return [*self._judged, *(people_panels(self._contests, self._runs_dir) if self._counts_votes else ())]

    @property
    def _summary(self) -> Json:
        panels = self._panels()
        if self._latest is None or self._latest[0] != panels:
            self._latest = panels, ranking_summary(self._sides, self._contests, self._weights, panels)
        return self._latest[1]

    def _summarise(self, sides: Sequence[Side]) -> Json:
        contests = contests_of(sides, by_workload=self._weights is not None)
        return ranking_summary(sides, contests, self._weights, self._panels())

    def _data(self) -> Json:
        options = {"weights": self._weights, "panels": self._panels()}
        return {"view": "ranking", "runs": self._summary["runs"], "options": options, "verdict": self.verdict}

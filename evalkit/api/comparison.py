"""`compare`: whether the gap between two runs is real, and what explains it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalkit.api.decision import Decision, as_side
from evalkit.api.result import Run
from evalkit.bulk import in_bulk
from evalkit.comparison.figures import as_difference
from evalkit.comparison.state import ComparisonState
from evalkit.comparison.summary import ComparisonSummary
from evalkit.files import PathLike

if TYPE_CHECKING:
    import pandas as pd


@in_bulk()
def compare(a: Run | PathLike, b: Run | PathLike) -> Comparison:
    """Compare two runs case by case, on the cases that they share unchanged. Put the baseline first.

    Example:
        >>> cases = [{"input": "2 + 2?", "expected": "4", "old": "5", "new": "4"}]
        >>> workload = ek.Workload("sums", cases=cases, graders=["exact"])
        >>> result = ek.compare(ek.run(workload, ek.Recorded("old")), ek.run(workload, ek.Recorded("new")))
        >>> result.difference, result.winner
        (1.0, None)
    """
    return Comparison(ComparisonState(as_side(a, "compare"), as_side(b, "compare")))


class Comparison(Decision[ComparisonSummary]):
    """Two runs, A and B, with people's grades as they stood when it was made.

    `difference` is B's pass rate minus A's, `low` and `high` bound its likely range, and `p_value` is the paired
    test's. `gained` and `lost` are the ids of the cases whose share of passes rose or fell. `winner` is "a" or "b",
    or None where the evidence names neither. `rating` is the gap in mean rating, with its own `difference`, `low`,
    `high` and `p_value`; it is None unless both runs are rated on one scale. `corrected` is likewise the gap in what
    people would pass; it is None unless both runs are judged and have ten or more blind grades.
    """

    _state: ComparisonState

    def __init__(self, state: ComparisonState) -> None:
        self._state = state
        summary = state.summary
        self.difference, self.low, self.high = summary["difference"], summary["low"], summary["high"]
        self.p_value, self.winner = summary["p_value"], summary["winner"]
        self.gained, self.lost = list(summary["gained"]), list(summary["lost"])
        self.rating = as_difference(summary["rating"]) if summary["rating"] else None
        self.corrected = as_difference(summary["corrected"]) if summary["corrected"] else None

    @property
    def inputs(self) -> pd.DataFrame:
        """Each part of the setup, with both values and what `changed`. `same` is NA where a side did not report."""
        return self._state.inputs_frame()

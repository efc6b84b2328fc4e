"""What stands behind an `ek.compare`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalkit.analysis.pairing import Side
from evalkit.comparison.contests import contest_of
from evalkit.comparison.costs.figures import check_still_priced
from evalkit.comparison.decision import DecisionState
from evalkit.comparison.memo.summary import Memo, PairFinding, memo_of
from evalkit.comparison.ranking.summary import ranking_summary, ranking_tables
from evalkit.comparison.summary import SHOWN_IN_AN_EXPORT, ComparisonSummary, comparison_summary
from evalkit.comparison.verdict import finding
from evalkit.comparison.view import comparison_blocks, comparison_html
from evalkit.comparison.view_data import ComparisonData, comparison_data

if TYPE_CHECKING:
    import pandas as pd


class ComparisonState(DecisionState[ComparisonSummary]):
    _fragment = staticmethod(comparison_html)
    _blocks = staticmethod(comparison_blocks)

    def __init__(self, a: Side, b: Side) -> None:
        self.sides = (a, b)
        self._summary = comparison_summary(a, b)

    @property
    def summary(self) -> ComparisonSummary:
        return self._summary

    def data(self) -> ComparisonData:
        return comparison_data(self.summary)

    def inputs_frame(self) -> pd.DataFrame:
        import pandas as pd

        lines = {
            name: [found["a"], found["b"], found["same"], ", ".join(change["what"] for change in found["changes"])]
            for name, found in self.summary["inputs"].items()
        }
        frame = pd.DataFrame.from_dict(lines, orient="index", columns=["a", "b", "same", "changed"])
        return frame.astype({"same": "boolean"}).rename_axis("input")

    def _for_export(self, sides: Sequence[Side]) -> tuple[ComparisonSummary, Memo]:
        a, b = sides
        summary, contests = comparison_summary(a, b, SHOWN_IN_AN_EXPORT), [contest_of(sides)]
        if (shown := self.summary["costs"]) and summary["costs"]:
            check_still_priced(shown, summary["costs"])
        ranking = ranking_summary(sides, ranking_tables(contests, (), {}), None, (), None)
        return summary, memo_of(contests, ranking, PairFinding(summary["headline"], finding(summary), summary["notes"]))

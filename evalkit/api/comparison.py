"""`compare`: whether the gap between two runs is real, and what explains it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from evalkit.analysis.pairing import Side
from evalkit.api.decision import Decision, as_run, side_of
from evalkit.api.result import Run
from evalkit.bulk import in_bulk
from evalkit.comparison.summary import comparison_summary
from evalkit.comparison.view import comparison_blocks, comparison_html
from evalkit.files import PathLike
from evalkit.types import Json

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = ("difference", "low", "high", "p_value", "winner", "verdict")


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
    return Comparison([side_of(as_run(run, "compare")) for run in (a, b)])


class Comparison(Decision):
    """Two runs, A and B, with people's grades as they stood when it was made.

    `difference` is B's pass rate minus A's, `low` and `high` bound its 95% interval, and `p_value` is the paired
    test's. `gained` and `lost` are the ids of the cases whose share of passes rose or fell. `winner` is "a" or "b",
    or None where the evidence names neither.
    """

    _fragment = staticmethod(comparison_html)
    _blocks = staticmethod(comparison_blocks)

    def __init__(self, sides: Sequence[Side]) -> None:
        self._sides = sides
        summary = self._summary
        self.difference: float = summary["difference"]
        self.low: float = summary["low"]
        self.high: float = summary["high"]
        self.p_value: float = summary["p_value"]
        self.winner: Literal["a", "b"] | None = summary["winner"]
        self.gained: list[str] = list(summary["gained"])
        self.lost: list[str] = list(summary["lost"])

    @property
    def inputs(self) -> pd.DataFrame:
        """The five inputs, with both values and what `changed`. `same` is NA where a side did not report."""
        import pandas as pd

        lines = {
            name: {key: found[key] for key in ("a", "b", "same")}
            | {"changed": ", ".join(change["what"] for change in found["changes"])}
            for name, found in self._summary["inputs"].items()
        }
        return pd.DataFrame.from_dict(lines, orient="index").astype({"same": "boolean"}).rename_axis("input")

    @cached_property
    def _summary(self) -> Json:
        return self._summarise(self._sides)

    def _summarise(self, sides: Sequence[Side]) -> Json:
        return comparison_summary(*sides)

    def _data(self) -> Json:
        return {"view": "comparison", "options": {}} | {key: self._summary[key] for key in ("runs", *_FIGURES)}

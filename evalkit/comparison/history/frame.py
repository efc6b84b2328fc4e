"""The history as a DataFrame that also draws itself."""

from typing import Self

import pandas as pd

from evalkit.analysis.frames import with_corrected_columns, with_rating_columns
from evalkit.comparison.decision import STYLES
from evalkit.comparison.history.summary import HistorySummary
from evalkit.comparison.history.view import history_html
from evalkit.ui.render import MimeBundle, static_bundle

_COLUMNS = {
    **dict.fromkeys(("run", "workload", "model", "started"), "str"),
    **dict.fromkeys(("passed", "total"), "Int64"),
    **dict.fromkeys(("value", "low", "high"), "float64"),
    **dict.fromkeys(("errors", "cases", "attempts"), "Int64"),
    **dict.fromkeys(("cost_usd", "cost_per_pass_usd", "median_latency_s"), "float64"),
    **{"criteria": "str", "complete": "bool", "changed": "str", "path": "str", "doubts": "str", "prompt": "str"},
}
_GAP_COLUMNS = ("difference", "difference_low", "difference_high", "p_value", "comparison", "finding")


class History(pd.DataFrame):
    """Whatever is made from it, or changed in it, is shown as an ordinary DataFrame."""

    _source: tuple[pd.DataFrame, HistorySummary] | None = None

    @classmethod
    def of(cls, summary: HistorySummary) -> Self:
        table = _table(summary)
        shown = cls(table)
        shown._source = table.copy(), summary
        return shown

    def _repr_mimebundle_(self, **_: object) -> MimeBundle | dict[str, str]:
        if self._source is None or not self.equals(self._source[0]):
            return {}
        return static_bundle(history_html(self._source[1]), repr(self), styles=STYLES)


def _table(summary: HistorySummary) -> pd.DataFrame:
    lines = [vars(line) | {"changed": ", ".join(line.changed).replace("_", " ")} for line in summary.lines]
    given = pd.DataFrame(lines, columns=list(_COLUMNS))
    table = given.astype(_COLUMNS).where(given.notna())  # pandas 2 would turn a blank into the text "None".
    table["started"] = pd.to_datetime(table["started"], utc=True, errors="coerce", format="ISO8601")
    for column in _GAP_COLUMNS if summary.baseline else ():
        table[column] = [getattr(line.gap, column) if line.gap else None for line in summary.lines]
    table = with_corrected_columns(table, [line.corrected for line in summary.lines])
    return with_rating_columns(table, [line.rating for line in summary.lines])

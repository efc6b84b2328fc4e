"""Writing down what "good enough" means."""

from collections.abc import Sequence
from typing import Any

from evalkit.types import Case, Json, as_text
from evalkit.ui.fields import Field, FieldGroup, OnChange, labelled, make_input
from evalkit.ui.layout import box, refill
from evalkit.workload.criteria import DEFAULT_PERCENTILE

NEW_CRITERION = {"min_pass_rate": 0.9}

_MOST_SLICES = 12
_LIMITS = {
    "Enough cases pass": Field("min_pass_rate", "At least this % pass", "percent"),
    "Certain cases pass": Field("must_pass", "Their ids, one to a line", "list"),
    "Few cases fail": Field("max_failures", "At most this many fail", "number"),
    "Failures cost little": Field("max_failure_cost", "Their cost adds up to at most", "number"),
    "A pass is cheap": Field("max_cost_per_pass", "At most this many $ a pass", "number"),
    "Replies are quick": Field("max_latency_s", "Within this many seconds", "number"),
    "Few calls end in an error": Field("max_error_rate", "At most this % of calls", "percent"),
}


def slice_choices(cases: Sequence[Case]) -> list[tuple[str, Any]]:
    """Each value of each column that has only a few."""
    choices: list[tuple[str, Any]] = [("All cases", None)]
    for column in [*(cases[0].fields if cases else ()), "expected"]:
        cells = (case.get(column) for case in cases)
        values = {as_text(value) for cell in cells for value in (cell if isinstance(cell, list) else [cell])} - {""}
        if len(values) <= _MOST_SLICES:
            choices += [(f"{column} is {value}", {column: value}) for value in sorted(values)]
    return choices


class CriterionEditor:
    def __init__(
        self, value: Json, on_change: OnChange, columns: Sequence[str], slices: Sequence[tuple[str, Any]]
    ) -> None:
        self._on_change = on_change
        self._columns = columns
        self._slices = slices
        limit = next((field for field in _LIMITS.values() if field.key in value), next(iter(_LIMITS.values())))
        kind = Field("kind", "What must hold", "choice", choices=list(_LIMITS.items()), wide=True)
        self._body = box("ek-stack")
        self.widget = box("ek-stack", labelled(kind, make_input(kind, limit, self._switch)), self._body)
        self._draw(limit, value)

    def _switch(self, limit: Field) -> None:
        where = self._fields.values.get("where")
        self._draw(limit, {"where": where} if where and limit.key != "must_pass" else {})
        self._changed(self._fields.values)

    def _draw(self, limit: Field, value: Json) -> None:
        self._limit = limit
        self._fields = FieldGroup(value, self._changed)
        shown = [limit]
        if limit.key == "max_failure_cost":
            choices = [("Choose…", None), *((column, column) for column in self._columns)]
            shown.append(Field("column", "Column with each case's cost", "choice", choices=choices))
        if limit.key == "max_latency_s":
            shown.append(Field("percentile", "For this % of calls", "number", placeholder=str(DEFAULT_PERCENTILE)))
        if limit.key != "must_pass":
            shown.append(Field("where", "Among", "choice", choices=self._slices))
        refill(self._body, self._fields.grid(shown))

    def _changed(self, value: Json) -> None:
        # A blank limit is written too, so that the file still says which kind was chosen.
        self._on_change({self._limit.key: None} | value)

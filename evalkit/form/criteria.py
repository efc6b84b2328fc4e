"""Writing down what "good enough" means."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evalkit.form.criteria_fields import COLUMN, LIMITS, PERCENTILE
from evalkit.types import Case, Json, as_text
from evalkit.ui.fields import Field, OnChange
from evalkit.ui.inputs import FieldGroup, Input
from evalkit.ui.layout import box, refill

NEW_CRITERION = {"min_pass_rate": 0.9}

_MOST_SLICES = 12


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
        self._earlier: dict[str, Json] = {}
        """Each kind's values, should the user come back to it."""
        limit = next((field for field in LIMITS.values() if field.key in value), next(iter(LIMITS.values())))
        kind = Field("kind", "What must hold", "choice", choices=list(LIMITS.items()), wide=True)
        self._body = box("ek-stack")
        self.widget = box("ek-stack", Input(kind, limit, self._switch).widget, self._body)
        self._draw(limit, value)

    def _switch(self, limit: Field) -> None:
        where = self._fields.values.get("where")
        self._earlier[self._limit.key] = self._fields.values
        self._draw(limit, self._earlier.get(limit.key, {"where": where} if where and limit.key != "must_pass" else {}))
        self._changed(self._fields.values)

    def _draw(self, limit: Field, value: Json) -> None:
        self._limit = limit
        self._fields = FieldGroup(value, self._changed)
        shown = [limit]
        if limit.key == "max_failure_cost":
            choices = [("Choose…", None), *((column, column) for column in self._columns)]
            shown.append(replace(COLUMN, choices=choices))
        if limit.key == "max_latency_s":
            shown.append(PERCENTILE)
        if limit.key != "must_pass":
            shown.append(Field("where", "Among", "choice", choices=self._slices))
        refill(self._body, self._fields.grid(shown))

    def _changed(self, value: Json) -> None:
        # A blank limit is written too, so that the file still says which kind was chosen.
        self._on_change({self._limit.key: None} | value)

"""A run's slices by themselves, as a shared notebook shows the table of `run.slices()`."""

from collections.abc import Sequence
from typing import TypedDict

from evalkit.analysis.reference import run_reference
from evalkit.analysis.results import default_slices
from evalkit.analysis.rows import Row, current_rows
from evalkit.analysis.score import score_of
from evalkit.analysis.slices import slice_scores
from evalkit.runs.stored import StoredRun
from evalkit.schema import SliceScore
from evalkit.ui.render import MimeBundle, ViewData, render, static_bundle
from evalkit.wording import percent


class SlicesOptions(TypedDict):
    column: str | None


class SlicesData(ViewData):
    slices: dict[str, list[SliceScore]]


def slices_data(stored: StoredRun, rows: Sequence[Row], column: str | None) -> SlicesData:
    slices = default_slices(stored, rows) if column is None else {column: slice_scores(stored.cases, rows, column)}
    runs = [run_reference(stored, score_of(rows))]
    return {"view": "slices", "runs": runs, "options": SlicesOptions(column=column), "slices": slices}


def slices_output(stored: StoredRun, column: str | None) -> MimeBundle:
    data = slices_data(stored, current_rows(stored), column)
    lines = [
        f"{name}, {line['slice']}: {line['passed']:,} of {line['total']:,} passed ({percent(line['value'])})"
        for name, table in data["slices"].items()
        for line in table
    ]
    return static_bundle(render("card/slices.html", slices=data["slices"]), "\n".join(lines) or "No slices.", data)

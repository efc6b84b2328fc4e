"""What a probe found."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from evalkit.analysis.reference import run_reference, score_figures
from evalkit.analysis.rows import Row
from evalkit.analysis.score import score_of
from evalkit.api.result import Run, state_of
from evalkit.placeholders import column_text
from evalkit.probes.finding_view import FindingSummary, ProbedRun, finding_html, finding_text
from evalkit.probes.gaps import AFTER, BEFORE, Gap
from evalkit.probes.variant_runs import graded_rows
from evalkit.stats.differences import Difference
from evalkit.stats.rates import Estimate
from evalkit.ui.render import View, ViewData
from evalkit.wording import clip, count

if TYPE_CHECKING:
    import pandas as pd

Cells: TypeAlias = dict[str, str]
"""A line of the table of cases, by header."""


class FindingData(ViewData):
    probe: str
    value: float
    low: float
    high: float
    flagged: bool


class Finding(View):
    """A probe's result.

    `verdict` is its sentence, and `flagged` says whether it found the flaw: False means that it found none, not that
    there is none. `value`, `low` and `high` are the figure in that sentence, as shares, with its likely range.
    `runs` holds every run by name, for `review()` and `compare`.
    """

    def __init__(
        self,
        title: str,
        *,
        headline: str,
        verdict: str,
        flagged: bool,
        figure: Estimate | Difference,
        subject: str,
        runs: Mapping[str, Run],
        gaps: Mapping[str, Gap] | None = None,
        notes: Iterable[str] = (),
        shown: tuple[str, Sequence[Cells]] = ("", ()),
        rows: Sequence[Mapping[str, object]] | None = None,
    ) -> None:
        """`shown` is a heading and the cases to list under it. `rows` replace the table of runs."""
        self.verdict = verdict
        self.flagged = flagged
        self.value = figure.value if isinstance(figure, Estimate) else figure.difference
        self.low, self.high = figure.low, figure.high
        self.runs = dict(runs)
        self._rows = rows
        self._references, lines = [], []
        for name, run in runs.items():
            state = state_of(run)
            current = score_of(state.rows())
            self._references.append(run_reference(state.stored, current))
            # A probe that was handed its runs shows them as their own cards do; variants have only the graders' grades.
            score = current if rows else score_of(graded_rows(run))
            lines.append(ProbedRun(name, state.stored.id, score, (gaps or {}).get(name)))
        all_notes = [*filter(None, notes), *_unscored(lines)]
        self._summary = FindingSummary(title, subject, headline, verdict, flagged, lines, all_notes, *shown)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each run, with its change from the original. For `saturation`, a row for each case."""
        import pandas as pd

        return pd.DataFrame(list(map(_run_row, self._summary.runs) if self._rows is None else self._rows))

    def _html(self) -> str:
        return finding_html(self._summary)

    def _text(self) -> str:
        return finding_text(self._summary)

    def _data(self) -> FindingData:
        return {
            "view": "probe",
            "runs": self._references,
            "probe": self._summary.title,
            "value": self.value,
            "low": self.low,
            "high": self.high,
            "flagged": self.flagged,
        }


def _run_row(run: ProbedRun) -> Mapping[str, object]:
    change = (run.gap.change.difference, run.gap.change.low, run.gap.change.high) if run.gap else (None, None, None)
    changes = dict(zip(("change", "change_low", "change_high"), change, strict=True))
    return {"run": run.name, "cases": run.score["cases"], **score_figures(run.score), **changes}


def example(row: Row) -> Cells:
    """One attempt, as a line of the table of cases."""
    asked = f"{row.case.input_text} {column_text(row.case, 'choices')}"
    reply = row.text or row.answer or row.reason or ""
    return {"Case": row.case.id, "Asked": clip(asked, 360), "Reply": clip(str(reply), 160)}


def lost_cases(gaps: Mapping[str, Gap]) -> tuple[str, list[Cells]]:
    """The cases that passed as they were, and failed in a variant."""
    lines = [
        example(failed) | ({"Variant": label} if len(gaps) > 1 else {}) | {"Why it failed": clip(failed.reason or "")}
        for label, gap in gaps.items()
        for pair in gap.pairs
        if pair.share(AFTER) < pair.share(BEFORE)
        for failed in [next(row for row in pair.rows[AFTER] if not row.passed)]
    ]
    return "Passed before, failed now", lines


def left_out(number: int, why: str) -> str:
    return f"{count(number, 'case')} left out: {why}." if number else ""


def _unscored(runs: Sequence[ProbedRun]) -> list[str]:
    numbers = {run.name: run.score["outcomes"]["error"] + run.score["outcomes"]["ungraded"] for run in runs}
    return [
        f"In '{name}', {count(number, 'attempt')} ended in an error or could not be graded. No finding rests on those."
        for name, number in numbers.items()
        if number
    ]

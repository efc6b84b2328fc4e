"""How each rubric agreed with people, and where it did not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from markupsafe import Markup

from evalkit.analysis.agreement import AgreementFigures, agreement_figures, in_words
from evalkit.analysis.frames import frame
from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import current_rows
from evalkit.analysis.score import score_of
from evalkit.review.agreement import LINES_SHOWN, disagreement_columns, held_out
from evalkit.review.tuning.trial import TrialSummary
from evalkit.runs.stored import StoredRun
from evalkit.ui.render import View, ViewData, render
from evalkit.wording import count, listing

if TYPE_CHECKING:
    import pandas as pd


class TrialData(ViewData):
    rubrics: list[AgreementFigures]


class TrialView(View):
    _styles = ("review/review.css",)

    def __init__(self, stored: StoredRun, summary: TrialSummary) -> None:
        self._stored, self._summary = stored, summary
        self._reference = run_reference(stored, score_of(current_rows(stored)))

    @property
    def disagreements(self) -> pd.DataFrame:
        """A row for each rubric and reply on which the judge and people differ, with both reasons."""
        found = [(name, line) for name, check in self._summary.rubrics.items() for line in check["disagreements"]]
        return frame({"rubric": [name for name, _ in found], **disagreement_columns([line for _, line in found])})

    def _html(self) -> str:
        stored = self._stored
        results = results_html(self._summary, held_out(stored), live=False)
        return render("review/rubrics.html", results=results, workload=stored.workload, id=stored.id)

    def _text(self) -> str:
        summary = self._summary
        lines = [
            f"{name}: agreed on {in_words(check['agreed'])}. False passes: {check['false_passes']['count']:,}. "
            f"False fails: {check['false_fails']['count']:,}. No verdict: {summary.replies - check['total']:,}."
            for name, check in summary.rubrics.items()
        ]
        return "\n".join([f"{_headline(summary)}.", *lines, *summary.notes])

    def _data(self) -> TrialData:
        rubrics = list(map(agreement_figures, self._summary.rubrics.values()))
        return {"view": "rubrics", "runs": [self._reference], "rubrics": rubrics}


def results_html(summary: TrialSummary, private: set[str], *, live: bool) -> Markup:
    lines = {
        name: [line for line in check["disagreements"] if line["case_id"] not in private][:LINES_SHOWN]
        for name, check in summary.rubrics.items()
    }
    return Markup(
        render("review/rubric_results.html", trial=summary, headline=_headline(summary), lines=lines, live=live)
    )


def _headline(summary: TrialSummary) -> str:
    """Of all the replies, so that giving no verdict is no way to come first."""
    most = max(check["agreed"]["count"] for check in summary.rubrics.values())
    best = [name for name, check in summary.rubrics.items() if check["agreed"]["count"] == most]
    found = f"on {most:,} of {count(summary.replies, 'graded reply', 'graded replies')}"
    if len(best) == len(summary.rubrics):
        return f"{'Each' if len(best) > 1 else 'The'} rubric agreed with people {found}"
    return f"{listing(f'“{name}”' for name in best)} agreed with people most often, {found}"

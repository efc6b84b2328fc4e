"""`review.agreement()` and `review.flicker()`: how far a judge can be relied on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalkit.analysis.agreement import grader_agreement, in_words, reviewer_agreement
from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import current_rows, grader_rows
from evalkit.analysis.score import score_of
from evalkit.cases.caseset import is_holdout
from evalkit.review.flicker import flicker_summary
from evalkit.runs.opinions import Reviewer
from evalkit.runs.stored import StoredRun
from evalkit.stats.rates import Estimate
from evalkit.types import Json
from evalkit.ui.render import View, render

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 20


class Agreement(View):
    """How often two verdicts on the same reply were the same: `agreed` of `total`.

    `false_passes` and `false_fails` count the two ways to differ, taking the person (the first, of two) as right.
    `rate`, `false_pass_rate`, `false_fail_rate` and `kappa` each have a `value`, `low` and `high`. They are None
    where too few replies were graded, or there is nothing to count.
    """

    _styles = ("review/review.css",)

    def __init__(self, stored: StoredRun, people: Sequence[Reviewer]) -> None:
        rows = current_rows(stored)
        first, *others = people
        summary = reviewer_agreement(rows, first, others[0]) if others else grader_agreement(stored.record, rows, first)
        self._stored, self._summary, self._people = stored, summary, list(people)
        self._reference = run_reference(stored, score_of(rows))
        self.total: int = summary["total"]
        self.agreed: int = summary["agreed"]["count"]
        self.false_passes: int = summary["false_passes"]["count"]
        self.false_fails: int = summary["false_fails"]["count"]
        self.rate = _estimate(summary["agreed"])
        self.false_pass_rate = _estimate(summary["false_passes"])
        self.false_fail_rate = _estimate(summary["false_fails"])
        self.kappa = _estimate(summary["kappa"])

    @property
    def disagreements(self) -> pd.DataFrame:
        """A row for each reply on which they differ, with both reasons."""
        import pandas as pd

        lines = [
            line | {"kind": "false pass" if line["tried"] else "false fail"} for line in self._summary["disagreements"]
        ]
        names = {"standard_reason": "note", "tried_reason": "reason"}
        return pd.DataFrame(lines, columns=["case_id", "attempt", "kind", "input", "reply", *names]).rename(
            columns=names
        )

    def _html(self) -> str:
        stored, lines = self._stored, _showable(self._stored, self._summary["disagreements"])
        return render("review/agreement.html", check=self._summary, lines=lines, workload=stored.workload, id=stored.id)

    def _text(self) -> str:
        summary = self._summary
        lines = [f"{summary['headline']}. {summary['reading']}"]
        if summary["enough"]:
            lines += [
                f"False passes: {in_words(summary['false_passes'])}.",
                f"False fails: {in_words(summary['false_fails'])}.",
            ]
        if kappa := self.kappa:
            lines.append(f"Cohen's kappa: {kappa.value:.2f} ({kappa.low:.2f} to {kappa.high:.2f}).")
        return "\n".join([*lines, *summary["notes"]])

    def _data(self) -> Json:
        return {"view": "agreement", "runs": [self._reference], "options": {"people": self._people}}


class Flicker(View):
    """How often a judge changed its verdict on the same reply: `changed` of `total`, at a `rate`.

    `between_attempts` is how often its verdicts on two attempts at one case differed, which includes the model's own
    flicker. Each rate has a `value`, `low` and `high`, or is None where there is nothing to count.
    """

    _styles = ("review/review.css",)

    def __init__(self, first: StoredRun, second: StoredRun) -> None:
        summary = flicker_summary(grader_rows(first), grader_rows(second))
        self._stored, self._summary, self._ids = first, summary, [first.id, second.id]
        self._references = [run_reference(stored, score_of(current_rows(stored))) for stored in (first, second)]
        self.total: int = summary["judge"]["total"]
        self.changed: int = summary["judge"]["count"]
        self.rate = _estimate(summary["judge"])
        self.between_attempts = _estimate(summary["attempts"])

    def _html(self) -> str:
        stored, lines = self._stored, _showable(self._stored, self._summary["changes"])
        return render(
            "review/flicker.html", flicker=self._summary, lines=lines, workload=stored.workload, ids=self._ids
        )

    def _text(self) -> str:
        return "\n".join([f"{self._summary['headline']}.", *self._summary["lines"]])

    def _data(self) -> Json:
        return {"view": "flicker", "runs": self._references}


def _estimate(figure: Json | None) -> Estimate | None:
    return Estimate(figure["value"], figure["low"], figure["high"]) if figure and figure["value"] is not None else None


def _showable(stored: StoredRun, lines: list[Json]) -> list[Json]:
    """A notebook gets passed on, so the text of a held-out case stays out of it."""
    private = {case.id for case in stored.cases if is_holdout(case)}
    return [line for line in lines if line["case_id"] not in private][:_SHOWN]

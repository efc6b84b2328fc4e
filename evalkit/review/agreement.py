"""How far a judge, a grader or a second person agrees with a person."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NotRequired

from typing_extensions import TypedDict

from evalkit.analysis.agreement import (
    AgreementFigures,
    Disagreement,
    agreement_figures,
    all_reviewers,
    blind_reviewers,
    grader_agreement,
    in_words,
    reviewer_agreement,
)
from evalkit.analysis.estimates import estimate_of
from evalkit.analysis.frames import frame
from evalkit.analysis.rating_agreement import rating_lines
from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import Row, current_rows
from evalkit.analysis.score import score_of
from evalkit.cases.caseset import is_holdout
from evalkit.errors import EvalkitError
from evalkit.runs.opinions import Reviewer, shown_name
from evalkit.runs.reviewers import Spellings
from evalkit.runs.stored import StoredRun
from evalkit.ui.render import View, ViewData, render
from evalkit.wording import did_you_mean

if TYPE_CHECKING:
    import pandas as pd

LINES_SHOWN = 20


class AgreementOptions(TypedDict):
    people: list[Reviewer]
    before_settling: NotRequired[bool]
    """The release compared two people as they stood after settling, and what it showed must still verify."""


class AgreementData(ViewData, AgreementFigures):
    pass


class AgreementView(View):
    """The grader against one person, or the second of two people against the first."""

    _styles = ("review/review.css",)

    def __init__(self, stored: StoredRun, people: Sequence[Reviewer], *, settled: bool = False) -> None:
        rows = current_rows(stored)
        first, *others = people
        summary = (
            reviewer_agreement(rows, first, others[0], settled=settled)
            if others
            else grader_agreement(stored.record, rows, first)
        )
        self._stored, self._summary = stored, summary
        self._options = AgreementOptions(people=list(people), before_settling=not settled)
        self._reference = run_reference(stored, score_of(rows))
        self.total = summary["total"]
        self.agreed = summary["agreed"]["count"]
        self.false_passes = summary["false_passes"]["count"]
        self.false_fails = summary["false_fails"]["count"]
        self.rate = estimate_of(summary["agreed"])
        self.false_pass_rate = estimate_of(summary["false_passes"])
        self.false_fail_rate = estimate_of(summary["false_fails"])
        self.kappa = estimate_of(summary["kappa"])
        ratings = summary["ratings"]
        self.weighted_kappa = estimate_of(ratings["weighted_kappa"]) if ratings else None
        self.rank_correlation = estimate_of(ratings["rank_correlation"]) if ratings else None
        self.bias = estimate_of(ratings["bias"]) if ratings else None

    @property
    def disagreements(self) -> pd.DataFrame:
        """A row for each reply on which they differ, with both reasons."""
        return frame(disagreement_columns(self._summary["disagreements"]))

    def _html(self) -> str:
        stored, private = self._stored, held_out(self._stored)
        lines = [line for line in self._summary["disagreements"] if line["case_id"] not in private][:LINES_SHOWN]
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
        lines += rating_lines(summary["ratings"]) if summary["ratings"] else []
        return "\n".join([*lines, *summary["notes"]])

    def _data(self) -> AgreementData:
        base = ViewData(view="agreement", runs=[self._reference], options=self._options)
        return {**base, **agreement_figures(self._summary)}


def disagreement_columns(lines: Sequence[Disagreement]) -> dict[str, list[object]]:
    return {
        "case_id": [line["case_id"] for line in lines],
        "attempt": [line["attempt"] for line in lines],
        "kind": ["false pass" if line["tried"] else "false fail" for line in lines],
        "input": [line["input"] for line in lines],
        "reply": [line["reply"] for line in lines],
        "note": [line["standard_reason"] for line in lines],
        "reason": [line["tried_reason"] for line in lines],
    }


def people_to_compare(
    stored: StoredRun, rows: Sequence[Row], me: Reviewer, person: str | None, other: str | None
) -> list[Reviewer]:
    """With no name, this reviewer if they graded blind, and otherwise whoever did most."""
    named = {shown_name(by): by for by in all_reviewers(rows)}
    spelt = Spellings(named)
    person, other = spelt(person), spelt(other)
    for name in (person, other):
        if name is not None and name not in named:
            raise EvalkitError(
                f"Nobody called '{name}' has graded these replies. {did_you_mean(str(name), named)}".strip()
            )
    first = spelt(me) if person is None else named[person]
    if other is not None:
        if named[other] == first:
            raise EvalkitError("Name two different people, or one to compare with the grader.")
        return [first, named[other]]
    if not stored.record.get("graders"):
        raise EvalkitError(
            "This run has no grader to check. To compare two people, use review.agreement('Ana', 'Ben')."
        )
    blind = blind_reviewers(rows)
    return [blind[0] if person is None and blind and first not in blind else first]


def held_out(stored: StoredRun) -> set[str]:
    """A notebook gets passed on, so the text of these cases stays out of it."""
    return {case.id for case in stored.cases if is_holdout(case)}

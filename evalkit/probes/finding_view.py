"""A probe's finding, as HTML and as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalkit.analysis.reference import score_figures
from evalkit.analysis.score import headline
from evalkit.probes.gaps import Gap
from evalkit.schema import ScoreRecord
from evalkit.ui.charts import RateLine, rate_chart
from evalkit.ui.render import render

_CASES_SHOWN = 8


@dataclass(frozen=True)
class ProbedRun:
    name: str
    id: str
    score: ScoreRecord
    gap: Gap | None
    """From the original."""


@dataclass(frozen=True)
class FindingSummary:
    title: str
    subject: str
    headline: str
    verdict: str
    flagged: bool
    runs: Sequence[ProbedRun]
    notes: Sequence[str]
    cases_heading: str
    cases: Sequence[Mapping[str, str]]


def finding_html(finding: FindingSummary) -> str:
    lines: list[RateLine] = [{**score_figures(run.score), "label": run.name} for run in finding.runs]
    chart = rate_chart(lines) if len(lines) > 1 else None
    return render("probes/finding.html", finding=finding, chart=chart, shown=finding.cases[:_CASES_SHOWN])


def finding_text(finding: FindingSummary) -> str:
    runs = [
        f"  {run.name}: {headline(run.score)}" + (f"; {run.gap.in_points}" if run.gap else "") for run in finding.runs
    ]
    return "\n".join(
        [f"{finding.title}, {finding.subject}: {finding.headline}", *runs, *finding.notes, finding.verdict]
    )

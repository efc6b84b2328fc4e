"""The score card, as HTML and as text."""

from markupsafe import Markup

from evalkit.analysis.card import card_summary
from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import current_rows
from evalkit.analysis.score import headline
from evalkit.runs.stored import StoredRun
from evalkit.types import Json
from evalkit.ui.charts import rate_chart
from evalkit.ui.render import MimeBundle, ViewData, render, static_bundle
from evalkit.wording import duration, money

_CHARTED_COLUMNS, _CHARTED_SLICES = 5, 6


def card_output(stored: StoredRun, earlier: StoredRun | None = None) -> MimeBundle:
    summary = card_summary(stored, current_rows(stored), earlier)
    data: ViewData = {"view": "card", "runs": [run_reference(stored, summary["score"])]}
    return static_bundle(card_html(summary), card_text(summary), data)


def card_html(summary: Json, *, folded: bool = True) -> str:
    """`folded=False` lays everything open, for a page that will be printed."""
    graders = headline(summary["graders_score"]) if summary["graders_score"] else None
    return render("card/card.html", card=summary, chart=_slice_chart(summary), graders_headline=graders, folded=folded)


def card_text(summary: Json) -> str:
    usage = summary["usage"]
    lines = [
        f"{summary['workload']} on {summary['model']}",
        f"{summary['headline']}. {summary['expectation']}",
        *([f"By the graders alone: {headline(summary['graders_score'])}."] if summary["graders_score"] else []),
        "Outcomes: " + ", ".join(f"{part['count']:,} {part['label']}" for part in summary["counts"]),
        f"{_cost(usage)} {_reply_time(usage)}",
        *(line for section in summary["sections"].values() for line in section.get("lines", ())),
        *(f"Note: {note}" for note in summary["notes"]),
        f"Run {summary['id']}",
    ]
    return "\n".join(lines)


def _cost(usage: Json) -> str:
    per_pass = f", {money(usage['cost_per_pass_usd'])} per pass" if usage["cost_per_pass_usd"] else ""
    judging = f", and {money(usage['judges']['cost_usd'])} for judging" if usage["judges"] else ""
    return f"Cost {money(usage['cost_usd'])}{per_pass}{judging}."


def _reply_time(usage: Json) -> str:
    if usage["median_latency_s"] is None:
        return "Reply time unknown."
    return f"Median reply time {duration(usage['median_latency_s'])}, 95% within {duration(usage['p95_latency_s'])}."


def _slice_chart(summary: Json) -> Markup | None:
    lines = [
        line | {"label": f"{column}: {line['slice']}"}
        for column, table in list(summary["slices"].items())[:_CHARTED_COLUMNS]
        for line in table[:_CHARTED_SLICES]
        if line["value"] is not None
    ]
    return rate_chart(lines, overall=summary["score"]["value"], title="Pass rate by slice") if lines else None

"""The score card, as HTML and as text."""

from collections.abc import Sequence
from typing import Literal, assert_never

from markupsafe import Markup

from evalkit.analysis.card import CardSummary, CardUsage, SectionName, card_summary, tested
from evalkit.analysis.doubts import doubt_sentences
from evalkit.analysis.rating_words import rating_sentences
from evalkit.analysis.reference import run_reference, score_figures
from evalkit.analysis.rows import current_rows
from evalkit.runs.stored import StoredRun
from evalkit.schema import CriterionStatus, ScoreRecord, SliceScore
from evalkit.ui.charts import RateLine, rate_chart
from evalkit.ui.render import MimeBundle, ViewData, figures_in, render, static_bundle
from evalkit.wording import duration, money

_CHARTED_COLUMNS, _CHARTED_SLICES = 5, 6


class CardData(ViewData):
    score: ScoreRecord
    doubts: object
    graders_score: ScoreRecord | None
    status: CriterionStatus | None
    usage: CardUsage
    slices: dict[str, list[SliceScore]]
    sections: dict[SectionName, object]
    """Each section without its words."""


def card_output(stored: StoredRun, earlier: StoredRun | None = None) -> MimeBundle:
    summary = card_summary(stored, current_rows(stored), earlier)
    data: CardData = {
        "view": "card",
        "runs": [run_reference(stored, summary["score"])],
        "score": summary["score"],
        "doubts": figures_in(summary["doubts"]),
        "graders_score": summary["graders_score"],
        "status": summary["status"],
        "usage": summary["usage"],
        "slices": summary["slices"],
        # An export's own id and date are no figures, and the hashes cover them.
        "sections": {name: figures_in(section) for name, section in summary["sections"].items() if name != "exports"},
    }
    return static_bundle(card_html(summary), card_text(summary), data)


def card_html(summary: CardSummary, *, folded: bool = True) -> str:
    """`folded=False` lays everything open, for a page that will be printed."""
    doubts = doubt_sentences(summary["doubts"])
    places = {name: _places(name) for name in summary["sections"]}
    chart = _slice_chart(summary)
    return render(
        "card/card.html", card=summary, tested=tested(summary), chart=chart, places=places, doubts=doubts, folded=folded
    )


def _places(name: SectionName) -> Sequence[Literal["in view", "folded", "footer"]]:
    """Where `templates/sections/<name>.html` goes: in view only if it could change what the headline means.

    The footer takes a section's lines, and needs no template.
    """
    match name:
        case "flips" | "criteria" | "judge_check":
            return ["in view"]
        case "grading":
            return ["in view", "folded"]
        case "ratings" | "people" | "agent" | "attempts":
            return ["folded"]
        case "exports":
            return ["footer"]
    assert_never(name)


def card_text(summary: CardSummary) -> str:
    usage = summary["usage"]
    lines = [
        f"{summary['workload']} on {tested(summary)}",
        f"{summary['headline']}. {summary['expectation']}",
        *doubt_sentences(summary["doubts"]),
        *rating_sentences(summary["score"].get("rating")),
        "Outcomes: " + ", ".join(f"{part['count']:,} {part['label']}" for part in summary["counts"]),
        f"{_cost(usage)} {_reply_time(usage)}",
        *(line for section in summary["sections"].values() for line in section["lines"]),
        *(f"Note: {note}" for note in summary["notes"]),
        f"Run {summary['id']}",
    ]
    return "\n".join(lines)


def _cost(usage: CardUsage) -> str:
    per_pass = f", {money(usage['cost_per_pass_usd'])} per pass" if usage["cost_per_pass_usd"] else ""
    judging = f", and {money(usage['judges']['cost_usd'])} for grading" if usage["judges"] else ""
    return f"Cost {money(usage['cost_usd'])}{per_pass}{judging}."


def _reply_time(usage: CardUsage) -> str:
    if usage["median_latency_s"] is None:
        return "Reply time unknown."
    return f"Median reply time {duration(usage['median_latency_s'])}, 95% within {duration(usage['p95_latency_s'])}."


def _slice_chart(summary: CardSummary) -> Markup | None:
    lines: list[RateLine] = [
        {**score_figures(line), "label": f"{column}: {line['slice']}"}
        for column, table in list(summary["slices"].items())[:_CHARTED_COLUMNS]
        for line in table[:_CHARTED_SLICES]
        if line["value"] is not None
    ]
    lines.sort(key=lambda line: line["value"] or 0)
    return rate_chart(lines, overall=summary["score"]["value"], title="Pass rate by slice") if lines else None

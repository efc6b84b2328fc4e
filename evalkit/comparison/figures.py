"""Scores, gaps and estimates as the summaries hold them, and the words for them."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from evalkit.analysis.card import cost_per_pass
from evalkit.analysis.doubts import Doubts, doubts_in_brief, doubts_of
from evalkit.analysis.pairing import Side
from evalkit.analysis.prompts import PromptText, prompt_texts, worth_showing
from evalkit.analysis.rows import Row
from evalkit.analysis.score import score_of
from evalkit.runs.usage import totals
from evalkit.schema import ScoreRecord, UsageTotals
from evalkit.stats.differences import Difference
from evalkit.stats.rates import Estimate
from evalkit.wording import count, listing, percent, rounded

IF_READINGS_HOLD = ", if the unsure grades hold"


class ShownPrompts(TypedDict):
    prompts: list[PromptText]
    """Empty where all runs have one unnamed prompt."""


class Conclusion(ShownPrompts):
    workload: str
    headline: str
    verdict: str


class EstimateFigures(TypedDict):
    value: float
    low: float
    high: float


class GapFigures(TypedDict):
    difference: float
    low: float
    high: float
    p_value: float


class StandingScore(ScoreRecord):
    errors: int


class StandingUsage(UsageTotals):
    cost_per_pass_usd: float | None


class Standing(TypedDict):
    """A run's score, cost and speed on the cases compared."""

    label: str
    id: str
    score: StandingScore
    usage: StandingUsage
    doubts: Doubts


def standing(label: str, side: Side, rows: Sequence[Row]) -> Standing:
    """`rows` are those of the cases compared."""
    score, usage = score_of(rows), totals([row.reply for row in rows if row.reply is not None])
    return {
        "label": label,
        "id": side.stored.id,
        "score": {**score, "errors": score["outcomes"]["error"]},
        "usage": {**usage, "cost_per_pass_usd": cost_per_pass(usage, score)},
        "doubts": doubts_of(side.stored, side.rows, among=rows),
    }


def shown_prompts(sides: Sequence[Side]) -> list[PromptText]:
    records = [side.stored.record for side in sides]
    return prompt_texts(records) if worth_showing(records) else []


def doubt_lines(standings: Sequence[Standing], most_named: int = 12) -> list[str]:
    """A line for each run that has doubts. Runs with the same ones share it."""
    holders: dict[str, list[str]] = {}
    for found in standings:
        holders.setdefault(doubts_in_brief(found["doubts"]), []).append(found["label"])
    return [f"{listing(labels, limit=most_named)}: {doubts}." for doubts, labels in holders.items() if doubts]


def to_settle(replies: int) -> str:
    """For a winner whom other readings would undo."""
    return (
        "Other readings of the unsure replies would undo this win. "
        f"Read {count(replies, 'reply', 'replies')} to settle it; each run's review offers its unsure ones first."
    )


def estimate_figures(estimate: Estimate) -> EstimateFigures:
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high}


def gap_figures(gap: Difference) -> GapFigures:
    return {"difference": gap.difference, "low": gap.low, "high": gap.high, "p_value": gap.p_value}


def as_difference(gap: GapFigures) -> Difference:
    return Difference(gap["difference"], gap["low"], gap["high"], gap["p_value"])


def points(gap: float) -> str:
    """A difference in percentage points, with its sign. Small ones keep a decimal."""
    size = str(rounded(abs(gap) * 100, 1 if abs(gap) < 0.0295 else 0)).removesuffix(".0")
    return size if size == "0" else f"{'+' if gap > 0 else '−'}{size}"


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}".rstrip("0").rstrip(".")


def passed_words(score: StandingScore) -> str:
    errors = f", with {count(score['errors'], 'error')}" if score["errors"] else ""
    unit = " attempts" if score["attempts"] > 1 else ""
    return f"{score['passed']:,} of {score['total']:,}{unit} ({percent(score['value'])}{errors})"


def result_words(score: StandingScore) -> str:
    """To follow "passed": the count and an interval, which is people's where they have corrected the judge."""
    found = score.get("corrected")
    interval = f"with a likely range of {percent((found or score)['low'])} to {percent((found or score)['high'])}"
    people = f" as judged, and people would pass about {percent(found['value'])}" if found else ""
    return f"{passed_words(score)}{people}, {interval}"


def share_words(share: EstimateFigures) -> str:
    return f"{percent(share['value'])} (likely range {percent(share['low'])} to {percent(share['high'])})"

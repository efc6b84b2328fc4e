"""The figures that a comparison and a ranking display, as they go into a notebook beside the HTML."""

from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from evalkit.analysis.reference import score_figures
from evalkit.comparison.breakdown import FieldGap, MeanChange, SliceGap
from evalkit.comparison.figures import EstimateFigures, GapFigures, Standing
from evalkit.comparison.preferences.summary import PreferenceLine
from evalkit.comparison.ranking.summary import RankingSummary
from evalkit.comparison.ranking.table import RankingTable
from evalkit.comparison.ratings import RatingGap
from evalkit.comparison.summary import ComparisonSummary
from evalkit.schema import CorrectedFigures, CriterionStatus, RankingOptions, RunReference, ScoreFigures
from evalkit.ui.render import ViewData, figures_in


class SideData(ScoreFigures):
    id: str
    errors: int
    cost_per_pass_usd: float | None
    median_latency_s: float | None
    p95_latency_s: float | None
    doubts: object
    corrected: CorrectedFigures | None


class ComparisonData(ViewData, GapFigures):
    winner: Literal["a", "b"] | None
    verdict: str
    rests_on_errors: bool
    replies_to_read: int
    only_grades_differ: bool
    cases: int
    sides: list[SideData]
    same_inputs: dict[str, bool | None]
    gained: int
    lost: int
    slices: list[SliceGap]
    fields: list[FieldGap]
    rating: RatingGap | None
    corrected: GapFigures | None
    partial_score: MeanChange | None
    cost_per_reply: MeanChange | None
    latency_per_reply: MeanChange | None
    costs: object


class RankData(SideData):
    rank: int | None
    status: CriterionStatus | None
    recommended: bool
    rated_above: list[int]


class TableData(TypedDict):
    cases: int
    replies_to_read: int
    lines: list[RankData]
    preferences: list[list[PreferenceLine]]
    costs: object


class RankingData(ViewData):
    verdict: str
    tables: list[TableData]
    totals: list[EstimateFigures | None]
    confirmation: object


def comparison_data(summary: ComparisonSummary) -> ComparisonData:
    return {
        "view": "comparison",
        "options": {},
        "runs": summary["runs"],
        "difference": summary["difference"],
        "low": summary["low"],
        "high": summary["high"],
        "p_value": summary["p_value"],
        "winner": summary["winner"],
        "verdict": summary["verdict"],
        "rests_on_errors": summary["rests_on_errors"],
        "replies_to_read": summary["replies_to_read"],
        "only_grades_differ": summary["only_grades_differ"],
        "cases": summary["cases"],
        "sides": list(map(_side, summary["sides"])),
        "same_inputs": {name: found["same"] for name, found in summary["inputs"].items()},
        "gained": len(summary["gained"]),
        "lost": len(summary["lost"]),
        "slices": summary["slices"],
        "fields": summary["fields"],
        "rating": summary["rating"],
        "corrected": summary["corrected"],
        "partial_score": summary["partial_score"],
        "cost_per_reply": summary["cost_per_reply"],
        "latency_per_reply": summary["latency_per_reply"],
        "costs": figures_in(summary["costs"]),
    }


def ranking_data(summary: RankingSummary, options: RankingOptions, further: Sequence[RunReference]) -> RankingData:
    """`further` are runs that are not ranked, and that a figure rests on."""
    return {
        "view": "ranking",
        "options": options,
        "on_trust": ["A judge's or people's choices between replies count as they were given."]
        * bool(options["panels"]),
        "runs": [*summary["runs"], *further],
        "confirmation": figures_in(summary["confirmation"]),
        "verdict": summary["verdict"],
        "tables": list(map(_table, summary["tables"])),
        "totals": [line["total"] for line in summary["overall"]["lines"]] if summary["overall"] else [],
    }


def _side(side: Standing) -> SideData:
    return {
        "id": side["id"],
        **score_figures(side["score"]),
        "corrected": side["score"].get("corrected"),
        "errors": side["score"]["errors"],
        "cost_per_pass_usd": side["usage"]["cost_per_pass_usd"],
        "median_latency_s": side["usage"]["median_latency_s"],
        "p95_latency_s": side["usage"]["p95_latency_s"],
        "doubts": figures_in(side["doubts"]),
    }


def _table(table: RankingTable) -> TableData:
    best = table["recommended"]
    return {
        "cases": table["cases"],
        "replies_to_read": table["replies_to_read"],
        "lines": [
            {
                **_side(line),
                "rank": line["rank"],
                "status": line["status"],
                "recommended": line["position"] == best,
                "rated_above": line["rated_above"],
            }
            for line in table["lines"]
        ],
        "preferences": [preference["lines"] for preference in table["preferences"]],
        "costs": figures_in(table["costs"]),
    }

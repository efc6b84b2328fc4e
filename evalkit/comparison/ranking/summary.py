"""A ranking as plain data: a table for each set of cases, and the preferences found on it."""

from collections.abc import Mapping, Sequence

from evalkit.analysis.criteria import MISSED
from evalkit.analysis.pairing import Side
from evalkit.analysis.reference import run_reference
from evalkit.analysis.score import headline, score_of
from evalkit.comparison.contests import Contest
from evalkit.comparison.figures import IF_READINGS_HOLD, Conclusion, passed_words, shown_prompts
from evalkit.comparison.preferences.summary import PreferenceLine
from evalkit.comparison.ranking.advice import lead_proviso
from evalkit.comparison.ranking.confirmation import Confirmation, confirmation_of
from evalkit.comparison.ranking.ratings import rated_first
from evalkit.comparison.ranking.standings import RankedRun
from evalkit.comparison.ranking.table import RankingTable, advice_under_headline, ranking_table
from evalkit.comparison.ranking.tuning import Tuning
from evalkit.comparison.ranking.weights import Overall, overall_headline, overall_summary
from evalkit.schema import Poll, RunReference, Stakes
from evalkit.wording import listing


class RankingSummary(Conclusion):
    runs: list[RunReference]
    tables: list[RankingTable]
    overall: Overall | None
    """Only where there are several tables."""
    failed: list[str]
    """The models that were asked for and could not finish."""
    confirmation: Confirmation | None
    """Only once several prompts have been tried."""


def ranking_tables(contests: Sequence[Contest], polls: Sequence[Poll], stakes: Stakes) -> list[RankingTable]:
    return [
        ranking_table(contest, [poll for poll in polls if poll["contest"] == position], stakes)
        for position, contest in enumerate(contests)
    ]


def winning_line(tables: Sequence[RankingTable]) -> RankedRun | None:
    """The recommended run, or else the leader. None where the order picks no set-up."""
    table = tables[0]
    if len(tables) > 1 or not table["scored"] or table["only_grades_differ"]:
        return None
    return _choice(table) or rated_first(table["lines"]) or table["lines"][0]


def ranking_summary(
    sides: Sequence[Side],
    tables: list[RankingTable],
    weights: Mapping[str, float] | None,
    failed: Sequence[str],
    tuning: Tuning | None,
) -> RankingSummary:
    overall = overall_summary(tables, weights) if len(tables) > 1 else None
    line = winning_line(tables)
    confirmation = confirmation_of(line, sides[line["position"]], tuning) if line and tuning else None
    return {
        "workload": listing(table["workload"] for table in tables),
        "runs": [run_reference(side.stored, score_of(side.rows)) for side in sides],
        "tables": tables,
        "overall": overall,
        "failed": list(failed),
        "confirmation": confirmation,
        "prompts": shown_prompts(sides),
        "headline": overall_headline(overall) + _overall_proviso(overall, tables)
        if overall
        else _headline(tables[0]) + _proviso(tables[0], line, confirmation),
        "verdict": " ".join(_points((overall or tables[0])["advice"], confirmation, failed)),
    }


def verdict_points(summary: RankingSummary) -> list[str]:
    """The verdict as it reads right under its headline, a paragraph at a time."""
    return _points(shown_advice(summary), summary["confirmation"], summary["failed"])


def shown_advice(summary: RankingSummary) -> list[str]:
    return summary["overall"]["advice"] if summary["overall"] else advice_under_headline(summary["tables"][0])


def _choice(table: RankingTable) -> RankedRun | None:
    return next((line for line in table["lines"] if line["position"] == table["recommended"]), None)


def _points(advice: Sequence[str], confirmation: Confirmation | None, failed: Sequence[str]) -> list[str]:
    return [*advice, *([confirmation["sentence"]] if confirmation else []), *not_ranked(failed)]


def not_ranked(failed: Sequence[str]) -> list[str]:
    they = "it" if len(failed) == 1 else "they"
    return [f"Not ranked, since {they} could not finish: {listing(failed)}."] if failed else []


def _proviso(table: RankingTable, line: RankedRun | None, confirmation: Confirmation | None) -> str:
    """For a headline that names a winner who then failed on the held-out cases."""
    result = confirmation["result"] if confirmation else None
    if line is None or result is None or line["status"] == MISSED or (not table["grounds"] and line["tied_with"]):
        return ""
    if result["status"] == MISSED:
        return ", but it missed the criteria on the held-out cases"
    return ", but it did clearly worse on the held-out cases" if result["worse"] else ""


def _overall_proviso(overall: Overall, tables: Sequence[RankingTable]) -> str:
    judged = any("blind_grades" in line["score"] for table in tables for line in table["lines"])
    return ", going by a judge's uncorrected grades" if judged and overall["weights"] else ""


def _headline(table: RankingTable) -> str:
    if table["only_grades_differ"]:
        return f"The same replies, graded {len(table['lines'])} ways"
    if table["grounds"]:
        return table["grounds"]["headline"]
    lines: Sequence[RankedRun | PreferenceLine] = (
        table["lines"] if table["scored"] else table["preferences"][0]["lines"] if table["preferences"] else []
    )
    if not lines or lines[0]["rank"] is None:
        return "Nothing to rank by yet"
    if table["scored"] and len(lines) == 1:
        if "blind_grades" in (score := table["lines"][0]["score"]):
            return f"{lines[0]['label']}: {headline(score)}"
        return f"{lines[0]['label']} passed {passed_words(table['lines'][0]['score'])}"
    if table["scored"] and (best := rated_first(table["lines"])):
        return f"No clear gap in pass rates, but {best['label']} is rated highest{lead_proviso(best, table['lines'])}"
    proviso = IF_READINGS_HOLD if table["replies_to_read"] else ""
    proviso += lead_proviso(table["lines"][0], table["lines"]) if table["scored"] else ""
    return "No single winner" if lines[0]["tied_with"] else f"{lines[0]['label']} comes first{proviso}"

"""A ranking as plain data: a table for each set of cases, and the preferences found on it."""

from collections.abc import Mapping, Sequence

from evalkit.analysis.pairing import Side
from evalkit.analysis.reference import run_reference
from evalkit.analysis.score import score_of
from evalkit.comparison.contests import Contest
from evalkit.comparison.figures import IF_READINGS_HOLD, Conclusion
from evalkit.comparison.preferences.summary import PreferenceLine
from evalkit.comparison.ranking.advice import choice_hangs_on
from evalkit.comparison.ranking.standings import RankedRun
from evalkit.comparison.ranking.table import RankingTable, ranking_table
from evalkit.comparison.ranking.weights import Overall, overall_headline, overall_summary
from evalkit.schema import Poll, RunReference
from evalkit.wording import listing


class RankingSummary(Conclusion):
    runs: list[RunReference]
    tables: list[RankingTable]
    overall: Overall | None
    """Only where there are several tables."""
    failed: list[str]
    """The models that were asked for and could not finish."""


def ranking_summary(
    sides: Sequence[Side],
    contests: Sequence[Contest],
    weights: Mapping[str, float] | None,
    polls: Sequence[Poll],
    failed: Sequence[str],
) -> RankingSummary:
    tables = [
        ranking_table(contest, [poll for poll in polls if poll["contest"] == position])
        for position, contest in enumerate(contests)
    ]
    overall = overall_summary(tables, weights) if len(tables) > 1 else None
    missing = (
        [f"Not ranked, since {'it' if len(failed) == 1 else 'they'} could not finish: {listing(failed)}."]
        if failed
        else []
    )
    return {
        "failed": list(failed),
        "workload": listing(table["workload"] for table in tables),
        "runs": [run_reference(side.stored, score_of(side.rows)) for side in sides],
        "tables": tables,
        "overall": overall,
        "headline": _headline(tables[0]) if overall is None else overall_headline(overall),
        "verdict": " ".join([*(overall or tables[0])["advice"], *missing]),
    }


def _headline(table: RankingTable) -> str:
    if table["only_grades_differ"]:
        return f"The same replies, graded {len(table['lines'])} ways"
    if table["scored"] and table["lines"][0]["criteria"]:
        choice = next((line for line in table["lines"] if line["position"] == table["recommended"]), None)
        proviso = IF_READINGS_HOLD if choice_hangs_on(table["lines"], choice) else ""
        return (f"Recommended: {choice['label']}" if choice else "No run meets the criteria") + proviso
    lines: Sequence[RankedRun | PreferenceLine] = (
        table["lines"] if table["scored"] else table["preferences"][0]["lines"] if table["preferences"] else []
    )
    if not lines or lines[0]["rank"] is None:
        return "Nothing to rank by yet"
    proviso = IF_READINGS_HOLD if table["replies_to_read"] else ""
    return "No single winner" if lines[0]["tied_with"] else f"{lines[0]['label']} comes first{proviso}"

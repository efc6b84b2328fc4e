"""A comparison as plain data. The notebook, the page, the terminal and `--json` all show this summary."""

from evalkit.analysis.pairing import Side
from evalkit.comparison.contests import contest_of
from evalkit.comparison.costs.figures import Costs
from evalkit.comparison.facts import ComparisonFacts, comparison_facts
from evalkit.comparison.ranking.table import ranking_table
from evalkit.comparison.verdict import headline, verdict

SHOWN_IN_A_CELL, SHOWN_IN_AN_EXPORT = 25, 500
"""Of the cases gained, and of those lost."""


class ComparisonSummary(ComparisonFacts):
    headline: str
    verdict: str
    costs: Costs | None
    """Only where the workload file gave a volume or a cost of failure."""
    cost_verdict: str
    """Which run to ship, where it gave both."""


def comparison_summary(a: Side, b: Side, shown: int = SHOWN_IN_A_CELL) -> ComparisonSummary:
    facts = comparison_facts(a, b, shown)
    has_stakes = any(side.stored.record.get("stakes") for side in (a, b)) and not facts["only_grades_differ"]
    table = ranking_table(contest_of((a, b)), (), {}) if has_stakes else None
    grounds = table["grounds"] if table and table["costs"]["decides"] else None
    by_cost = [grounds["statement"], *grounds["facts"], *grounds["sureness"], *grounds["others"]] if grounds else []
    return {
        **facts,
        "headline": headline(facts),
        "verdict": verdict(facts),
        "costs": table["costs"] if table else None,
        "cost_verdict": " ".join(by_cost),
    }

"""A comparison as plain data. The notebook, the page, the terminal and `--json` all show this summary."""

from evalkit.analysis.pairing import Side
from evalkit.comparison.facts import ComparisonFacts, comparison_facts
from evalkit.comparison.verdict import headline, verdict


class ComparisonSummary(ComparisonFacts):
    headline: str
    verdict: str


def comparison_summary(a: Side, b: Side) -> ComparisonSummary:
    facts = comparison_facts(a, b)
    return {**facts, "headline": headline(facts), "verdict": verdict(facts)}

"""The table of monthly costs."""

from collections.abc import Iterator

from markupsafe import Markup

from evalkit.comparison.costs.figures import NOMINAL_VOLUME, CostLine, Costs
from evalkit.comparison.costs.words import about, dollars, stake_words, unread_words
from evalkit.ui.render import render
from evalkit.ui.tables import Block, Heading, TextTable


def is_asked_for(costs: Costs) -> bool:
    """Whether a volume or a cost of failure was given."""
    return bool(costs["lines"]) and (costs["volume"], costs["column"], costs["failure_usd"]) != (None, None, None)


def cost_title(costs: Costs) -> str:
    if costs["volume"]:
        return f"Cost a month, at {about(costs['volume'])} cases"
    return f"Cost of every {NOMINAL_VOLUME:,} cases"


def cost_note(costs: Costs) -> str:
    priced = costs["failure_usd"] is not None
    each = f"A failure costs {stake_words(costs)}." if priced else "No cost of failure was given, so there is no total."
    dearer = " The ranges don't allow for a rare case that costs more than any of them." if costs["column"] else ""
    return (
        f"{unread_words(costs) or each} Errors count as failures. Each case is asked once, no judge is paid, "
        f"and real cases are taken to be like these.{dearer if priced else ''}"
    )


def cost_table(costs: Costs) -> TextTable:
    priced = costs["failure_usd"] is not None
    headers = ["Model", "Calls", "Failures", *(["Their cost", "Total", "Likely range"] if priced else [])]
    rows = [
        [_name(line), dollars(line["calls_usd"]), about(line["failures"]), *(_totals(line) if priced else [])]
        for line in costs["lines"]
    ]
    if any(line["by_people_usd"] is not None for line in costs["lines"]):
        headers.append("Total by people")
        for row, line in zip(rows, costs["lines"], strict=True):
            row.append(dollars(line["by_people_usd"]))
    return TextTable(headers, rows)


def costs_html(costs: Costs) -> Markup:
    if not is_asked_for(costs):
        return Markup()
    title, table, note = cost_title(costs), cost_table(costs), cost_note(costs)
    return Markup(render("comparison/costs.html", title=title, table=table, note=note))


def cost_blocks(costs: Costs) -> Iterator[Block]:
    if is_asked_for(costs):
        yield from (Heading(cost_title(costs)), cost_table(costs), cost_note(costs))


def _name(line: CostLine) -> str:
    return line["label"] if line["fit"] else f"{line['label']} (misses a criterion)"


def _totals(line: CostLine) -> list[str]:
    span = "" if line["total_usd"] is None else f"{dollars(line['low_usd'])} to {dollars(line['high_usd'])}"
    return [dollars(line["failures_usd"]), dollars(line["total_usd"]), span]

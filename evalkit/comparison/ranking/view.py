"""A ranking, as HTML and as blocks of text."""

from collections.abc import Callable, Iterator, Sequence

from evalkit.analysis.criteria import status_words
from evalkit.analysis.judge_doubts import criteria_proviso
from evalkit.comparison.costs.view import cost_blocks, costs_html
from evalkit.comparison.figures import EstimateFigures, StandingScore, doubt_lines
from evalkit.comparison.preferences.summary import PreferenceLine, PreferenceSummary
from evalkit.comparison.ranking.charts import trade_off_charts
from evalkit.comparison.ranking.standings import RankedRun
from evalkit.comparison.ranking.summary import RankingSummary, not_ranked, shown_advice
from evalkit.comparison.ranking.weights import Overall
from evalkit.ui.render import render
from evalkit.ui.tables import SCORE_HEADERS, Block, Heading, TextTable, score_cells, with_ratings
from evalkit.wording import duration, money, percent


def ranking_html(summary: RankingSummary, *, folded: bool) -> str:
    return render(
        "comparison/ranking.html",
        ranking=summary,
        folded=folded,
        doubts=ranking_doubts(summary),
        charts=trade_off_charts,
        costs_html=costs_html,
        advice=shown_advice(summary),
        place=_place,
        preference_table=_preference_table,
        overall_table=_overall_table,
        range_table=_range_table,
        not_ranked=not_ranked(summary["failed"]),
    )


def ranking_blocks(summary: RankingSummary) -> Iterator[Block]:
    for table in summary["tables"]:
        yield Heading(table["workload"])
        if table["scored"]:
            rows = [
                [
                    _place(line, table["lines"]),
                    line["label"],
                    *score_cells(line["score"]),
                    money(line["usage"]["cost_per_pass_usd"]),
                    duration(line["usage"]["median_latency_s"]),
                    f"{status_words(line['status'])}{criteria_proviso(line['criteria'])}",
                    line["id"],
                ]
                for line in table["lines"]
            ]
            headers = ["Rank", "Model", *SCORE_HEADERS, "Cost per pass", "Median time", "Criteria", "Run"]
            yield with_ratings(TextTable(headers, rows), [line["score"] for line in table["lines"]], at=-4)
            yield from doubt_lines(table["lines"])
            yield from cost_blocks(table["costs"])
        for preference in table["preferences"]:
            yield _preference_table(preference)
            yield " ".join(preference["checks"])
        yield from (f"Note: {note}" for note in table["notes"])
        yield " ".join(table["advice"]) if summary["overall"] else summary["verdict"]
    if overall := summary["overall"]:
        yield Heading("Side by side")
        yield _overall_table(overall)
        if overall["ranges"]:
            yield _range_table(overall)
        yield summary["verdict"]


def ranking_doubts(summary: RankingSummary) -> list[str]:
    several = len(summary["tables"]) > 1
    return [
        f"On {table['workload']}, {line}" if several else line
        for table in summary["tables"]
        for line in doubt_lines(table["lines"])
    ]


def _place(line: RankedRun | PreferenceLine, lines: Sequence[RankedRun | PreferenceLine]) -> str:
    """`=2` for a place that is shared."""
    shared = sum(other["rank"] == line["rank"] for other in lines) > 1
    return "" if line["rank"] is None else f"{'=' if shared else ''}{line['rank']}"


def _with_range(estimate: EstimateFigures | None, shown: Callable[[float], str]) -> str:
    return "{} ({} to {})".format(*(shown(estimate[key]) for key in ("value", "low", "high"))) if estimate else ""


def _preference_table(preference: PreferenceSummary) -> TextTable:
    lines = preference["lines"]
    rows = [
        [
            _place(line, lines),
            line["label"],
            *(f"{line[key]:,}" for key in ("wins", "ties", "losses")),
            _with_range(line["win_rate"], percent),
            _with_range(line["rating"], "{:.0f}".format),
        ]
        for line in lines
    ]
    return TextTable(["Rank", "Model", "Won", "Tied", "Lost", "Win rate", "Elo rating"], rows)


def _overall_table(overall: Overall) -> TextTable:
    def cell(score: StandingScore | None) -> str:
        passed, rate, interval = score_cells(score)
        return f"{rate} ({passed}; {interval})" if rate else passed

    weights = overall["weights"]
    headers = [
        f"{name}, weight {percent(weights[at])}" if weights else name for at, name in enumerate(overall["workloads"])
    ]
    rows = [
        [line["label"], *map(cell, line["scores"]), *([_with_range(line["total"], percent)] if weights else [])]
        for line in overall["lines"]
    ]
    return TextTable(["Model", *headers, *(["Weighted total"] if weights else [])], rows)


def _range_table(overall: Overall) -> TextTable:
    rows = [
        [
            found["workload"],
            percent(found["weight"]),
            f"{percent(found['low']['weight'])} to {percent(found['high']['weight'])}",
        ]
        + [found[end]["rival"] or "–" for end in ("low", "high")]
        for found in overall["ranges"]
    ]
    return TextTable(
        ["Workload", "Weight", f"{overall['lines'][0]['label']} leads at a weight of", "Below that", "Above that"], rows
    )

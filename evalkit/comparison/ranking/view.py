"""A ranking, as HTML and as blocks of text."""

from collections.abc import Callable, Iterator, Sequence

from markupsafe import Markup

from evalkit.types import Json
from evalkit.ui.charts import ACCENT, INK, RANGE, picture
from evalkit.ui.render import render
from evalkit.ui.tables import SCORE_HEADERS, Block, Heading, Table, score_cells
from evalkit.wording import clip, duration, listing, money, percent

_TRADE_OFFS = (
    ("cost_per_pass_usd", "cost_frontier", "Cost per pass", "$~r"),
    ("median_latency_s", "latency_frontier", "Median reply time in seconds", "~r"),
)
_WIDTH, _HEIGHT, _LABEL_HEIGHT = 270, 220, 13
_LABEL_LENGTH = 30


def ranking_html(summary: Json, *, folded: bool = True) -> str:
    return render(
        "comparison/ranking.html",
        ranking=summary,
        folded=folded,
        charts=_trade_off_charts,
        place=_place,
        preference_table=_preference_table,
        overall_table=_overall_table,
        range_table=_range_table,
    )


def ranking_blocks(summary: Json) -> Iterator[Block]:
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
                    line["status"] or "",
                    line["id"],
                ]
                for line in table["lines"]
            ]
            yield Table(["Rank", "Model", *SCORE_HEADERS, "Cost per pass", "Median time", "Criteria", "Run"], rows)
        for preference in table["preferences"]:
            yield _preference_table(preference)
            yield " ".join(preference["checks"])
        yield from (f"Note: {note}" for note in table["notes"])
        yield " ".join(table["advice"])
    if overall := summary["overall"]:
        yield Heading("Side by side")
        yield _overall_table(overall)
        if overall["ranges"]:
            yield _range_table(overall)
        yield summary["verdict"]


def _place(line: Json, lines: Sequence[Json]) -> str:
    """`=2` for a place that is shared."""
    shared = sum(other["rank"] == line["rank"] for other in lines) > 1
    return "" if line["rank"] is None else f"{'=' if shared else ''}{line['rank']}"


def _with_range(estimate: Json | None, shown: Callable[[float], str]) -> str:
    return "{} ({} to {})".format(*(shown(estimate[key]) for key in ("value", "low", "high"))) if estimate else ""


def _preference_table(preference: Json) -> Table:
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
    return Table(["Rank", "Model", "Won", "Tied", "Lost", "Win rate", "Elo rating"], rows)


def _overall_table(overall: Json) -> Table:
    def cell(score: Json | None) -> str:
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
    return Table(["Model", *headers, *(["Weighted total"] if weights else [])], rows)


def _range_table(overall: Json) -> Table:
    rows = [
        [
            found["workload"],
            percent(found["weight"]),
            f"{percent(found['low']['weight'])} to {percent(found['high']['weight'])}",
        ]
        + [found[end]["rival"] or "–" for end in ("low", "high")]
        for found in overall["ranges"]
    ]
    return Table(
        ["Workload", "Weight", f"{overall['lines'][0]['label']} leads at a weight of", "Below that", "Above that"], rows
    )


def _trade_off_charts(table: Json) -> list[Markup]:
    """Quality against cost and against time, where these tell at least two runs apart."""
    charts = []
    labels = _chart_labels([line["label"] for line in table["lines"]])
    for measure, frontier, title, number_format in _TRADE_OFFS:
        points = [
            {"label": label, "spent": line["usage"][measure], "best": line[frontier]}
            | {key: line["score"][key] for key in ("value", "low", "high")}
            for label, line in zip(labels, table["lines"], strict=True)
            if line[frontier] is not None
        ]
        if len({point["spent"] for point in points}) > 1:
            charts.append(_trade_off_chart(points, title, number_format))
    return charts


def _chart_labels(labels: Sequence[str]) -> list[str]:
    """The provider and then the model's name give way, since what follows them tells runs of one model apart."""
    short = []
    for label in labels:
        name, bracket, details = label.partition(" (")
        short.append(clip(name.rpartition("/")[2], max(_LABEL_LENGTH - len(bracket + details), 10)) + bracket + details)
    fit = max(map(len, labels)) <= _LABEL_LENGTH
    return list(labels) if fit or len(set(short)) < len(labels) else short


def _trade_off_chart(points: list[Json], title: str, number_format: str) -> Markup:
    import altair as alt

    least, most = min(point["spent"] for point in points), max(point["spent"] for point in points)
    wide = 0 < least < most / 20
    scale = (
        alt.Scale(type="log", domain=[least / 2, most * 4], nice=False) if wide else alt.Scale(domain=[0, most * 1.25])
    )
    x = alt.X("spent:Q", scale=scale, axis=alt.Axis(format=number_format, tickCount=4, title=title, labelOverlap=True))
    rate_axis = alt.Axis(format="%", values=[0, 0.25, 0.5, 0.75, 1], title="Pass rate")
    y = alt.Y("value:Q", scale=alt.Scale(domain=[0, 1]), axis=rate_axis)
    base = alt.Chart(alt.InlineData(_with_label_heights(points))).encode(x=x)
    best, others = base.transform_filter("datum.best"), base.transform_filter("!datum.best")
    chart = alt.layer(
        best.mark_line(color=ACCENT, strokeDash=[4, 3], strokeWidth=1.5, interpolate="step-after").encode(y=y),
        base.mark_rule(strokeWidth=4, strokeCap="round", color=RANGE).encode(y="low:Q", y2="high:Q"),
        best.mark_circle(size=90, opacity=1).encode(y=y),
        others.mark_point(size=60, color=INK, opacity=1).encode(y=y),
        base.mark_text(align="left", dx=8, dy=9, color=INK).encode(y="label_height:Q", text="label:N"),
    )
    on_frontier = listing(point["label"] for point in points if point["best"])
    return picture(
        chart.properties(width=_WIDTH, height=_HEIGHT),
        f"Pass rate against {title.lower()}. On the frontier: {on_frontier}.",
    )


def _with_label_heights(points: list[Json]) -> list[Json]:
    """Move a label down where it would overprint the one above."""
    placed, ceiling = [], 1.0
    for point in sorted(points, key=lambda point: -point["value"]):
        height = min(point["value"], ceiling)
        placed.append(point | {"label_height": height})
        ceiling = height - _LABEL_HEIGHT / _HEIGHT
    return placed

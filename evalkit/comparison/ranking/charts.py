"""Quality against cost and against time."""

from collections.abc import Sequence

from markupsafe import Markup

from evalkit.comparison.figures import EstimateFigures, estimate_figures, rate_of
from evalkit.comparison.ranking.table import RankingTable
from evalkit.ui.charts import ACCENT, INK, RANGE, picture
from evalkit.wording import clip, listing

_WIDTH, _HEIGHT, _LABEL_HEIGHT = 270, 220, 13
_LABEL_LENGTH = 30


class _Point(EstimateFigures):
    label: str
    spent: float
    best: bool
    """Whether it is on the frontier."""


class _PlacedPoint(_Point):
    label_height: float


def trade_off_charts(table: RankingTable) -> list[Markup]:
    """Only those that tell at least two runs apart."""
    lines = table["lines"]
    labels = chart_labels([line["label"] for line in lines], [line["model"] for line in lines])
    costs = [(line["usage"]["cost_per_pass_usd"], line["cost_frontier"]) for line in lines]
    times = [(line["usage"]["median_latency_s"], line["latency_frontier"]) for line in lines]
    charts = []
    for title, number_format, measured in (
        ("Cost per pass", "$~r", costs),
        ("Median reply time in seconds", "~r", times),
    ):
        points: list[_Point] = [
            {"label": label, "spent": spent, "best": bool(best), **estimate_figures(rate)}
            for label, line, (spent, best) in zip(labels, lines, measured, strict=True)
            if spent is not None and (rate := rate_of(line["score"]))
        ]
        if len({point["spent"] for point in points}) > 1:
            charts.append(_trade_off_chart(points, title, number_format))
    return charts


def chart_labels(labels: Sequence[str], models: Sequence[str]) -> list[str]:
    """The provider and then the model's name give way, since what follows them tells runs of one model apart."""
    short = []
    for label, model in zip(labels, models, strict=True):
        details = label.removeprefix(model)
        short.append(clip(model.rpartition("/")[2], max(_LABEL_LENGTH - len(details), 10)) + details)
    fit = max(map(len, labels)) <= _LABEL_LENGTH
    return list(labels) if fit or len(set(short)) < len(labels) else short


def _trade_off_chart(points: list[_Point], title: str, number_format: str) -> Markup:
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


def _with_label_heights(points: list[_Point]) -> list[_PlacedPoint]:
    """Move a label down where it would overprint the one above."""
    placed: list[_PlacedPoint] = []
    ceiling = 1.0
    for point in sorted(points, key=lambda point: -point["value"]):
        height = min(point["value"], ceiling)
        placed.append({**point, "label_height": height})
        ceiling = height - _LABEL_HEIGHT / _HEIGHT
    return placed

"""Quality against cost and against time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

from markupsafe import Markup

from evalkit.analysis.estimates import estimate_of
from evalkit.comparison.figures import EstimateFigures, estimate_figures
from evalkit.comparison.ranking.placement import Box, Dot, placed
from evalkit.comparison.ranking.table import RankingTable
from evalkit.types import Json
from evalkit.ui.charts import ACCENT, INK, RANGE, picture
from evalkit.wording import clip, listing

_WIDTH, _HEIGHT = 290, 220
_LABEL_LENGTH = 30
_NAME_REACH, _NUMBER_REACH = 2, 8


class _Point(EstimateFigures):
    label: str
    number: int
    spent: float
    best: bool
    """Whether it is on the frontier."""


@dataclass(frozen=True)
class TradeOffs:
    pictures: list[Markup]
    key: list[str]
    """Where the names find no room on a chart, its dots are numbered as these are."""


@dataclass(frozen=True)
class _Plot:
    title: str
    number_format: str
    points: list[_Point]

    @property
    def domain(self) -> tuple[float, float]:
        """It starts above zero just where the scale is logarithmic."""
        least, most = min(point["spent"] for point in self.points), max(point["spent"] for point in self.points)
        return (least / 2, most * 4) if 0 < least < most / 20 else (0, most * 1.25)

    @property
    def dots(self) -> list[Dot]:
        start, end = self.domain
        return [
            Dot(
                _WIDTH * (log(point["spent"] / start) / log(end / start) if start else point["spent"] / end),
                y=_HEIGHT * (1 - point["value"]),
                top=_HEIGHT * (1 - point["high"]),
                bottom=_HEIGHT * (1 - point["low"]),
                on_frontier=point["best"],
            )
            for point in self.points
        ]

    def texts(self, *, numbered: bool) -> list[str]:
        return [str(point["number"]) if numbered else point["label"] for point in self.points]

    def boxes(self, *, numbered: bool) -> list[Box] | None:
        reach = _NUMBER_REACH if numbered else _NAME_REACH
        return placed(self.dots, self.texts(numbered=numbered), (_WIDTH, _HEIGHT), reach=reach)


def trade_off_charts(table: RankingTable) -> TradeOffs:
    """Only those that tell at least two runs apart."""
    lines = [line for line in table["lines"] if line["rank"]]
    names = [line["label"] for line in lines]
    labels = chart_labels(names, [line["model"] for line in lines])
    costs = [(line["usage"]["cost_per_pass_usd"], line["cost_frontier"]) for line in lines]
    times = [(line["usage"]["median_latency_s"], line["latency_frontier"]) for line in lines]
    plots = []
    for title, number_format, measured in (
        ("Cost per pass", "$~r", costs),
        ("Median reply time in seconds", "~r", times),
    ):
        points: list[_Point] = [
            {"label": label, "number": number, "spent": spent, "best": bool(best), **estimate_figures(rate)}
            for number, (label, line, (spent, best)) in enumerate(zip(labels, lines, measured, strict=True), start=1)
            if spent is not None and (rate := estimate_of(line["score"]))
        ]
        if len({point["spent"] for point in points}) > 1:
            plots.append(_Plot(title, number_format, points))
    numbered = not all(plot.boxes(numbered=False) for plot in plots)
    return TradeOffs([_trade_off_chart(plot, numbered=numbered) for plot in plots], names if numbered else [])


def chart_labels(labels: Sequence[str], models: Sequence[str]) -> list[str]:
    """The provider and then the model's name give way, since what follows them tells runs of one model apart."""
    short = []
    for label, model in zip(labels, models, strict=True):
        details = label.removeprefix(model)
        short.append(clip(model.rpartition("/")[2], max(_LABEL_LENGTH - len(details), 10)) + details)
    fit = max(map(len, labels)) <= _LABEL_LENGTH
    return list(labels) if fit or len(set(short)) < len(labels) else short


def _trade_off_chart(plot: _Plot, *, numbered: bool) -> Markup:
    import altair as alt

    scale = alt.Scale(type="log" if plot.domain[0] else "linear", domain=list(plot.domain), nice=False)
    axis = alt.Axis(format=plot.number_format, tickCount=4, title=plot.title, labelOverlap=True, labelSeparation=8)
    rate_axis = alt.Axis(format="%", values=[0, 0.25, 0.5, 0.75, 1], title="Pass rate")
    y = alt.Y("value:Q", scale=alt.Scale(domain=[0, 1]), axis=rate_axis)
    base = alt.Chart(alt.InlineData(plot.points)).encode(x=alt.X("spent:Q", scale=scale, axis=axis))
    best, others = base.transform_filter("datum.best"), base.transform_filter("!datum.best")
    labels = alt.Chart(alt.InlineData(_labels(plot, numbered=numbered)))
    chart = alt.layer(
        labels.mark_rule(color=INK, strokeWidth=0.5).encode(**_in_pixels(x="x", y="y", x2="near", y2="middle")),
        best.mark_line(color=ACCENT, strokeDash=[4, 3], strokeWidth=1.5, interpolate="step-after").encode(y=y),
        base.mark_rule(strokeWidth=4, strokeCap="round", color=RANGE).encode(y="low:Q", y2="high:Q"),
        best.mark_circle(size=90, opacity=1).encode(y=y),
        others.mark_point(size=60, color=INK, opacity=1).encode(y=y),
        labels.mark_text(color=INK, align=alt.ExprRef("datum.align")).encode(
            text="text:N", **_in_pixels(x="near", y="middle")
        ),
    )
    on_frontier = listing(point["label"] for point in plot.points if point["best"])
    return picture(
        chart.properties(width=_WIDTH, height=_HEIGHT),
        f"Pass rate against {plot.title.lower()}. On the frontier: {on_frontier}.",
    )


def _labels(plot: _Plot, *, numbered: bool) -> list[dict[str, object]]:
    """Empty for so many runs that even their numbers find no room."""
    places = zip(plot.dots, plot.texts(numbered=numbered), plot.boxes(numbered=numbered) or (), strict=False)
    return [
        {"x": dot.x, "y": dot.y, "text": text, "middle": (box.top + box.bottom) / 2}
        | ({"near": box.left, "align": "left"} if box.left > dot.x else {"near": box.right, "align": "right"})
        for dot, text, box in places
    ]


def _in_pixels(**fields: str) -> Json:
    return {name: {"value": {"expr": f"datum.{field}"}} for name, field in fields.items()}

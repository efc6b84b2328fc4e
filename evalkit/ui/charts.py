"""Altair charts as pictures, which show offline and in an untrusted notebook."""

from __future__ import annotations

import json
import struct
import subprocess
import sys
from base64 import b64encode
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from evalkit.schema import ScoreFigures
from evalkit.wording import clip, percent

if TYPE_CHECKING:
    import altair as alt

# A picture can't follow the theme, so each colour is a middle tone that reads on white and on near-black.
INK, GRID = "#787c82", "#80808030"
ACCENT, GOOD, BAD, WARN = "#2f81d6", "#2e9958", "#d9534f", "#c27c0e"
RANGE = "#7096bb"
SERIES = (ACCENT, WARN, GOOD, "#9a6ad6", BAD, "#1b9aaa", INK)
_SHARPNESS = 2
_RATE_WIDTH = 390
_DASHES = "M0,-1V-.6M0,-.2V.2M0,.6V1"
_DRAW = f"""
import resource, sys, vl_convert
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
sys.stdout.buffer.write(vl_convert.vegalite_to_png(sys.stdin.read(), scale={_SHARPNESS}, allowed_base_urls=[]))
"""
_CONFIG = {
    "font": "Liberation Sans, Arial, sans-serif",
    "background": "transparent",
    "view": {"stroke": None},
    "axis": {
        **{"labelColor": INK, "labelFontSize": 12, "labelPadding": 6, "gridColor": GRID, "domain": False},
        **{"titleColor": INK, "titleFontSize": 12, "titleFontWeight": "normal", "ticks": False},
    },
    "legend": {"labelColor": INK, "titleColor": INK, "labelFontSize": 12, "titleFontWeight": "normal"},
    "header": {"labelColor": INK, "titleColor": INK, "labelFontSize": 12},
    "title": {"color": INK, "fontSize": 13, "anchor": "start"},
    "text": {"color": INK, "fontSize": 12},
    "mark": {"color": ACCENT},
    "range": {"category": list(SERIES)},
}


class RateLine(ScoreFigures):
    label: str


def picture(chart: alt.TopLevelMixin, description: str) -> Markup:
    """An `<img>` of a chart. `description` is its alt text, and should say what the chart says.

    Keep it within 430 px, or a phone shrinks its words too far. Where no chart can be drawn, the description
    shows in its place.
    """
    png = _png(json.dumps(chart.to_dict(validate=False) | {"config": _CONFIG}))
    if png is None:
        return Markup('<img class="ek-chart" alt="{}">').format(description)
    width = struct.unpack(">I", png[16:20])[0] // _SHARPNESS
    tag = Markup('<img class="ek-chart" width="{}" alt="{}" src="data:image/png;base64,{}">')
    return tag.format(width, description, b64encode(png).decode("ascii"))


@lru_cache(maxsize=32)
def _png(specification: str) -> bytes | None:
    if _address_space_is_limited():
        # vl-convert's JavaScript engine reserves some 64 GB of addresses, and aborts its process if it is refused.
        child = subprocess.run([sys.executable, "-P", "-c", _DRAW], input=specification.encode(), capture_output=True)
        return child.stdout if child.returncode == 0 else None
    import vl_convert

    return vl_convert.vegalite_to_png(specification, scale=_SHARPNESS, allowed_base_urls=[])


def _address_space_is_limited() -> bool:
    if sys.platform == "win32":
        return False
    import resource

    return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY


def rate_chart(
    lines: Sequence[RateLine], *, overall: float | None = None, title: str = "Pass rate", corrected: Sequence[int] = ()
) -> Markup:
    """A dot and an interval for each line, in order. At the places `corrected`, only the count is the judge's."""
    import altair as alt

    values = [
        {"row": row, "label": clip(line["label"], 70), "count": _counted(line, corrected=row in corrected)}
        | {"value": line["value"], "low": line["low"], "high": line["high"]}
        for row, line in enumerate(lines)
    ]
    scale = alt.Scale(domain=[0, 1])
    axis = alt.Axis(format="%", values=[0, 0.25, 0.5, 0.75, 1], title=None, grid=False, labelFlush=True)
    base = alt.Chart(alt.InlineData(values)).encode(y=alt.Y("row:O", axis=None))
    # The words stand above each bar, so that a long label does not widen the picture past a phone.
    room = alt.ExprRef(f"{_RATE_WIDTH} - 7 * length(datum.count) - 10")
    layers = [
        base.mark_rule(strokeWidth=4, strokeCap="round", color=GRID, yOffset=7).encode(
            x=alt.value(0), x2=alt.value(_RATE_WIDTH)
        ),
        base.mark_rule(strokeWidth=4, strokeCap="round", color=RANGE, yOffset=7).encode(
            x=alt.X("low:Q", scale=scale, axis=axis), x2="high:Q"
        ),
        base.mark_circle(size=110, opacity=1, color="#1f6fc0", stroke="white", strokeWidth=1, yOffset=7).encode(
            x="value:Q"
        ),
        base.mark_text(align="left", dy=-7, fontSize=13, limit=room).encode(x=alt.value(0), text="label:N"),
        base.mark_text(align="right", dy=-7, fontSize=13).encode(x=alt.value(_RATE_WIDTH), text="count:N"),
    ]
    if overall is not None:
        dash = base.mark_point(shape=_DASHES, size=256, color=INK, opacity=1, strokeWidth=1.5, yOffset=7)
        layers.insert(2, dash.encode(x=alt.datum(overall, type="quantitative")))
    said = "; ".join(
        f"{shown['label']}, {shown['count']}" + f" ({percent(line['value'])})" * (shown["row"] not in corrected)
        for shown, line in zip(values, lines, strict=True)
    )
    return picture(alt.layer(*layers).properties(width=_RATE_WIDTH, height=alt.Step(38)), f"{title}: {said}.")


def _counted(line: RateLine, *, corrected: bool) -> str:
    counted = f"{line['passed']:,} of {line['total']:,}"
    return f"{percent(line['value'])} by people; {counted} as judged" if corrected else counted

"""The history of runs: a chart and a table for each workload."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from markupsafe import Markup

from evalkit.analysis.prompts import PromptText, prompt_texts, worth_showing
from evalkit.analysis.record_values import shown_time
from evalkit.comparison.figures import points
from evalkit.comparison.history.summary import BaselineRun, HistoryLine, HistorySummary
from evalkit.ui.charts import INK, RANGE, WARN, picture
from evalkit.ui.render import render
from evalkit.wording import percent

_RUNS_SHOWN, _WORKLOADS_SHOWN = 24, 8
_WIDEST, _ROOM_FOR_A_NAME = 330, 27
"""In pixels. A wider chart could not be read on a phone."""


@dataclass(frozen=True)
class _Section:
    name: str
    runs: int
    lines: Mapping[int, HistoryLine]
    """The latest, by their number among the workload's runs."""
    baseline: BaselineRun | None
    chart: Markup | None
    prompts: list[PromptText]
    """Of those runs. Empty where the workload has only ever had one, with no name."""


def history_html(summary: HistorySummary) -> str:
    """The workloads run most lately come first."""
    workloads: dict[str, list[HistoryLine]] = {}
    for line in summary.lines:
        lines = workloads.pop(line.workload, [])
        lines.append(line)
        workloads[line.workload] = lines
    sections = []
    for name, lines in list(workloads.items())[::-1][:_WORKLOADS_SHOWN]:
        own = summary.baseline if summary.baseline and summary.baseline.workload == name else None
        shown = dict(list(enumerate(lines, start=1))[-_RUNS_SHOWN:])
        sections.append(_Section(name, len(lines), shown, own, _chart(name, shown, own), _prompts(summary, lines)))
    return render(
        "comparison/history.html",
        history=summary,
        sections=sections,
        others=len(workloads) - len(sections),
        points=points,
        shown_time=shown_time,
    )


def _prompts(summary: HistorySummary, lines: Sequence[HistoryLine]) -> list[PromptText]:
    records, shown = [summary.records[line.path] for line in lines], {line.prompt for line in lines[-_RUNS_SHOWN:]}
    texts = prompt_texts(records, successive=True) if worth_showing(records) else []
    return [text for text in texts if text["label"] in shown]


def _rate(line: HistoryLine) -> dict[str, float | None]:
    """As its row in the table gives it."""
    if found := line.corrected:
        return {"value": found["value"], "low": found["low"], "high": found["high"]}
    return {"value": line.value, "low": line.low, "high": line.high}


def _in_brief(line: HistoryLine) -> str:
    return line.changed_words[0] if len(line.changed) == 1 else f"{len(line.changed)} changes"


def _chart(workload: str, lines: Mapping[int, HistoryLine], baseline: BaselineRun | None) -> Markup | None:
    import altair as alt

    scored = [{"number": number, **_rate(line)} for number, line in lines.items() if line.value is not None]
    if len(scored) < 2:
        return None
    numbers = list(lines)
    width = min(_WIDEST, 200 + 50 * len(lines))
    # Names that stand closer than this would overprint, and the table has them all.
    named = width / len(lines) >= _ROOM_FOR_A_NAME
    changes = [{"number": at - 0.5, "what": _in_brief(line) * named} for at, line in lines.items() if line.changed]
    scale = alt.Scale(domain=[numbers[0] - 0.5, numbers[-1] + 0.5], nice=False, zero=False)
    x = alt.X(
        "number:Q",
        scale=scale,
        axis=alt.Axis(
            values=numbers, format="d", grid=False, labelOverlap=True, labelSeparation=4, title="Run, in order of time"
        ),
    )
    y = alt.Y("value:Q", scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(format="%", values=[0, 0.5, 1], title=None))
    runs, marks = (alt.Chart(alt.InlineData(values)).encode(x=x) for values in (scored, changes))
    layers = [
        runs.mark_rule(strokeWidth=4, strokeCap="round", color=RANGE).encode(y="low:Q", y2="high:Q"),
        runs.mark_circle(size=90, opacity=1).encode(y=y),
        marks.mark_rule(color=WARN, strokeDash=[3, 3]),
        marks.mark_text(color=WARN, align="left", angle=330, dx=4, dy=-4).encode(y=alt.value(0), text="what:N"),
    ]
    if baseline:
        band = alt.Chart(alt.InlineData([asdict(baseline.rate)]))
        layers += [
            band.mark_rect(color=INK, opacity=0.12).encode(y="low:Q", y2="high:Q"),
            band.mark_rule(color=INK).encode(y=y),
        ]
    said = ", ".join(
        percent(_rate(line)["value"])
        + (f" after a change of {' and '.join(line.changed_words)}" if line.changed else "")
        for line in lines.values()
    )
    chart = alt.layer(*layers).properties(width=width, height=160)
    return picture(chart, f"Pass rate of {workload}, run by run: {said}.")

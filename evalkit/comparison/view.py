"""A comparison, as HTML and as blocks of text."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from markupsafe import Markup

from evalkit.analysis.corrected import leading_figures
from evalkit.analysis.diffs import Stretch, word_diff
from evalkit.analysis.inputs import INPUT_WORDS, InputChange
from evalkit.comparison.breakdown import MeanChange, PartGap
from evalkit.comparison.costs.view import cost_blocks, costs_html
from evalkit.comparison.figures import doubt_lines, p_text, points
from evalkit.comparison.summary import ComparisonSummary
from evalkit.ui.charts import RateLine, rate_chart
from evalkit.ui.prompt_blocks import DIFF_MARKS
from evalkit.ui.render import render
from evalkit.ui.tables import SCORE_HEADERS, Block, Heading, TextTable, score_cells, with_ratings
from evalkit.wording import duration, listing, money, percent

SAME_WORDS = {True: "same", False: "differs", None: "not reported"}
_MOVES_LISTED = 5
_CONTEXT = 160
_TAGS = {"same": Markup("{}"), "missing": Markup("<del>{}</del>"), "extra": Markup("<ins>{}</ins>")}


def comparison_html(summary: ComparisonSummary, *, folded: bool) -> str:
    scores: list[RateLine] = [
        {**leading_figures(side["score"]), "label": f"{name}: {side['label']}"}
        for name, side in zip("AB", summary["sides"], strict=True)
    ]
    return render(
        "comparison/comparison.html",
        comparison=summary,
        doubts=doubt_lines(summary["sides"]),
        change_words=_change_words(summary),
        chart=rate_chart(scores, corrected=[at for at in (0, 1) if "corrected" in summary["sides"][at]["score"]]),
        measures=_measures(summary),
        costs=costs_html(summary["costs"]) if summary["costs"] else "",
        folded=folded,
        input_words=INPUT_WORDS,
        same_words=SAME_WORDS,
        diff=_diff_html,
        points=points,
        p_text=p_text,
    )


def comparison_blocks(summary: ComparisonSummary) -> Iterator[Block]:
    yield Heading(f"{summary['workload']}: {summary['headline']}")
    sides = zip("AB", summary["sides"], strict=True)
    scores = TextTable(
        ["", "Model", *SCORE_HEADERS, "Run"],
        [[name, s["label"], *score_cells(s["score"]), s["id"]] for name, s in sides],
    )
    yield with_ratings(scores, [side["score"] for side in summary["sides"]], at=-1)
    yield from doubt_lines(summary["sides"])
    inputs = summary["inputs"]
    rows = [[INPUT_WORDS[name], SAME_WORDS[found["same"]], found["a"], found["b"]] for name, found in inputs.items()]
    yield TextTable(["Setup", "", "A", "B"], rows)
    for change in (change for found in inputs.values() for change in found["changes"]):
        marked = "".join(DIFF_MARKS[kind].format(text) for kind, text in _diff(change))
        yield f"Changed {change['what']}: " + (f"{change['a']} to {change['b']}" if change["brief"] else marked)
    yield f"Gained: {listing(summary['gained']) or 'none'}. Lost: {listing(summary['lost']) or 'none'}."
    words = _change_words(summary)
    yield from _most_moved(
        "Slices", words, [(f"{line['column']}: {line['slice']}", line) for line in summary["slices"]]
    )
    yield from _most_moved("Fields", words, [(line["field"], line) for line in summary["fields"]])
    if measures := _measures(summary):
        yield TextTable(["", "A", "B", "Change, with its likely range"], measures)
    yield from (f"Note: {note}" for note in summary["notes"])
    yield summary["verdict"]
    if costs := summary["costs"]:
        yield from (*cost_blocks(costs), *filter(None, [summary["cost_verdict"]]))


def _change_words(summary: ComparisonSummary) -> dict[int, str]:
    up, down = ("more lenient", "stricter") if summary["only_grades_differ"] else ("better", "worse")
    return {1: up, -1: down, 0: ""}


def _most_moved(title: str, words: dict[int, str], parts: Sequence[tuple[str, PartGap]]) -> Iterator[TextTable]:
    moved = [(name, line) for name, line in parts if line["difference"]]
    moved.sort(key=lambda part: (part[1]["p_value"], -abs(part[1]["difference"])))
    if moved := moved[: max(_MOVES_LISTED, sum(bool(line["real"]) for _, line in parts))]:
        rows = [[name, *_gap_cells(line), words[line["real"]]] for name, line in moved]
        yield TextTable([f"{title} that moved most", "A", "B", "Points", "Likely range", ""], rows)


def _gap_cells(line: PartGap) -> list[str]:
    return [
        *(f"{side['passed']:,} of {side['total']:,}" for side in line["sides"]),
        points(line["difference"]),
        f"{points(line['low'])} to {points(line['high'])}",
    ]


def _measures(summary: ComparisonSummary) -> list[list[str]]:
    """Partial score, cost and time: those that at least one run knows."""
    usages = [side["usage"] for side in summary["sides"]]

    def mean(
        label: str, found: MeanChange | None, shown: Callable[[float], str], unit: Callable[[float], str]
    ) -> list[list[str]]:
        if not found:
            return []
        change, low, high = (unit(found[name]) for name in ("difference", "low", "high"))
        return [[label, shown(found["a"]), shown(found["b"]), change if low == high else f"{change} ({low} to {high})"]]

    def plain(
        label: str, key: Literal["cost_per_pass_usd", "p95_latency_s"], shown: Callable[[float | None], str]
    ) -> list[list[str]]:
        values = [usage[key] for usage in usages]
        return [[label, *map(shown, values), ""]] if values != [None, None] else []

    return [
        *mean("Mean partial score", summary["partial_score"], percent, points),
        *mean("Cost per reply", summary["cost_per_reply"], money, _signed(money)),
        *plain("Cost per pass", "cost_per_pass_usd", money),
        *mean("Mean reply time", summary["latency_per_reply"], duration, _time_change),
        *plain("95% of replies within", "p95_latency_s", duration),
    ]


def _signed(shown: Callable[[float], str]) -> Callable[[float], str]:
    return lambda amount: ("+" if amount > 1e-12 else "−" if amount < -1e-12 else "") + shown(round(abs(amount), 12))


def _time_change(seconds: float) -> str:
    """One too small to show has no sign."""
    return "0 s" if abs(seconds) < 0.005 else _signed(duration)(seconds)


def _diff(change: InputChange) -> list[Stretch]:
    return word_diff(change["a"], change["b"], context=_CONTEXT)


def _diff_html(change: InputChange) -> Markup:
    return Markup().join(_TAGS[kind].format(text) for kind, text in _diff(change))

"""A comparison, as HTML and as blocks of text."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher

from markupsafe import Markup

from evalkit.analysis.inputs import INPUT_WORDS
from evalkit.comparison.verdict import p_text, points
from evalkit.types import Json
from evalkit.ui.charts import rate_chart
from evalkit.ui.render import render
from evalkit.ui.tables import SCORE_HEADERS, Block, Heading, Table, score_cells
from evalkit.wording import duration, listing, money, percent

SAME_WORDS = {True: "same", False: "differs", None: "not reported"}
_MOVES_LISTED = 5
_CONTEXT = 160
_MOST_WORDS_TO_DIFF = 4_000


def comparison_html(summary: Json, *, folded: bool = True) -> str:
    scores = [
        side["score"] | {"label": f"{name}: {side['label']}"} for name, side in zip("AB", summary["sides"], strict=True)
    ]
    return render(
        "comparison/comparison.html",
        comparison=summary,
        chart=rate_chart(scores),
        measures=_measures(summary),
        folded=folded,
        input_words=INPUT_WORDS,
        same_words=SAME_WORDS,
        diff=_diff_html,
        points=points,
        p_text=p_text,
    )


def comparison_blocks(summary: Json) -> Iterator[Block]:
    yield Heading(f"{summary['workload']}: {summary['headline']}")
    sides = zip("AB", summary["sides"], strict=True)
    yield Table(
        ["", "Model", *SCORE_HEADERS, "Run"],
        [[name, s["label"], *score_cells(s["score"]), s["id"]] for name, s in sides],
    )
    inputs = summary["inputs"]
    rows = [[INPUT_WORDS[name], SAME_WORDS[found["same"]], found["a"], found["b"]] for name, found in inputs.items()]
    yield Table(["Input", "", "A", "B"], rows)
    for change in (change for found in inputs.values() for change in found["changes"]):
        marked = "".join(
            {"del": "[-{}-]", "ins": "{{+{}+}}"}.get(kind, "{}").format(text) for kind, text in _diff(change)
        )
        yield f"Changed {change['what']}: " + (f"{change['a']} to {change['b']}" if change["brief"] else marked)
    yield " ".join(f"{name.title()}: {listing(summary[name]) or 'none'}." for name in ("gained", "lost"))
    for title, lines in (("Slice", summary["slices"]), ("Field", summary["fields"])):
        moved = sorted(
            (line for line in lines if line["difference"]), key=lambda line: (line["p_value"], -abs(line["difference"]))
        )
        if moved := moved[: max(_MOVES_LISTED, sum(bool(line["real"]) for line in lines))]:
            yield Table(
                [f"{title}s that moved most", "A", "B", "Points", "Likely range", ""], list(map(_gap_cells, moved))
            )
    if measures := _measures(summary):
        yield Table(["", "A", "B", "Change, with its likely range"], measures)
    yield from (f"Note: {note}" for note in summary["notes"])
    yield summary["verdict"]


def _gap_cells(line: Json) -> list[str]:
    return [
        line["field"] if "field" in line else f"{line['column']}: {line['slice']}",
        *(f"{side['passed']:,} of {side['total']:,}" for side in line["sides"]),
        points(line["difference"]),
        f"{points(line['low'])} to {points(line['high'])}",
        {1: "better", -1: "worse", 0: ""}[line["real"]],
    ]


def _measures(summary: Json) -> list[list[str]]:
    """Partial score, cost and time: those that at least one run knows."""
    usages = [side["usage"] for side in summary["sides"]]

    def mean(label: str, key: str, shown: Callable[[float], str], unit: Callable[[float], str]) -> list[list[str]]:
        found = summary[key]
        if not found:
            return []
        change, low, high = (unit(found[name]) for name in ("difference", "low", "high"))
        return [[label, shown(found["a"]), shown(found["b"]), change if low == high else f"{change} ({low} to {high})"]]

    def plain(label: str, key: str, shown: Callable[[float | None], str]) -> list[list[str]]:
        values = [usage[key] for usage in usages]
        return [[label, *map(shown, values), ""]] if values != [None, None] else []

    return [
        *mean("Mean partial score", "partial_score", percent, points),
        *mean("Cost per reply", "cost_per_reply", money, _signed(money)),
        *plain("Cost per pass", "cost_per_pass_usd", money),
        *mean("Mean reply time", "latency_per_reply", duration, _signed(duration)),
        *plain("95% of replies within", "p95_latency_s", duration),
    ]


def _signed(shown: Callable[[float], str]) -> Callable[[float], str]:
    return lambda amount: ("+" if amount > 1e-12 else "−" if amount < -1e-12 else "") + shown(round(abs(amount), 12))


def _diff(change: Json) -> Iterator[tuple[str, str]]:
    """Stretches that were kept, deleted (`del`) or inserted (`ins`): by word, or in long texts by line."""
    a, b = (re.findall(r"\w+|\s+|.", change[side]) for side in "ab")
    if len(a) + len(b) > _MOST_WORDS_TO_DIFF:
        a, b = (change[side].splitlines(keepends=True) for side in "ab")
    for step, a_start, a_end, b_start, b_end in SequenceMatcher(str.isspace, a, b).get_opcodes():
        old, new = "".join(a[a_start:a_end]), "".join(b[b_start:b_end])
        if step == "equal":
            yield "", old if len(old) < 3 * _CONTEXT else f"{old[:_CONTEXT]} […] {old[-_CONTEXT:]}"
        else:
            yield from ((kind, text) for kind, text in (("del", old), ("ins", new)) if text)


def _diff_html(change: Json) -> Markup:
    tags = {"": Markup("{}"), "del": Markup("<del>{}</del>"), "ins": Markup("<ins>{}</ins>")}
    return Markup().join(tags[kind].format(text) for kind, text in _diff(change))

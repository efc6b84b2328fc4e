"""What a check of the cases found, as HTML and as text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from markupsafe import Markup

from evalkit.preview.case_check import CheckSummary, SliceSize
from evalkit.preview.cases import STYLES, size_words
from evalkit.ui import charts
from evalkit.ui.render import View, ViewData, render
from evalkit.wording import clip, count, listing

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS_CHARTED = 6


class CaseCheck(View):
    """What `cases.check()` found. `findings` is a table of it, and `ok` is true when nothing must be fixed.

    Example:
        >>> ek.load_cases([{"input": "2 + 2?", "expected": "4"}, {"input": "2 + 2?", "expected": "5"}]).check().ok
        False
    """

    _styles = STYLES

    def __init__(self, summary: CheckSummary) -> None:
        self._summary = summary

    @property
    def ok(self) -> bool:
        """Whether there is no problem. There may still be warnings."""
        return not self._at("problem")

    @property
    def findings(self) -> pd.DataFrame:
        """A row per finding: `level`, `kind`, `title`, `advice` and `case_ids`."""
        import pandas as pd

        return pd.DataFrame(self._summary["findings"], columns=["level", "kind", "title", "advice", "case_ids"])

    def _at(self, level: str) -> int:
        return sum(finding["level"] == level for finding in self._summary["findings"])

    def _headline(self) -> str:
        parts = [f"{count(self._at('problem'), 'problem')} to fix"] if self._at("problem") else []
        parts += [f"{count(self._at('warning'), 'thing')} to look at"] if self._at("warning") else []
        return listing(parts) or "Nothing to fix"

    def _reach(self) -> list[str]:
        baseline = self._summary["baseline"]
        return [*self._summary["size"], *([baseline["sentence"]] if baseline else [])]

    def _html(self) -> str:
        coverage = list(self._summary["coverage"].items())[:_COLUMNS_CHARTED]
        pictures = [_coverage_chart(column, lines) for column, lines in coverage]
        context = {
            "headline": self._headline(),
            "extent": size_words(self._summary["count"], self._summary["held_out"]),
            "reach": self._reach(),
        }
        return render("preview/case_check.html", **self._summary, **context, pictures=pictures)

    def _data(self) -> ViewData:
        return {"view": "case_check", "runs": [], "options": self._summary}

    def _text(self) -> str:
        lines = [f"{self._headline()}."]
        for finding in self._summary["findings"]:
            where = f" ({finding['where']})" if finding["where"] else ""
            lines += ["", f"{finding['level'].capitalize()}: {finding['title']}{where}", f"  {finding['advice']}"]
        if self._summary["coverage"]:
            lines += ["", "Coverage"]
            lines += [f"  {column}: {_sizes(slices)}" for column, slices in self._summary["coverage"].items()]
        if self._reach():
            lines += ["", "What this set can show", *(f"  {sentence}" for sentence in self._reach())]
        return "\n".join(lines)


def _sizes(lines: Sequence[SliceSize]) -> str:
    return ", ".join(f"{line['slice']} {line['cases']:,}" for line in lines)


def _coverage_chart(column: str, lines: Sequence[SliceSize]) -> Markup:
    import altair as alt

    values = [
        {"row": row, "label": clip(line["slice"], 22), "cases": line["cases"]}
        | {
            "said": f"{line['cases']:,}{' (thin)' * line['thin']}",
            "colour": charts.WARN if line["thin"] else charts.ACCENT,
        }
        for row, line in enumerate(lines)
    ]
    base = alt.Chart(alt.InlineData(values)).encode(y=alt.Y("row:O", axis=None))
    length = alt.X("cases:Q", axis=None, scale=alt.Scale(nice=False))
    chart = alt.layer(
        base.mark_bar(height=12, cornerRadiusEnd=2).encode(x=length, color=alt.Color("colour:N", scale=None)),
        base.mark_text(align="right", dx=-8, color=charts.INK).encode(x=alt.value(0), text="label:N"),
        base.mark_text(align="left", dx=6, color=charts.INK).encode(x=length, text="said:N"),
    )
    sized = chart.properties(width=110, height=alt.Step(19), title=clip(column, 30))
    return charts.picture(sized, f"Cases by {column}: {_sizes(lines)}.")

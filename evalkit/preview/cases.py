"""A set of cases, its check and its differences from another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict

from markupsafe import Markup

from evalkit.analysis.diffs import word_diff
from evalkit.analysis.transcript import last_question
from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.cases.diff import DiffSummary
from evalkit.cases.labels import answer_column_hint
from evalkit.cases.sampling import outgrown_notes, selection_sentences
from evalkit.cases.writing import cell_text
from evalkit.hashing import short
from evalkit.log_columns import FEEDBACK, LAST_REPLY, PASSAGES, TOOL_CALLS
from evalkit.node import Node
from evalkit.placeholders import nested_names
from evalkit.preview.case_check import CheckSummary, SliceSize
from evalkit.types import Case, as_text
from evalkit.ui import charts
from evalkit.ui.render import View, render
from evalkit.wording import clip, count, listing

if TYPE_CHECKING:
    import pandas as pd

STYLES = ("preview/cases.css",)
_ROWS_SHOWN = 8
_COLUMNS_SHOWN = 7
_CHANGES_SHOWN = 30
_COLUMNS_CHARTED = 6
_LONGEST_DIFFED = 600
_MARKS = {"same": Markup("{}"), "missing": Markup("<del>{}</del>"), "extra": Markup("<ins>{}</ins>")}


class Overview(TypedDict):
    name: str
    version: str
    count: int
    held_out: int
    roles: list[tuple[str, str]]
    notes: list[str]
    columns: list[str]
    more_columns: list[str]
    rows: list[list[str]]


def overview(cases: CaseSet, rows_shown: int = _ROWS_SHOWN) -> Overview:
    """What was read and from where, with the first cases that are not held out."""
    origin = cases.origin
    ordinary = [case for case in cases if not is_holdout(case)]
    made_ids = bool(cases) and "id" not in cases[0].roles
    columns = [column for column in cases.columns if column != "holdout" and not (column == "id" and made_ids)]
    shown, is_log = columns[:_COLUMNS_SHOWN], LAST_REPLY in columns
    hint, nested = "" if is_log else answer_column_hint(cases), nested_names(ordinary)
    return {
        "name": " · ".join(filter(None, (origin.source or origin.name, origin.subset))),
        "version": short(cases.version),
        "count": len(ordinary),
        "held_out": len(cases) - len(ordinary),
        "roles": _roles(cases),
        "notes": [
            *selection_sentences(origin.selection),
            *outgrown_notes(cases),
            *origin.notes,
            *([f"No expected answers. {hint}"] if hint else []),
            *([f"Slices and prompts can also name {listing(nested, quote=True, limit=8)}."] if nested else []),
        ],
        "columns": shown,
        "more_columns": columns[len(shown) :],
        "rows": [
            [_asked(case) if column == "input" else clip(_cell(column, case.get(column)), 60) for column in shown]
            for case in ordinary[:rows_shown]
        ],
    }


def _asked(case: Case) -> str:
    """Conversations open alike, so each is shown by its last question."""
    earlier = 0 if isinstance(case.input, str) else sum(message["role"] == "user" for message in case.input) - 1
    return clip(last_question(case), 160) + (f" (after {count(earlier, 'turn')})" if earlier > 0 else "")


def _cell(column: str, value: object) -> str:
    """A log's nested values, in brief."""
    if column in (TOOL_CALLS, PASSAGES) and isinstance(value, list):
        return ", ".join((item["name"] or item["title"] or item["text"] or item).shown for item in Node(value))
    if column in (FEEDBACK, "metadata") and isinstance(value, dict):
        return ", ".join(f"{key}: {as_text(item)}" for key, item in value.items())
    return cell_text(column, value)


def _roles(cases: CaseSet) -> list[tuple[str, str]]:
    """Each role, with the column or columns that it was read from."""
    roles = cases.origin.roles
    several = {"expected": list(roles.parts.values()), "choices": roles.options, "files": roles.files or []}
    found = {role: [header] for role, header in roles.single.items()} | {
        role: headers for role, headers in several.items() if headers
    }
    return [(role, listing(headers, quote=True)) for role, headers in found.items()]


def cases_html(cases: CaseSet, rows_shown: int = _ROWS_SHOWN) -> str:
    return render("preview/cases.html", **overview(cases, rows_shown))


def cases_text(cases: CaseSet) -> str:
    summary = overview(cases, 0)
    lines = [f"{summary['name']}: {_size(summary)}, version {summary['version']}"]
    if summary["roles"]:
        lines.append("Read " + "; ".join(f"{role} from {headers}" for role, headers in summary["roles"]) + ".")
    return "\n".join([*lines, *summary["notes"]])


def _size(summary: Overview | CheckSummary) -> str:
    return count(summary["count"], "case") + (f", and {summary['held_out']:,} held out" if summary["held_out"] else "")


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
        context = {"headline": self._headline(), "extent": _size(self._summary), "reach": self._reach()}
        return render("preview/case_check.html", **self._summary, **context, pictures=pictures)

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


class CaseDiff(View):
    """How two versions of a set differ. `added`, `removed` and `changed` are lists of case ids.

    Example:
        >>> before = ek.load_cases([{"id": "q1", "input": "2 + 2?", "expected": "5"}])
        >>> before.diff([{"id": "q1", "input": "2 + 2?", "expected": "4"}]).changed
        ['q1']
    """

    _styles = STYLES

    def __init__(self, summary: DiffSummary) -> None:
        self._summary = summary
        self.added: list[str] = [case["id"] for case in summary["added"]]
        self.removed: list[str] = [case["id"] for case in summary["removed"]]
        self.changed: list[str] = [case["id"] for case in summary["changed"]]

    def _headline(self) -> str:
        kinds = {"changed": self.changed, "added": self.added, "removed": self.removed}
        parts = [f"{len(ids):,} {kind}" for kind, ids in kinds.items() if ids]
        return ", ".join([*parts, f"{self._summary['unchanged']:,} unchanged"]) if parts else "No case differs"

    def _html(self) -> str:
        context = {"headline": self._headline(), "most": _CHANGES_SHOWN, "marked": _marked_words, "short": short}
        return render("preview/case_diff.html", **self._summary, **context)

    def _text(self) -> str:
        lines = [f"{self._headline()}."]
        for case in self._summary["changed"][:_CHANGES_SHOWN]:
            for cell in case["columns"]:
                before, after = cell["before"], cell["after"]
                said = "held out" if before is None or after is None else f"'{clip(before)}' -> '{clip(after)}'"
                lines.append(f"changed {case['id']}, {cell['column']}: {said}")
        for kind in ("added", "removed"):
            lines += [
                f"{kind} {case['id']}: {clip(case['input'] or 'held out')}"
                for case in self._summary[kind][:_CHANGES_SHOWN]
            ]
        return "\n".join(lines)


def _marked_words(before: str, after: str) -> Markup:
    """The new text, with the words that left struck out and those that came underlined."""
    html, last = Markup(), "same"
    for kind, text in word_diff(before, after, context=70):
        gap = " " if (last, kind) == ("missing", "extra") else ""
        html, last = html + gap + _MARKS[kind].format(text[:_LONGEST_DIFFED]), kind
    return html

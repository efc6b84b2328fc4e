"""How two versions of a set differ, as HTML and as text."""

from markupsafe import Markup

from evalkit.analysis.diffs import word_diff
from evalkit.cases.diff import DiffSummary
from evalkit.hashing import short
from evalkit.preview.cases import STYLES
from evalkit.ui.render import View, render
from evalkit.wording import clip

_CHANGES_SHOWN = 30
_LONGEST_DIFFED = 600
_MARKS = {"same": Markup("{}"), "missing": Markup("<del>{}</del>"), "extra": Markup("<ins>{}</ins>")}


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

"""What a probe found."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from evalkit.analysis.record_values import model_name
from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import Row, grader_rows
from evalkit.analysis.score import score_of
from evalkit.api.result import Run
from evalkit.placeholders import column_text
from evalkit.probes.gaps import AFTER, BEFORE, Gap
from evalkit.probes.view import finding_html, finding_text
from evalkit.stats.differences import Difference
from evalkit.stats.rates import Estimate
from evalkit.types import Json
from evalkit.ui.render import View
from evalkit.wording import clip, count

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLES_SHOWN = 8
_RUN_COLUMNS = ("run", "cases", "passed", "total", "value", "low", "high")


class Finding(View):
    """A probe's result.

    `verdict` is its sentence, and `flagged` says whether it found the flaw: False means that it found none, not that
    there is none. `value`, `low` and `high` are the figure in that sentence, as shares, with its 95% interval.
    `runs` holds every run by name, for `review()` and `compare`.
    """

    def __init__(
        self,
        title: str,
        *,
        headline: str,
        verdict: str,
        flagged: bool,
        figure: Estimate | Difference,
        runs: Mapping[str, Run],
        gaps: Mapping[str, Gap] | None = None,
        notes: Iterable[str] = (),
        shown: tuple[str, Sequence[Json]] = ("", ()),
        rows: Sequence[Json] | None = None,
    ) -> None:
        """`shown` is a heading and the cases to list under it. `rows` replace the table of runs."""
        self.verdict = verdict
        self.flagged = flagged
        self.value = figure.value if isinstance(figure, Estimate) else figure.difference
        self.low, self.high = figure.low, figure.high
        self.runs = dict(runs)
        self._rows = rows
        # A probe that was handed its runs shows them as their own cards do; variants have only the graders' grades.
        scores = {name: score_of(run._rows() if rows else grader_rows(run._stored)) for name, run in runs.items()}
        self._references = [run_reference(run._stored, score_of(run._rows())) for run in runs.values()]
        label, first = next((name, run._stored) for name, run in runs.items())
        workload = first.workload.removesuffix(f" ({label})")
        self._summary: Json = {
            "title": title,
            "subject": workload if rows else f"{workload} on {model_name(first.record)}",
            "headline": headline,
            "verdict": verdict,
            "flagged": flagged,
            "runs": [
                score | {"run": name, "id": runs[name]._stored.id, "gap": gap.to_json() if gap else None}
                for name, score in scores.items()
                for gap in [(gaps or {}).get(name)]
            ],
            "notes": [*filter(None, notes), *_unscored(scores)],
            "cases": {"heading": shown[0], "count": len(shown[1]), "shown": shown[1][:_EXAMPLES_SHOWN]},
        }

    @property
    def table(self) -> pd.DataFrame:
        """A row for each run, with its change from the original. For `saturation`, a row for each case."""
        import pandas as pd

        if self._rows is not None:
            return pd.DataFrame(self._rows)
        return pd.DataFrame(
            {column: line[column] for column in _RUN_COLUMNS}
            | {"change": gap.get("difference"), "change_low": gap.get("low"), "change_high": gap.get("high")}
            for line in self._summary["runs"]
            for gap in [line["gap"] or {}]
        )

    def _html(self) -> str:
        return finding_html(self._summary)

    def _text(self) -> str:
        return finding_text(self._summary)

    def _data(self) -> Json:
        figures = {"value": self.value, "low": self.low, "high": self.high, "flagged": self.flagged}
        return {"view": "probe", "runs": self._references, "probe": self._summary["title"], **figures}


def example(row: Row) -> Json:
    """One attempt, as a line of the table of cases."""
    asked = f"{row.case.input_text} {column_text(row.case, 'choices')}"
    reply = row.from_reply("text") or row.answer or row.reason or ""
    return {"Case": row.case.id, "Asked": clip(asked, 360), "Reply": clip(str(reply), 160)}


def lost_cases(gaps: Mapping[str, Gap]) -> tuple[str, list[Json]]:
    """The cases that passed as they were, and failed in a variant."""
    lines = [
        example(failed) | ({"Variant": label} if len(gaps) > 1 else {}) | {"Why it failed": clip(failed.reason or "")}
        for label, gap in gaps.items()
        for pair in gap.pairs
        if pair.share(AFTER) < pair.share(BEFORE)
        for failed in [next(row for row in pair.rows[AFTER] if not row.passed)]
    ]
    return "Passed before, failed now", lines


def left_out(number: int, why: str) -> str:
    return f"{count(number, 'case')} left out: {why}." if number else ""


def _unscored(scores: Mapping[str, Json]) -> list[str]:
    return [
        f"In '{name}', {count(number, 'attempt')} ended in an error or could not be graded. No finding rests on those."
        for name, score in scores.items()
        if (number := score["outcomes"]["error"] + score["outcomes"]["ungraded"])
    ]

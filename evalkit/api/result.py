"""`Run`: a stored run, and all that can be done with it."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalkit.analysis.card import card_summary
from evalkit.analysis.flips import flips_between
from evalkit.analysis.frames import frame
from evalkit.analysis.reference import run_reference
from evalkit.analysis.results import default_slices, record_results, result_columns
from evalkit.analysis.rows import Row, current_rows
from evalkit.analysis.slices import slice_scores
from evalkit.api.score import Score
from evalkit.bulk import in_bulk
from evalkit.card.view import card_html, card_text
from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.graders.base import Grader
from evalkit.graders.registry import as_grader
from evalkit.progress.execution import execute
from evalkit.runs.marking import checked_changes, mark, reviewer
from evalkit.runs.plan import plan_regrade
from evalkit.runs.reviews import carry_over
from evalkit.runs.store import resolve_runs_dir
from evalkit.runs.stored import StoredRun
from evalkit.runs.usage import usage_of
from evalkit.types import Json
from evalkit.ui.render import static_bundle
from evalkit.wording import for_terminal
from evalkit.workload.spec import WorkloadSpec, as_list

if TYPE_CHECKING:
    import pandas as pd

    from evalkit.api.review import Review


class Run:
    """One workload on one model: its replies, grades and record. Displaying it shows the score card.

    You get one from `run` or `load_run`.

    Example:
        >>> cases = [{"input": "2 + 2?", "expected": "4", "bot": "4"}, {"input": "3 + 3?", "expected": "6", "bot": "7"}]
        >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
        >>> run.score.passed, run.results["outcome"].tolist()
        (1, ['pass', 'fail'])
    """

    def __init__(self, stored: StoredRun, workload: WorkloadSpec | None = None) -> None:
        self._stored = stored
        self._workload = workload
        """Known only for a run made in this process."""
        self._graders = None if workload is None else list(workload.graders)
        """Likewise."""
        self._flips: Json | None = None

    @property
    def score(self) -> Score:
        """The pass rate with its count and interval, counting people's grades."""
        return Score(self._stored, self._rows())

    @property
    def results(self) -> pd.DataFrame:
        """A row for each case and attempt, with the reply, its grade and the case's own columns."""
        return frame(result_columns(self._stored.cases, self._rows()))

    @property
    def record(self) -> Json:
        """The contents of `record.json`: the eleven values needed to repeat the run, and the graders' score."""
        stored = self._stored
        # A run that was killed never wrote its closing record.
        closing = {} if stored.record.get("score") else record_results(stored) | {"usage": usage_of(stored)}
        return deepcopy(stored.record) | closing | {"complete": self.complete}

    @property
    def path(self) -> Path | None:
        """The run's folder, or None if it was opened from a single file."""
        return self._stored.path

    @property
    def complete(self) -> bool:
        """Whether every attempt has a graded reply or an error."""
        return self._stored.complete

    def slices(self, column: str | None = None) -> pd.DataFrame:
        """The pass rate and its interval for each value of a column, weakest first.

        By default, for every column with a few values. `"cause"` and `"input length"` work as columns too. A column
        of many numbers is cut into ranges.

        Example:
            >>> cases = [{"input": "2 + 2?", "expected": "4", "topic": "sums", "bot": "It is 4."}]
            >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
            >>> run.slices("topic")[["slice", "passed", "total"]].values.tolist()
            [['sums', 0, 1]]
        """
        import pandas as pd

        if not isinstance(column, str | None):
            raise EvalkitError(f"Give one column's name, not {column!r}. To cross two columns, use run.review().")
        stored, rows = self._stored, self._rows()
        tables = default_slices(stored, rows) if column is None else {column: slice_scores(stored.cases, rows, column)}
        lines = [{"column": name, **line} for name, table in tables.items() for line in table]
        return pd.DataFrame(
            lines, columns=["column", "slice", "cases", "passed", "total", "value", "low", "high", "errors"]
        )

    def review(self, *, by: str | None = None, columns: Sequence[str] | None = None) -> Review:
        """The failures by slice, to read and grade from the keyboard. Each grade is saved at once.

        `by` is your name, by default `EVALKIT_USER`. `columns` are shown beside each input, by default those that
        the prompt or a judge's rubric reads.

        Example:
            >>> cases = [{"id": "q1", "input": "2 + 2?", "expected": "4", "bot": "four"}]
            >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
            >>> run.review().selection["case_id"].tolist()
            ['q1']
        """
        from evalkit.api.review import open_review

        return open_review(self, by, columns)

    def mark(
        self,
        case_id: str,
        passed: bool | None,
        *,
        attempt: int | None = None,
        note: str | None = None,
        tags: Sequence[str] | None = None,
        by: str | None = None,
    ) -> None:
        """Save your own grade of a case's reply, which then counts in the score. `passed=None` withdraws it.

        It covers every attempt unless `attempt` picks one, and any later reply with the same text. `note` and `tags`
        (your own failure types) replace those you gave before. `by` is your name, by default `EVALKIT_USER`.

        Example:
            >>> cases = [{"id": "q1", "input": "2 + 2?", "expected": "4", "bot": "four"}]
            >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
            >>> run.mark("q1", True, note="Right, in words.", by="Ana")
            >>> run.score.passed
            1
        """
        mark(self._stored, case_id, attempt, reviewer(by), checked_changes(passed, note, tags))

    def regrade(self, graders: Any) -> Run:
        """A new run from the same replies, with no call to the tested model. Its card lists the grades that changed.

        Example:
            >>> cases = [{"input": "2 + 2?", "expected": "4", "topic": "sums", "bot": "It is 4."}]
            >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
            >>> run.score.passed, run.regrade(["number"]).score.passed
            (0, 1)
        """
        whole = self._workload.cases.whole if self._workload else None
        return self._regraded(
            [as_grader(grader) for grader in as_list(graders)], CaseSet(self._stored.cases, whole=whole)
        )

    def export(
        self, path: PathLike, *, redact: Sequence[str] = (), holdout: bool = False, scores_only: bool = False
    ) -> Path:
        """Freeze the run, with people's grades, in a file whose extension picks the form.

        `.zip` is the whole evidence, `.html` the report, `.json` the record, `.md` a short summary, and `.xlsx` or
        `.csv` the results. `redact` names columns whose text is withheld, also from replies. Held-out cases' text is
        withheld unless `holdout=True`. `scores_only=True` withholds the text of every case and reply.
        `.eee` is a folder in Every Eval Ever's format.

        Example:
            >>> cases = [{"input": "2 + 2?", "expected": "4", "topic": "sums", "bot": "It is 4."}]
            >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
            >>> run.export("sums.zip").name
            'sums.zip'
        """
        from evalkit.evidence.export import export_run

        return export_run(self._stored, Path(path), redact=redact, holdout=holdout, scores_only=scores_only)

    def _regraded(self, graders: Sequence[Grader], cases: CaseSet) -> Run:
        # Held-out cases' labels must not reach the record of a run that left them out.
        holdout = (self._stored.record.get("task_set") or {}).get("holdout")
        whole = CaseSet(case for case in cases.whole if holdout or not is_holdout(case))
        plan = plan_regrade(self._stored, graders, CaseSet(cases, whole=whole))
        stored = execute(plan, self._runs_dir, plan.default_concurrency, None)
        carry_over(self._stored, stored)
        regraded = Run(stored, self._workload)
        regraded._graders = list(graders)
        regraded._flips = flips_between(self._stored, stored)
        return regraded

    @property
    def _runs_dir(self) -> Path:
        return self.path.parent if self.path else resolve_runs_dir(None)

    def _rows(self) -> list[Row]:
        return current_rows(self._stored)

    @in_bulk()
    def _summary(self) -> Json:
        summary = card_summary(self._stored, self._rows())
        if self._flips:
            summary["sections"] = {"flips": self._flips} | summary["sections"]
        return summary

    def _repr_mimebundle_(self, **_: Any) -> Json:
        summary = self._summary()
        data = {"view": "card", "runs": [run_reference(self._stored, summary["score"])]}
        return static_bundle(card_html(summary), card_text(summary), data)

    def __repr__(self) -> str:
        return for_terminal(card_text(self._summary()))

"""`Run`: a stored run, and all that can be done with it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any

from evalkit.analysis.card import card_summary
from evalkit.analysis.frames import frame, slice_frame
from evalkit.analysis.results import result_columns
from evalkit.api.score import Score
from evalkit.card.view import card_output, card_text
from evalkit.files import PathLike
from evalkit.graders.registry import as_grader
from evalkit.progress.line import tell
from evalkit.run_state import RunState
from evalkit.runs.marking import checked_mark, reviewer
from evalkit.runs.spending import check_max_cost
from evalkit.runs.stored import StoredRun
from evalkit.types import Json
from evalkit.ui.render import MimeBundle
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

    def __init__(self, stored: StoredRun | RunState, workload: WorkloadSpec | None = None) -> None:
        graders = None if workload is None else list(workload.graders)
        self._held = stored if isinstance(stored, RunState) else RunState(stored, workload, graders)

    @property
    def _state(self) -> RunState:
        return self._held.refreshed()

    @property
    def score(self) -> Score:
        """The pass rate with its count and likely range, counting people's grades."""
        return Score(self._state.to_show(), self._state.rows())

    @property
    def results(self) -> pd.DataFrame:
        """A row for each case and attempt, with the reply, its grade and the case's own columns."""
        return frame(result_columns(self._state.stored.cases, self._state.rows()))

    @property
    def record(self) -> Json:
        """The contents of `record.json`: the run details needed to repeat it, and the graders' score."""
        return dict(self._state.record())

    @property
    def path(self) -> Path | None:
        """The run's folder, or None if it was opened from a single file."""
        return self._state.stored.path

    @property
    def complete(self) -> bool:
        """Whether every attempt has a graded reply or an error."""
        return self._state.stored.complete

    def slices(self, column: str | None = None) -> pd.DataFrame:
        """The pass rate and its likely range for each value of a column, weakest first.

        By default, for every column with a few values. `"cause"` and `"input length"` work as columns too. A column
        of many numbers is cut into ranges.

        Example:
            >>> cases = [{"input": "2 + 2?", "expected": "4", "topic": "sums", "bot": "It is 4."}]
            >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
            >>> run.slices("topic")[["slice", "passed", "total"]].values.tolist()
            [['sums', 0, 1]]
        """
        from evalkit.card.slice_frame import naming_its_run

        stored = self._state.stored
        return naming_its_run(slice_frame(stored, self._state.rows(), column), stored, column)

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
        from evalkit.api.review import Review
        from evalkit.review.session import open_review

        return Review(open_review(self._state, by, columns))

    def mark(
        self,
        case_id: str,
        passed: bool | EllipsisType | None = ...,
        *,
        rating: float | None = None,
        attempt: int | None = None,
        note: str | None = None,
        tags: Sequence[str] | None = None,
        by: str | None = None,
    ) -> None:
        """Save your own grade of a case's reply, which then counts in the score. `passed=None` withdraws it.

        On a workload with a scale, give `rating` instead, and the pass mark decides.
        It covers every attempt unless `attempt` picks one, and any later reply with the same text. `note` and `tags`
        (your own failure types) replace those you gave before. `by` is your name, by default `EVALKIT_USER`.

        Example:
            >>> cases = [{"id": "q1", "input": "2 + 2?", "expected": "4", "bot": "four"}]
            >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
            >>> run.mark("q1", True, note="Right, in words.", by="Ana")
            >>> run.score.passed
            1
        """
        changes = checked_mark(passed, rating, self._state.stored.scale, note, tags)
        tell(self._state.marker.mark(case_id, attempt, reviewer(by), changes))

    def regrade(self, graders: Any, *, max_cost: float | None = None) -> Run:
        """A new run from the same replies, with no call to the tested model. Its card lists the grades that changed.

        `max_cost` caps new spend on judges, in dollars.

        Example:
            >>> cases = [{"input": "2 + 2?", "expected": "4", "topic": "sums", "bot": "It is 4."}]
            >>> run = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot"))
            >>> run.score.passed, run.regrade(["number"]).score.passed
            (0, 1)
        """
        check_max_cost(max_cost)
        return Run(self._state.regraded([as_grader(grader) for grader in as_list(graders)], max_cost=max_cost))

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

        return export_run(self._state.to_show(), Path(path), redact=redact, holdout=holdout, scores_only=scores_only)

    def _ipython_display_(self) -> None:
        self._state.show_card()

    def _repr_mimebundle_(self, **_: object) -> MimeBundle:
        return card_output(self._state.to_show(), self._state.earlier)

    def __repr__(self) -> str:
        return for_terminal(card_text(card_summary(self._state.to_show(), self._state.rows(), self._state.earlier)))


def state_of(run: Run) -> RunState:
    """The one way from a user's `Run` to what the features work on."""
    return run._state  # noqa: SLF001

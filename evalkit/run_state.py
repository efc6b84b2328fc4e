"""What stands behind an `ek.Run`: the stored run, and what only this process knows of it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from evalkit.analysis.blind import FEWEST
from evalkit.analysis.results import record_results
from evalkit.analysis.rows import Row, current_rows
from evalkit.card.view import card_output
from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.cases.saving import with_expected
from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.progress.execution import execute
from evalkit.runs.blind_marks import fix_blind_grades
from evalkit.runs.corrections import CORRECTIONS, missed_corrections
from evalkit.runs.marking import Marker
from evalkit.runs.plan import plan_regrade
from evalkit.runs.reviews import ReviewsState, carry_over, reviews_state
from evalkit.runs.store import resolve_runs_dir
from evalkit.runs.stored import StoredRun
from evalkit.runs.usage import usage_of
from evalkit.schema import Record
from evalkit.workload.spec import WorkloadSpec


@dataclass(eq=False)
class RunState:
    stored: StoredRun
    workload: WorkloadSpec | None = None
    """Known only for a run made in this process."""
    graders: Sequence[Grader] | None = None
    """Likewise."""
    earlier: StoredRun | None = None
    """The run that this one was just regraded from. The card lists the grades that flipped."""
    _corrections_size: int = field(default=0, init=False)
    _cards: dict[str, tuple[str, ReviewsState]] = field(default_factory=dict, init=False)
    """By display id: the run and the grades that each card on show was drawn from."""

    @property
    def runs_dir(self) -> Path:
        return self.stored.path.parent if self.stored.path else resolve_runs_dir(None)

    @cached_property
    def marker(self) -> Marker:
        return Marker(self.stored)

    def rows(self) -> list[Row]:
        """With people's grades as they stand now."""
        return current_rows(self.stored)

    def to_show(self) -> StoredRun:
        """For whatever gives the score. Once blind grades are enough to show in it, they are fixed."""
        fix_blind_grades(self.stored, at_least=FEWEST)
        return self.stored

    def record(self) -> Record:
        """A copy, closed if need be: a run that was killed never wrote its score and usage."""
        record = deepcopy(self.stored.record)
        if not record.get("score"):
            results = record_results(self.stored)
            record["score"], record["slices"] = results["score"], results["slices"]
            record["criteria"], record["usage"] = results["criteria"], usage_of(self.stored)
        record["complete"] = self.stored.complete
        return record

    def refreshed(self) -> "RunState":
        """A run made in this process follows corrections made through another, where regrading it costs nothing."""
        if self.graders is None or self.workload is None or not all(grader.rule_based for grader in self.graders):
            return self
        with suppress(OSError, EvalkitError):  # The card then says what it has missed.
            size = (self.runs_dir / CORRECTIONS).stat().st_size
            if size != self._corrections_size:
                self._corrections_size = size
                if missed := missed_corrections(self.stored):
                    self.correct(missed, self.graders, self.workload.cases.whole)
        return self

    def correct(self, expected: Mapping[str, object], graders: Sequence[Grader], whole: CaseSet) -> None:
        """Become the run that has these expected values, by case id. The earlier one stays in its folder."""
        if self.workload is not None:
            self.workload.cases = with_expected(self.workload.cases, expected)
        regraded = self.regraded(graders, with_expected(CaseSet(self.stored.cases, whole=whole), expected))
        self.stored, self.earlier = regraded.stored, regraded.earlier
        vars(self).pop("marker", None)

    def show_card(self) -> None:
        from IPython.display import display

        self.to_show()
        drawn_from = self.stored.id, reviews_state(self.stored)
        shown = display(card_output(self.stored, self.earlier), raw=True, display_id=True)
        self._cards[shown.display_id] = drawn_from

    def update_cards(self) -> None:
        """Bring the cards that are on show up to date with what was done in a panel."""
        from IPython.display import update_display

        current = self.stored.id, reviews_state(self.stored)
        stale = [display_id for display_id, drawn_from in self._cards.items() if drawn_from != current]
        card = card_output(self.stored, self.earlier) if stale else None
        for display_id in stale:
            update_display(card, raw=True, display_id=display_id)
            self._cards[display_id] = current

    def regraded(
        self, graders: Sequence[Grader], cases: CaseSet | None = None, *, max_cost: float | None = None
    ) -> "RunState":
        """A new run from the same replies. `cases` are the run's own with corrections."""
        if cases is None:
            cases = CaseSet(self.stored.cases, whole=self.workload.cases.whole if self.workload else None)
        # Held-out cases' labels must not reach the record of a run that left them out.
        holdout = (self.stored.record.get("task_set") or {}).get("holdout")
        whole = CaseSet(case for case in cases.whole if holdout or not is_holdout(case))
        placed = [grader.beside(self.workload.folder if self.workload else None) for grader in graders]
        plan = plan_regrade(self.stored, placed, CaseSet(cases, whole=whole))
        stored = execute(plan, self.runs_dir, plan.default_concurrency, max_cost)
        carry_over(self.stored, stored)
        return RunState(stored, self.workload, list(graders), self.stored)

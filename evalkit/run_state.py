"""What stands behind an `ek.Run`: the stored run, and what only this process knows of it."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evalkit.analysis.results import record_results
from evalkit.analysis.rows import Row, current_rows
from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.graders.base import Grader
from evalkit.progress.execution import execute
from evalkit.runs.marking import Marker
from evalkit.runs.plan import plan_regrade
from evalkit.runs.reviews import carry_over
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

    @property
    def runs_dir(self) -> Path:
        return self.stored.path.parent if self.stored.path else resolve_runs_dir(None)

    @cached_property
    def marker(self) -> Marker:
        return Marker(self.stored)

    def rows(self) -> list[Row]:
        """With people's grades as they stand now."""
        return current_rows(self.stored)

    def record(self) -> Record:
        """A copy, closed if need be: a run that was killed never wrote its score and usage."""
        record = deepcopy(self.stored.record)
        if not record.get("score"):
            results = record_results(self.stored)
            record["score"], record["slices"] = results["score"], results["slices"]
            record["criteria"], record["usage"] = results["criteria"], usage_of(self.stored)
        record["complete"] = self.stored.complete
        return record

    def regraded(self, graders: Sequence[Grader], cases: CaseSet | None = None) -> "RunState":
        """A new run from the same replies. `cases` are the run's own with corrections."""
        if cases is None:
            cases = CaseSet(self.stored.cases, whole=self.workload.cases.whole if self.workload else None)
        # Held-out cases' labels must not reach the record of a run that left them out.
        holdout = (self.stored.record.get("task_set") or {}).get("holdout")
        whole = CaseSet(case for case in cases.whole if holdout or not is_holdout(case))
        placed = [grader.beside(self.workload.folder if self.workload else None) for grader in graders]
        plan = plan_regrade(self.stored, placed, CaseSet(cases, whole=whole))
        stored = execute(plan, self.runs_dir, plan.default_concurrency, None)
        carry_over(self.stored, stored)
        return RunState(stored, self.workload, list(graders), self.stored)

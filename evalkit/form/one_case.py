"""Asking each model one case, before a whole run is paid for."""

import threading
from copy import copy
from dataclasses import dataclass, replace

from evalkit.analysis.rows import Row, grader_rows
from evalkit.analysis.score import CAUSE_WORDS, rated_words
from evalkit.form.failed_calls import problem_from
from evalkit.form.problems import GRADING, MODELS, Problem
from evalkit.models.base import Responder
from evalkit.progress.batch import Batch, BatchOptions
from evalkit.progress.column import Column
from evalkit.runs.store import TRIES, resolve_runs_dir
from evalkit.wording import listing
from evalkit.workload.file import WorkloadFile
from evalkit.workload.spec import WorkloadSpec

_TICK_S = 0.05


@dataclass(frozen=True)
class TrialAnswer:
    """A model's `row`, and any `problem` that kept it from answering or from being graded."""

    model: str
    row: Row | None = None
    reused: bool = False
    problem: Problem | None = None

    @property
    def verdict(self) -> str:
        if self.problem or self.row is None:
            return "not graded" if self.problem else "passed"
        return rated_words(self.row, CAUSE_WORDS.get(self.row.cause or "", "passed"))


class OneCase:
    """The answers are stored apart from the runs, which reuse them and do not pay again."""

    def __init__(self, workload: WorkloadSpec, case_id: str, settings: WorkloadFile) -> None:
        self._workload, self._settings = copy(workload), settings
        self._workload.cases = workload.cases.with_cases(case for case in workload.cases if case.id == case_id)
        self._workload.criteria, self._workload.stakes = [], {}
        self._options = BatchOptions(draw="newest", runs_dir=resolve_runs_dir(None, workload.folder) / TRIES)
        self.cancelled = threading.Event()

    def ask(self, model: Responder) -> TrialAnswer:
        """The reply is fetched first and graded after, so that a judge's fault is not laid on the model."""
        ungraded = copy(self._workload)
        ungraded.graders = []
        asked = self._run(ungraded, model)
        if asked.failure:
            return TrialAnswer(model.name, problem=problem_from(asked.failure, model.name, self._settings, MODELS))
        answer = TrialAnswer(model.name, _row_of(asked), reused=asked.progress.reused > 0)
        if not (answer.row and answer.row.reply) or self.cancelled.is_set():
            return answer
        graded = self._run(self._workload, model)
        if graded.failure:
            judges = listing(
                dict.fromkeys(judge.name for grader in self._workload.graders for judge in grader.models())
            )
            who = f"Grading by {judges}" if judges else "Grading"
            return replace(answer, problem=problem_from(graded.failure, who, self._settings, GRADING))
        return replace(answer, row=_row_of(graded))

    def _run(self, workload: WorkloadSpec, model: Responder) -> Column:
        batch = Batch(workload, [model], self._options)
        batch.start()
        while not batch.wait(_TICK_S):
            if self.cancelled.is_set():
                batch.stop()
        return batch.columns[0]


def _row_of(column: Column) -> Row | None:
    return grader_rows(column.stored)[0] if column.stored else None

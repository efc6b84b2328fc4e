"""Asking each model one case, before a whole run is paid for."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from evalkit.analysis.results import record_results
from evalkit.analysis.rows import Row, grader_rows
from evalkit.analysis.score import CAUSE_WORDS
from evalkit.errors import EvalkitError
from evalkit.runs.plan import plan_run
from evalkit.runs.runner import Execution, Runner
from evalkit.runs.store import TRIES, resolve_runs_dir
from evalkit.workload.configuration import load_configuration


@dataclass(frozen=True)
class TrialAnswer:
    """A model's graded `row`, or else the `problem` that kept it from answering."""

    model: str | None
    row: Row | None = None
    reused: bool = False
    problem: str | None = None

    @property
    def verdict(self) -> str:
        return CAUSE_WORDS.get((self.row.cause if self.row else None) or "", "passed")


def try_case(path: Path, case_id: str) -> Iterator[TrialAnswer]:
    """The answers are stored apart from the runs, which reuse them and do not pay again."""
    configuration = load_configuration(path)
    workload = configuration.workload
    workload.cases = workload.cases.with_cases(case for case in workload.cases if case.id == case_id)
    workload.criteria = []
    execution = Execution(resolve_runs_dir(None, workload.folder) / TRIES, 1, None, lambda _: None, record_results)
    for model in configuration.models:
        try:
            runner = Runner(plan_run(workload, model, attempts=1, draw=1, holdout=False), execution)
            [row] = grader_rows(runner.run())
        except EvalkitError as error:
            yield TrialAnswer(model.name, problem=str(error))
        else:
            yield TrialAnswer(model.name, row, reused=runner.progress.reused > 0)

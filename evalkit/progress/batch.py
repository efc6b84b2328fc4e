"""Every prompt on every model, side by side and in the background."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from evalkit.analysis.results import record_results
from evalkit.errors import EvalkitError
from evalkit.graders.named_function import NamedFunction
from evalkit.measures import total_of
from evalkit.models.base import Responder
from evalkit.progress.column import Column, ModelFailure, columns_of, failures_of, planners_of
from evalkit.progress.forecast import BatchForecast, forecast_of
from evalkit.runs.fresh import fresh_start, newest_plans
from evalkit.runs.progress import Progress
from evalkit.runs.prompt_names import PromptNames
from evalkit.runs.runner import Execution, Runner
from evalkit.runs.spending import SpendingCap
from evalkit.runs.store import records_mentioning, resolve_runs_dir
from evalkit.runs.stored import StoredRun
from evalkit.runs.traffic import Traffic
from evalkit.workload.spec import WorkloadSpec


@dataclass(frozen=True)
class BatchOptions:
    attempts: int = 1
    draw: int | Literal["newest", "fresh"] = 1
    """`fresh` asks anew, and `newest` follows the latest run that did."""
    holdout: bool = False
    concurrency: int | None = None
    """For each model, over all its prompts."""
    runs_dir: Path | None = None


class Batch:
    """Making one only plans it, and it can be started once. Any thread may read it."""

    def __init__(
        self, workload: WorkloadSpec, models: Sequence[Responder], options: BatchOptions | None = None
    ) -> None:
        """The prompts are `workload.variants()`."""
        self.workload, self.models = workload, list(models)
        self.options = options = options or BatchOptions()
        self.runs_dir = resolve_runs_dir(options.runs_dir, workload.folder)
        variants = workload.variants()
        planners = planners_of(variants, models, attempts=options.attempts, holdout=options.holdout)
        self.fresh = fresh_start(planners, self.runs_dir) if options.draw == "fresh" else None
        if isinstance(options.draw, int):
            plans = [planner(options.draw) for planner in planners]
        else:
            plans = self.fresh.plans if self.fresh else newest_plans(planners, self.runs_dir)
        self.asked = columns_of(variants, plans)
        """A column for each model and prompt, model by model. Those that ask the very same are one object."""
        self.columns = list(dict.fromkeys(self.asked))
        self._threads: list[threading.Thread] = []
        self._started = time.monotonic()

    def on_held_out(self, column: Column) -> "Batch":
        """That one prompt and model on the held-out cases. The next ranking of this batch shows the result."""
        return Batch(column.workload, [self.models[column.model_position]], replace(self.options, holdout=True))

    def forecast(self) -> BatchForecast:
        """The calls that are still to be made. It reads the stored runs, and writes nothing."""
        return forecast_of(self.columns, self.runs_dir)

    def load(self) -> None:
        """Give each column what is stored, with no call. Stored replies are graded again where that needs none."""
        self._name_prompts()
        for column in self.columns:
            if self._can_be_graded(column):
                column.prepare(self._runner(column, Traffic(self.options.concurrency, stored_only=True), None))
                column.carry_out()
            if column.state != "done":
                column.read(self.runs_dir)

    def start(self, max_cost: float | None = None, *, for_each_model: bool = False) -> None:
        """Returns at once. `max_cost` caps new spend over the whole, judges included, unless it is `for_each_model`."""
        if self._threads:
            raise EvalkitError("These runs were started already.")
        if self.fresh:
            self.fresh.save(self.runs_dir)
        self._name_prompts()
        traffic, caps = Traffic(self.options.concurrency), dict[int, SpendingCap]()
        for column in self.columns:
            payer = column.model_position if for_each_model else 0
            cap = None if max_cost is None else caps.setdefault(payer, SpendingCap(max_cost))
            column.prepare(self._runner(column, traffic, cap))
        self._started = time.monotonic()
        self._threads = [threading.Thread(target=c.carry_out, name="evalkit-run", daemon=True) for c in self.columns]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Start no more calls. Those in flight get a moment to land, unless it is called again. Returns at once."""
        for column in self.columns:
            column.stop()

    def wait(self, seconds: float) -> bool:
        """Whether every run has ended within this time."""
        deadline = time.monotonic() + seconds
        return all(column.wait(max(0.0, deadline - time.monotonic())) for column in self.columns)

    @property
    def running(self) -> bool:
        return any(column.state == "running" for column in self.columns)

    @property
    def progress(self) -> Progress:
        """Of the whole. What a failed model will never do is left out of the total."""
        parts = [(column, column.progress) for column in self.columns]
        waits = [part.status for column, part in parts if column.state == "running"]
        return Progress(
            total=sum(part.done if column.state == "failed" else part.total for column, part in parts),
            done=sum(part.done for _, part in parts),
            passed=sum(part.passed for _, part in parts),
            errors=sum(part.errors for _, part in parts),
            reused=sum(part.reused for _, part in parts),
            calls=sum(part.calls for _, part in parts),
            retries=sum(part.retries for _, part in parts),
            spent_usd=total_of([part.spent_usd for _, part in parts]),
            status=waits[0] if waits and all(waits) else "",
            started=self._started,
        )

    @property
    def finished(self) -> list[tuple[Column, StoredRun]]:
        """The columns that have a run to rank, each with that run."""
        ended = (column for column in self.columns if column.state not in ("running", "failed"))
        return [(column, stored) for column in ended if (stored := column.stored)]

    @property
    def failures(self) -> list[ModelFailure]:
        """One for each model that could not go on, or for each of its prompts where their faults differ."""
        return failures_of(self.columns)

    @property
    def notes(self) -> list[str]:
        """Which of those asked for are the same, and so run once."""
        twins = dict.fromkeys((column.prompt, twin) for column in self.columns for twin in column.twins)
        return [
            f"The prompt '{twin}' is the same as '{name}', so it is run once, under that name." for name, twin in twins
        ]

    def _can_be_graded(self, column: Column) -> bool:
        """Without a call. A run of the same requests may lack some replies, and still outlives a correction."""
        if any(isinstance(grader, NamedFunction) for grader in column.plan.graders):
            return False  # Looking at results never runs a file's own code.
        lines = forecast_of([column], self.runs_dir).lines
        if any(line.role == "judge" for line in lines):
            return False
        return not lines or any(records_mentioning(self.runs_dir, column.plan.setup["keys"]["requests"]))

    def _name_prompts(self) -> None:
        """Before any run, so that a prompt has one name in all of them."""
        names = PromptNames(self.runs_dir)
        for column in self.columns if self.runs_dir.is_dir() else ():
            names.give(column.plan.setup, column.plan.prompt_name)

    def _runner(self, column: Column, traffic: Traffic, cap: SpendingCap | None) -> Runner:
        concurrency = self.options.concurrency or column.plan.default_concurrency
        return Runner(column.plan, Execution(self.runs_dir, concurrency, cap, column.watch, record_results, traffic))

"""One prompt on one model, among others that run beside it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

from evalkit.analysis.prompts import prompt_label
from evalkit.analysis.run_labels import model_labels, run_labels
from evalkit.models.base import Responder
from evalkit.runs.fresh import Planner
from evalkit.runs.journal import latest_folder, read_if_whole
from evalkit.runs.plan import Plan, plan_run
from evalkit.runs.progress import Progress
from evalkit.runs.runner import Runner
from evalkit.runs.stored import StoredRun
from evalkit.schema import SetupRecord
from evalkit.wording import listing
from evalkit.workload.spec import WorkloadSpec

ColumnState: TypeAlias = Literal["not run", "running", "done", "unfinished", "stopped", "capped", "failed"]
"""`unfinished` is a stored run that lacks replies. `capped` ended at the spending cap."""


class _Stopped(BaseException):
    """Does in a run's own thread what an interrupt does in the user's."""


class Column:
    def __init__(self, workload: WorkloadSpec, plan: Plan, model_position: int) -> None:
        self.workload = workload
        """With this column's prompt."""
        self.plan, self.model_position = plan, model_position
        self.prompt = plan.prompt_name or prompt_label(plan.setup) or ""
        self.model = self.label = ""
        """`model` tells the models apart, and `label` the columns, as a ranking of them would."""
        self.twins: list[str] = []
        self.state: ColumnState = "not run"
        self.failure: Exception | None = None
        self._runner: Runner | None = None
        self._found: StoredRun | None = None
        self._stops = self._stops_heard = 0
        self._ended = threading.Event()
        self._ended.set()

    @property
    def progress(self) -> Progress:
        return self._runner.progress if self._runner else Progress(len(self.plan.jobs))

    @property
    def stored(self) -> StoredRun | None:
        """The run as it stands. While it is running, a copy that later replies leave alone."""
        running = self.state == "running"
        stored = (self._runner.stored if self._runner else None) or self._found
        if stored is None or not running:
            return stored
        grades = stored.grades.copy()  # First, so that none is without its reply.
        return replace(stored, grades=grades, replies=stored.replies.copy(), calls=stored.calls.copy())

    def read(self, runs_dir: Path) -> None:
        self._found = read_if_whole(latest_folder(runs_dir, self.plan.id))
        self._runner = self.failure = None
        self.state = "not run" if self._found is None else "done" if self._found.complete else "unfinished"

    def prepare(self, runner: Runner) -> None:
        self._found, self._runner, self.state, self.failure = self.stored, runner, "running", None
        self._stops_heard = self._stops
        self._ended.clear()

    def carry_out(self) -> None:
        """After `prepare`, on any thread. A fault is kept as this column's `failure`."""
        assert self._runner is not None
        state: ColumnState = "stopped"
        try:
            stored = self._runner.run()
            state = "done" if stored.complete else "capped" if self._runner.capped else "stopped"
        except _Stopped:
            state = "done" if self._runner.stored and self._runner.stored.complete else "stopped"
        except Exception as failure:
            state, self.failure = "failed", failure
        finally:
            self.state = state
            self._ended.set()

    def stop(self) -> None:
        if self._runner and self.state == "running":
            self._stops += 1
            self._runner.halt()

    def wait(self, seconds: float) -> bool:
        return self._ended.wait(seconds)

    def watch(self, _: Progress) -> None:
        if self._stops_heard < self._stops:
            self._stops_heard += 1
            raise _Stopped


@dataclass(frozen=True)
class ModelFailure:
    model: str
    prompts: Sequence[str]
    """Empty if every prompt failed so."""
    error: Exception

    @property
    def who(self) -> str:
        return f"{self.model} ({listing(self.prompts)})" if self.prompts else self.model

    @property
    def sentence(self) -> str:
        return f"{self.who} could not finish. {self.error}"


def planners_of(
    variants: Sequence[WorkloadSpec], models: Sequence[Responder], *, attempts: int, holdout: bool
) -> list[Planner]:
    """Model by model."""

    def planner(variant: WorkloadSpec, model: Responder) -> Planner:
        return cache(lambda draw: plan_run(variant, model, attempts=attempts, draw=draw, holdout=holdout))

    return [planner(variant, model) for model in models for variant in variants]


def columns_of(variants: Sequence[WorkloadSpec], plans: Sequence[Plan]) -> list[Column]:
    """`plans` go model by model. A model or a prompt that repeats another gives that one's column again."""
    asked: list[Column] = []
    by_id: dict[str, Column] = {}
    for number, plan in enumerate(plans):
        model_position, prompt_position = divmod(number, len(variants))
        made = Column(variants[prompt_position], plan, model_position)
        column = by_id.setdefault(plan.id, made)
        if made.prompt != column.prompt and made.prompt not in column.twins:
            column.twins.append(made.prompt)
        asked.append(column)
    setups = [_named_setup(column.plan) for column in by_id.values()]
    for column, label, model_label in zip(by_id.values(), run_labels(setups), model_labels(setups), strict=True):
        column.label, column.model = label, model_label
    return asked


def _named_setup(plan: Plan) -> SetupRecord:
    setup = plan.setup.copy()
    if plan.prompt_name:
        setup["prompt_name"] = plan.prompt_name
    return setup


def failures_of(columns: Sequence[Column]) -> list[ModelFailure]:
    alike: dict[tuple[str, str], tuple[Exception, list[str]]] = {}
    for column in columns:
        if column.failure is not None:
            alike.setdefault((column.model, str(column.failure)), (column.failure, []))[1].append(column.prompt)
    return [
        ModelFailure(model, prompts if len(prompts) < sum(c.model == model for c in columns) else [], error)
        for (model, _), (error, prompts) in alike.items()
    ]

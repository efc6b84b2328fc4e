"""Running a workload and its variants on one model, under one spending cap."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from math import fsum
from random import Random
from typing import TypedDict, Unpack

from evalkit.analysis.record_values import model_name
from evalkit.analysis.rows import Row, grader_rows
from evalkit.analysis.score import expectation, score_of
from evalkit.api.result import Run, state_of
from evalkit.api.running import run
from evalkit.api.workload import Workload, as_workload
from evalkit.api.workload_settings import spec_of
from evalkit.arguments import checked_seed
from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.errors import EvalkitError
from evalkit.files import PathLike, now
from evalkit.graders.base import Grader
from evalkit.models.base import Responder
from evalkit.models.model import Model
from evalkit.models.recorded import Recorded
from evalkit.types import Case
from evalkit.wording import did_you_mean, money
from evalkit.workload.spec import WorkloadSpec, prompt_columns

ORIGINAL = "original"


class RunOptions(TypedDict, total=False):
    """Passed on to `run`, except that `max_cost` caps the whole probe."""

    attempts: int
    draw: int
    concurrency: int
    max_cost: float
    runs_dir: PathLike


class WorkloadChanges(TypedDict, total=False):
    prompt: str
    system: None
    examples: list[Case]
    graders: list[Grader]
    tools: tuple[()]
    state: None
    step_limit: None


def seeded(seed: int, *purpose: str) -> Random:
    """A generator of its own for each case and purpose, so that adding a case changes no other's variant."""
    return Random(repr((checked_seed(seed), *purpose)))


class VariantRuns:
    def __init__(self, workload: Workload, model: Responder | str, options: RunOptions) -> None:
        if not isinstance(workload, Workload):
            raise EvalkitError(f"A probe needs a workload and a model, as ek.run does, not {type(workload).__name__}.")
        if isinstance(model, Recorded):
            raise EvalkitError(
                "A probe asks new questions, which recorded replies can't answer. Give a Model or an App."
            )
        for option in options.keys() - RunOptions.__annotations__.keys():
            raise EvalkitError(
                f"This probe has no option '{option}'. {did_you_mean(option, RunOptions.__annotations__)}"
            )
        self.workload = spec_of(workload)
        self.model = Model(model) if isinstance(model, str) else model
        self.cases = [case for case in workload.cases if not is_holdout(case)]
        if not self.cases:
            raise EvalkitError("There are no cases to probe. Held-out cases are never probed.")
        self.runs: dict[str, Run] = {}
        self._options = options
        self._started = now()

    @property
    def subject(self) -> str:
        first = next(iter(self.runs.values()))
        return f"{self.workload.name} on {model_name(state_of(first).stored.record)}"

    def need_prompt(self) -> None:
        if isinstance(self.model, Responder) and not isinstance(self.model, Model):
            raise EvalkitError(
                "This probe changes the prompt, which an App never sees. Make an App for each version of your "
                "pipeline, run them, and use ek.compare."
            )

    def need_input(self) -> None:
        read = prompt_columns(self.workload.prompt, self.workload.system, self.cases)
        if isinstance(self.model, Model) and "input" not in read:
            raise EvalkitError("This probe changes each case's input, which the prompt leaves out. Add {{ input }}.")

    def original(self) -> Run:
        if not self.workload.graders and not any(case.in_role("grader") for case in self.cases):
            raise EvalkitError("A probe needs a grader, since nobody reviews its variants. Give the workload one.")
        return self._run(ORIGINAL, self.workload)

    def variant(self, label: str, cases: Iterable[Case] | None = None, **changes: Unpack[WorkloadChanges]) -> Run:
        """Run the workload with other cases or settings, under a name of its own so that its history stays apart."""
        changed = copy(self.workload)
        vars(changed).update(changes, name=f"{self.workload.name} ({label})", criteria=[])
        if cases is not None:
            source = self.workload.cases
            changed.cases = CaseSet(cases, replace(source.origin, path=None, selection={}), source.whole)
        return self._run(label, changed)

    def _run(self, label: str, workload: WorkloadSpec) -> Run:
        options = self._options.copy()
        if self.runs and options.get("max_cost") is not None:
            options["max_cost"] = max(0.0, options["max_cost"] - self._spent())
        self.runs[label] = finished = run(as_workload(workload), self.model, **options)
        if not finished.complete:
            raise EvalkitError(
                f"The probe stopped at its cap of {money(self._options.get('max_cost'))}, in the run '{label}'. "
                "The replies so far are saved, so running it again carries on from there."
            )
        rows = graded_rows(finished)
        if (score := score_of(rows))["value"] is None:
            raise EvalkitError(f"The run '{label}' has no result to compare. {expectation(score, rows)}")
        return finished

    def _spent(self) -> float:
        """On calls made since the probe began. An agent's reply only adds up its steps, which are among the calls."""
        agent = self.workload.toolbox.executes
        stored = [state_of(finished).stored for finished in self.runs.values()]
        lines = (line for one in stored for line in (*one.calls, *(() if agent else one.replies.values())))
        new = {line.get("call_id"): line.get("cost_usd") for line in lines if line.get("time", "") >= self._started}
        return fsum(cost or 0 for cost in new.values())


def graded_rows(run: Run) -> list[Row]:
    """By the graders alone, since people have graded only the original."""
    return grader_rows(state_of(run).stored)


def changed_only(cases: Sequence[Case], variants: Iterable[Case | None]) -> list[Case]:
    """A case that a probe could not change would only water down what it finds."""
    return [new for old, new in zip(cases, variants, strict=True) if new is not None and new != old]

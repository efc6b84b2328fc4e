"""`run`: a workload on a model."""

from evalkit.api.result import Run
from evalkit.api.workload import Workload
from evalkit.api.workload_settings import spec_of
from evalkit.arguments import whole_number
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.models.base import Responder
from evalkit.models.model import Model
from evalkit.progress.execution import execute
from evalkit.runs.plan import plan_run
from evalkit.runs.spending import check_max_cost
from evalkit.runs.store import resolve_runs_dir
from evalkit.workload.spec import WorkloadSpec


def run(
    workload: Workload,
    model: Responder | str,
    *,
    attempts: int = 1,
    draw: int = 1,
    concurrency: int | None = None,
    holdout: bool = False,
    max_cost: float | None = None,
    runs_dir: PathLike | None = None,
) -> Run:
    """Ask a model every case, store the replies and grade them. Running again pays only for what is missing.

    `attempts` asks each case that many times. `draw=2` asks for a second, independent set of replies.
    `holdout=True` runs the held-out cases instead of the others. `max_cost` caps new spend, in dollars.
    `concurrency` is the most calls to make at once.
    Runs are kept in `runs/`, beside the workload file or else in the current folder, unless `runs_dir` is given.

    Example:
        >>> workload = ek.Workload("echo", cases=[{"input": "Say hi.", "expected": "hi"}], graders=["exact"])
        >>> ek.run(workload, ek.Model("local", max_tokens=8)).score.total
        1
    """
    if isinstance(model, list | tuple):
        raise EvalkitError("ek.run takes one model. For several: ek.run_all(workload, models)")
    spec, responder = checked_workload(workload, "run"), as_responder(model, "run")
    attempts, draw = whole_number("attempts", attempts), whole_number("draw", draw)
    check_max_cost(max_cost)
    chosen = None if concurrency is None else whole_number("concurrency", concurrency)
    plan = plan_run(spec, responder, attempts=attempts, draw=draw, holdout=bool(holdout))
    stored = execute(plan, resolve_runs_dir(runs_dir, spec.folder), chosen or plan.default_concurrency, max_cost)
    return Run(stored, spec)


def checked_workload(workload: object, function: str) -> WorkloadSpec:
    if not isinstance(workload, Workload):
        raise EvalkitError(
            f"ek.{function} needs a workload first, not {type(workload).__name__}. "
            "Use ek.Workload(name, cases=cases), or form.workload from ek.setup."
        )
    return spec_of(workload)


def as_responder(model: object, function: str) -> Responder:
    if isinstance(model, str):
        return Model(model)
    if isinstance(model, Responder):
        return model
    hint = (
        "Wrap your function: ek.App(function)." if callable(model) else "Use ek.Model(name), such as ek.Model('local')."
    )
    raise EvalkitError(f"ek.{function} needs a model second, not {type(model).__name__}. {hint}")

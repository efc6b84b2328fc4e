"""`run_all`: every prompt on every model."""

from collections.abc import Iterable, Mapping
from typing import Any

from evalkit.api.cases import unwrapped
from evalkit.api.ranking import Ranking, ranking_of
from evalkit.api.running import as_responder, checked_workload
from evalkit.api.workload import Workload
from evalkit.arguments import whole_number
from evalkit.errors import EvalkitError
from evalkit.files import PathLike, optional_path
from evalkit.models.base import Responder
from evalkit.progress.batch import Batch, BatchOptions
from evalkit.progress.execution import execute_all
from evalkit.runs.spending import check_max_cost
from evalkit.workload.named_prompts import shown_prompts
from evalkit.workload.stakes import check_stakes, checked_stakes


def run_all(
    workload: Workload,
    models: Iterable[Responder | str] | Responder | str,
    *,
    prompts: Mapping[str, str | Mapping[str, Any]] | None = None,
    attempts: int = 1,
    draw: int = 1,
    concurrency: int | None = None,
    holdout: bool = False,
    max_cost: float | None = None,
    runs_dir: PathLike | None = None,
    volume: float | None = None,
    failure_cost: float | str | None = None,
) -> Ranking:
    """Run every prompt on every model, side by side, and rank the runs. A model that fails does not stop the others.

    `prompts` maps a name to a template, or to a dict of `system`, `prompt` and `examples`; a part left out is the
    workload's own. Without it, the workload's prompt is run, or each of those in its file.
    `volume` and `failure_cost` are those of `rank`.
    The other options are those of `run`. `concurrency` is for each model, and `max_cost` for the whole.

    Example:
        >>> workload = ek.Workload("echo", cases=[{"input": "Say hi.", "expected": "hi"}], graders=["exact"])
        >>> prompts = {"bare": "{{ input }}", "strict": "{{ input }} Use one word."}
        >>> sorted(ek.run_all(workload, [ek.Model("local", max_tokens=8)], prompts=prompts).table["prompt"])
        ['bare', 'strict']
    """
    spec = checked_workload(workload, "run_all")
    if isinstance(models, Mapping):
        raise EvalkitError("ek.run_all takes a list of models second. Give prompts as prompts={name: template}.")
    listed = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    responders = [as_responder(model, "run_all") for model in listed]
    if not responders:
        raise EvalkitError("ek.run_all needs at least one model, as in ek.run_all(workload, ['local']).")
    check_max_cost(max_cost)
    stakes = checked_stakes(volume, failure_cost)
    check_stakes(stakes, spec.cases.whole)
    options = BatchOptions(
        attempts=whole_number("attempts", attempts),
        draw=whole_number("draw", draw),
        holdout=bool(holdout),
        concurrency=None if concurrency is None else whole_number("concurrency", concurrency),
        runs_dir=optional_path(runs_dir),
    )
    named = [] if prompts is None else shown_prompts(_plain(prompts), spec.own_prompt)
    batch = Batch(spec.with_prompts(named) if named else spec, responders, options)
    execute_all(batch, max_cost)
    return ranking_of(batch, spec, stakes)


def _plain(value: object) -> object:
    """With any `Cases` that are given as examples unwrapped."""
    return {key: _plain(part) for key, part in value.items()} if isinstance(value, Mapping) else unwrapped(value)

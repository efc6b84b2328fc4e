"""Carrying out plans in front of the user: progress while it runs, and a receipt however it ends."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evalkit.analysis.prompts import with_prompt_name
from evalkit.analysis.record_values import model_name
from evalkit.analysis.results import record_results
from evalkit.errors import EvalkitError
from evalkit.files import shown_path
from evalkit.progress.batch import Batch
from evalkit.progress.forecast import reasons_not_reused
from evalkit.progress.line import ProgressLine, spend, tell
from evalkit.runs.caller import NewSpend
from evalkit.runs.fresh import later_draws
from evalkit.runs.plan import Plan
from evalkit.runs.progress import Progress
from evalkit.runs.runner import Execution, Runner
from evalkit.runs.snapshots import keep_run
from evalkit.runs.spending import cap_of
from evalkit.runs.stored import StoredRun
from evalkit.schema import is_reply
from evalkit.wording import count

_TICK_S = 0.1
_WIND_DOWN_S = (3.0, 2.0)
_NO_VERSION = "This app has no version, so nothing is reused or resumed. Give it one with version=."


class Interrupted(KeyboardInterrupt):
    """Still an interrupt, so that a loop over models or Run All stops too, but with advice and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def execute(plan: Plan, runs_dir: Path, concurrency: int, max_cost: float | None) -> StoredRun:
    title = f"{plan.setup['workload']} on {with_prompt_name(model_name(plan.setup), plan.prompt_name)}"
    _tell_of_other_replies([plan], runs_dir)
    line = ProgressLine(title)
    runner = Runner(plan, Execution(runs_dir, concurrency, cap_of(max_cost), line, record_results))
    try:
        stored = runner.run()
    except KeyboardInterrupt:
        line.finish(f"{title}. Interrupted.")
        raise Interrupted(f"Interrupted. {_kept(runner.stored)}".strip()) from None
    except EvalkitError as error:
        line.finish(f"{title}. Stopped.")
        error.args = (f"{error} {_kept(runner.stored)}".strip(),)
        raise error from None
    line.finish(f"{title}. {_receipt(plan, runner, stored)}")
    keep_run(stored)
    return stored


def execute_all(batch: Batch, max_cost: float | None, *, for_each_model: bool = False) -> None:
    """Returns once every run has ended. Raises only if no model could finish, or the fault is no one model's."""
    title = _title(batch)
    _tell_of_other_replies([column.plan for column in batch.columns], batch.runs_dir)
    line = ProgressLine(title)
    try:
        batch.start(max_cost, for_each_model=for_each_model)
        while not batch.wait(_TICK_S):
            line(batch.progress)
    except KeyboardInterrupt:
        _wind_down(batch)
        line.finish(f"{title}. Interrupted.")
        raise Interrupted(f"Interrupted. {_all_kept(batch)}".strip()) from None
    if fault := _fault_of_the_whole(batch):
        line.finish(f"{title}. Stopped.")
        raise fault from None
    line.finish(f"{title}. {batch_receipt(batch)}")
    for column in batch.columns:
        if column.stored and column.failure is None:
            keep_run(column.stored)


def batch_receipt(batch: Batch) -> str:
    """What was spent and what went wrong, once the runs have ended."""
    stored = batch.columns[0].stored if len(batch.columns) == 1 else None
    where = shown_path((stored and stored.path) or batch.runs_dir)
    capped = next((column.progress.status for column in batch.columns if column.state == "capped"), "")
    sentences = [_tally(batch.progress, calling=True), f"Saved in {where}.", capped, *batch.notes]
    if not all(model.reusable for model in batch.models):
        sentences.append(_NO_VERSION)
    return " ".join(filter(None, [*sentences, *(failure.sentence for failure in batch.failures)]))


def _tell_of_other_replies(plans: Sequence[Plan], runs_dir: Path) -> None:
    sentences = [*reasons_not_reused(plans, runs_dir)]
    if later := later_draws(plans, runs_dir):
        sentences.append(
            "This does not use the replies of the latest `evalkit run --fresh`, so its score may differ from the "
            f"form's and the command line's. For those replies, give {' or '.join(f'draw={n}' for n in later)}."
        )
    tell(" ".join(sentences))


def _title(batch: Batch) -> str:
    first, *others = batch.columns
    if not others:
        return f"{batch.workload.name} on {with_prompt_name(first.model, first.plan.prompt_name)}"
    prompts, models = {column.prompt for column in batch.columns}, {column.model for column in batch.columns}
    return f"{batch.workload.name}, {count(len(prompts), 'prompt')} on {count(len(models), 'model')}"


def _wind_down(batch: Batch) -> None:
    """Calls in flight are paid for, so they get a moment to land. A second interrupt cuts that short."""
    for seconds in _WIND_DOWN_S:
        with suppress(KeyboardInterrupt):
            batch.stop()
            if batch.wait(seconds):
                return


def _fault_of_the_whole(batch: Batch) -> Exception | None:
    failures = batch.failures
    for failure in failures:
        if isinstance(failure.error, NewSpend) or not isinstance(failure.error, EvalkitError):
            return failure.error
    if any(column.failure is None for column in batch.columns):
        return None
    error, several = failures[0].error, len({str(failure.error) for failure in failures}) > 1
    told = " ".join(failure.sentence for failure in failures) if several else str(error)
    error.args = (f"{told} {_all_kept(batch)}".strip(),)
    return error


def _all_kept(batch: Batch) -> str:
    if len(batch.columns) == 1:
        return _kept(batch.columns[0].stored)
    runs = [stored for column in batch.columns if (stored := column.stored)]
    replies = sum(is_reply(line) for stored in runs for line in stored.replies.values())
    total = count(sum(len(column.plan.jobs) for column in batch.columns), "reply", "replies")
    return f"{replies:,} of {total} saved so far. Run it again to carry on." if replies else ""


def _receipt(plan: Plan, runner: Runner, stored: StoredRun) -> str:
    progress, where = runner.progress, shown_path(stored.path or stored.id)
    sentences = [_tally(progress, calling=plan.responder is not None), f"Saved in {where}.", progress.status]
    if plan.responder and not plan.responder.reusable:
        sentences.append(_NO_VERSION)
    return " ".join(filter(None, sentences))


def _tally(progress: Progress, *, calling: bool) -> str:
    no_calls = "No call succeeded" if progress.errors and calling else "No new calls"
    parts = [f"{count(progress.calls, 'new call')}, {spend(progress)}" if progress.calls else no_calls]
    if progress.reused:
        parts.append(f"{count(progress.reused, 'stored reply', 'stored replies')} reused")
    if progress.errors:
        parts.append(count(progress.errors, "error"))
    if progress.retries:
        parts.append(count(progress.retries, "retry", "retries"))
    return f"{'; '.join(parts)}."


def _kept(stored: StoredRun | None) -> str:
    replies = sum(map(is_reply, stored.replies.values())) if stored else 0
    if stored is None or stored.path is None or not replies:
        return ""
    return (
        f"{replies:,} of {count(len(stored.slots), 'reply', 'replies')} saved so far. "
        f"Run it again to carry on, or look at them with ek.load_run('{shown_path(stored.path)}')."
    )

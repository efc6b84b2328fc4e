"""Carrying out a plan in front of the user: progress while it runs, and a receipt however it ends."""

from pathlib import Path

from evalkit.analysis.record_values import model_name
from evalkit.analysis.results import record_results
from evalkit.errors import EvalkitError
from evalkit.files import shown_path
from evalkit.progress.line import ProgressLine, spend
from evalkit.runs.plan import Plan
from evalkit.runs.runner import Execution, Runner
from evalkit.runs.snapshots import keep_run
from evalkit.runs.stored import StoredRun
from evalkit.schema import is_reply
from evalkit.wording import count


class Interrupted(KeyboardInterrupt):
    """Still an interrupt, so that a loop over models or Run All stops too, but with advice and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def execute(plan: Plan, runs_dir: Path, concurrency: int, max_cost: float | None) -> StoredRun:
    title = f"{plan.setup['workload']} on {model_name(plan.setup)}"
    line = ProgressLine(title)
    runner = Runner(plan, Execution(runs_dir, concurrency, max_cost, line, record_results))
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


def _receipt(plan: Plan, runner: Runner, stored: StoredRun) -> str:
    progress = runner.progress
    where = shown_path(stored.path or stored.id)
    no_calls = "No call succeeded" if progress.errors and plan.responder else "No new calls"
    parts = [f"{count(progress.calls, 'new call')}, {spend(progress)}" if progress.calls else no_calls]
    if progress.reused:
        parts.append(f"{count(progress.reused, 'stored reply', 'stored replies')} reused")
    if progress.errors:
        parts.append(count(progress.errors, "error"))
    if progress.retries:
        parts.append(count(progress.retries, "retry", "retries"))
    sentences = [f"{'; '.join(parts)}.", f"Saved in {where}.", progress.status]
    if plan.responder and not plan.responder.reusable:
        sentences.append("This app has no version, so nothing is reused or resumed. Give it one with version=.")
    return " ".join(filter(None, sentences))


def _kept(stored: StoredRun | None) -> str:
    replies = sum(map(is_reply, stored.replies.values())) if stored else 0
    if stored is None or stored.path is None or not replies:
        return ""
    return (
        f"{replies:,} of {count(len(stored.slots), 'reply', 'replies')} saved so far. "
        f"Run it again to carry on, or look at them with ek.load_run('{shown_path(stored.path)}')."
    )

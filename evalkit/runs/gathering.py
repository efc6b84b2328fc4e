"""What a plan needs and is stored already, in its own run or in any other."""

from pathlib import Path

from evalkit.runs.journal import latest_folder, read_if_whole, salvage
from evalkit.runs.plan import Plan, responder_key
from evalkit.runs.reuse import note_reuse, reprice, reusable_replies
from evalkit.runs.stored import StoredRun
from evalkit.runs.stored_faults import set_faults_aside
from evalkit.schema import Record, is_reply


def gathered_run(plan: Plan, runs_dir: Path) -> tuple[StoredRun, Record | None]:
    """The run as it would open, and the record of the one that it would resume. Nothing is written."""
    folder = latest_folder(runs_dir, plan.id)
    earlier = read_if_whole(folder)
    stored = earlier or salvage(folder, plan)
    stored.cases = plan.cases
    _gather_replies(plan, runs_dir, stored)
    if plan.asks_a_model:
        set_faults_aside(stored)
    return stored, earlier.record if earlier else None


def _gather_replies(plan: Plan, runs_dir: Path, stored: StoredRun) -> None:
    missing = [job for job in plan.jobs if not is_reply(stored.replies.get(job.slot))]
    if plan.source is not None:
        for job in missing:
            stored.replies[job.slot] = copied = plan.source.replies[job.slot].copy()
            note_reuse(copied, plan.source.id)
        stored.calls = stored.calls or [line for line in plan.source.calls if line["role"] == "step"]
    if plan.responder is None:
        return
    if missing and plan.responder.reusable and not plan.toolbox.executes:
        stored.replies |= reusable_replies(runs_dir, responder_key(plan.responder), missing, stored)
    for line in filter(is_reply, stored.replies.values()):
        reprice(line, plan.responder)
    for call in stored.calls:
        for responder in (plan.responder,) if call["role"] == "step" else plan.judges:
            if responder.name == call["model"]:
                reprice(call, responder)

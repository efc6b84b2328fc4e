"""Judging a few of a run's replies outside any run. The calls are keyed as a run's are, so neither pays twice."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evalkit.files import append_lines
from evalkit.graders.base import Grader
from evalkit.graders.grading import grade_reply
from evalkit.models.base import Responder
from evalkit.runs.caller import Caller
from evalkit.runs.interrupts import run_until_done
from evalkit.runs.locks import locked
from evalkit.runs.plan import responder_key
from evalkit.runs.progress import Progress, Watcher
from evalkit.runs.reuse import side_calls_in
from evalkit.runs.spending import cap_of
from evalkit.runs.stored import CALLS
from evalkit.runs.stored_calls import StoredCalls, stored_call_key
from evalkit.runs.workers import share_out
from evalkit.schema import CombinedGrade
from evalkit.types import Case, Reply, Request


class SideJob(NamedTuple):
    grader: Grader
    reply: Reply
    case: Case
    attempt: int
    draw: int

    def calls(self) -> dict[str, tuple[Responder, Request]]:
        """By key."""
        return {
            stored_call_key(responder_key(model), model, request, self.case, self.attempt, self.draw): (model, request)
            for model in self.grader.models()
            for request in self.grader.requests(self.reply, self.case)
        }


def grade_aside(jobs: Sequence[SideJob], runs_dir: Path, watch: Watcher, max_cost: float | None) -> list[CombinedGrade]:
    """A grade for each job, in order."""
    progress = Progress(total=len(jobs))
    caller = Caller(progress, cap_of(max_cost))
    grades: dict[int, CombinedGrade] = {}
    with locked(runs_dir, "judge", [key for job in jobs for key in job.calls()], lambda: watch(progress)):
        calls = StoredCalls(
            caller, runs_dir, side_calls_in(runs_dir), lambda line: append_lines(runs_dir / CALLS, [line])
        )

        async def grade(position: int) -> None:
            job = jobs[position]
            ask = calls.for_grading(job.case, job.attempt, job.draw)
            grades[position] = await grade_reply([job.grader], job.reply, job.case, ask)
            progress.done += 1

        at_once = min(model.default_concurrency for job in jobs for model in job.grader.models())
        run_until_done(
            lambda: share_out(range(len(jobs)), grade, caller, at_once), lambda: watch(progress), caller.halt
        )
    return [grades[position] for position in range(len(jobs))]

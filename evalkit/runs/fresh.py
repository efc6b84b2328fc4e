"""Asking anew. Each `--fresh` takes a draw that nothing has used, and later runs of the same requests follow it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from evalkit.errors import EvalkitError
from evalkit.files import append_lines, explained, now
from evalkit.hashing import short
from evalkit.models.recorded import Recorded
from evalkit.runs.logs import read_log
from evalkit.runs.plan import Plan, call_key, responder_key
from evalkit.runs.record import seconds_between
from evalkit.runs.store import TRIES, read_record, records_mentioning, run_folders
from evalkit.schema import FreshLine, FreshRun

FRESH = "fresh.jsonl"
OLD_AFTER_S = 86_400
"""A reply reused from the same day's work is no cause for doubt."""
_CARRIED_ON_WITHIN_S = 20 * 3_600
"""Well under a day, since a nightly job starts early or late and must never pass off last night's replies as fresh."""

Planner: TypeAlias = Callable[[int], Plan]
"""One prompt on one model, planned for a draw. Asking again for the same draw gives the same plan."""


@dataclass(frozen=True)
class FreshStart:
    plans: list[Plan]
    line: FreshLine
    resumes: bool
    """Whether it carries on a fresh run that was cut short."""
    given_up_age_s: float | None = None
    """Of one that was cut short too long ago for that."""

    def save(self, runs_dir: Path) -> None:
        """Before the first call, so that a run killed at any moment can be carried on."""
        with explained("save runs in", runs_dir):
            runs_dir.mkdir(parents=True, exist_ok=True)
        append_lines(runs_dir / FRESH, [self.line])


def newest_plans(planners: Sequence[Planner], runs_dir: Path) -> list[Plan]:
    """Each on the replies of the latest fresh run that asked any of its requests, or else on the first ones."""
    runs_dir = runs_dir.parent if runs_dir.name == TRIES else runs_dir
    lines = _newest_first(runs_dir)
    return [planner(_newest_draw(planner(1), lines, runs_dir) if lines else 1) for planner in planners]


def later_draws(plans: Sequence[Plan], runs_dir: Path) -> list[int]:
    """Those of the latest fresh runs that asked these plans' requests, where a plan is for an earlier draw."""
    lines = _newest_first(runs_dir)
    return sorted({draw for plan in plans if lines and (draw := _newest_draw(plan, lines, runs_dir)) > plan.draw})


def fresh_draws(runs_dir: Path) -> set[int]:
    """Each is taken from the moment its run starts, finished or not."""
    return {line["draw"] for line in _newest_first(runs_dir)}


def fresh_start(planners: Sequence[Planner], runs_dir: Path) -> FreshStart:
    """It writes nothing."""
    lines = read_log(runs_dir / FRESH, FreshLine)
    firsts = [planner(1) for planner in planners]
    workload, asked = firsts[0].setup["workload"], [_questions(plan) for plan in firsts]

    def start(draw: int, time: str, *, resumes: bool, given_up_age_s: float | None = None) -> FreshStart:
        plans = [planner(draw if _calls_anything(planner(1)) else 1) for planner in planners]
        runs = [
            FreshRun(requests=plan.setup["keys"]["requests"], questions=sorted(questions))
            for plan, questions in zip(plans, asked, strict=True)
            if questions
        ]
        return FreshStart(plans, FreshLine(workload=workload, draw=draw, time=time, runs=runs), resumes, given_up_age_s)

    wanted = set().union(*asked)
    last = next((line for line in reversed(lines) if line["workload"] == workload and any(_runs(line, wanted))), None)
    age = None
    if last and not _is_finished(last, runs_dir):
        # The file may have been edited since, and a plain run may have finished it as it now stands.
        carried_on = start(last["draw"], last["time"], resumes=True)
        if not _is_finished(carried_on.line, runs_dir):
            age = seconds_between(last["time"], now())
            if age is not None and age < _CARRIED_ON_WITHIN_S:
                return carried_on
    return start(_unused_draw(lines, runs_dir), now(), resumes=False, given_up_age_s=age)


def _newest_first(runs_dir: Path) -> list[FreshLine]:
    return sorted(read_log(runs_dir / FRESH, FreshLine), key=lambda line: line["draw"], reverse=True)


def _newest_draw(plan: Plan, newest_first: Sequence[FreshLine], runs_dir: Path) -> int:
    """A fresh run that left no folder, as when the key was refused, has nothing newer to offer."""
    wanted = _questions(plan)
    for line in newest_first:
        if any(any(records_mentioning(runs_dir, run["requests"])) for run in _runs(line, wanted)):
            return line["draw"]
    return 1


def _calls_anything(plan: Plan) -> bool:
    return bool(plan.judges) or not isinstance(plan.responder, Recorded)


def _questions(plan: Plan) -> set[str]:
    """What is asked of whom, whatever the draw. So a renamed workload, or one with a case more, is recognised."""
    responder = plan.responder
    if responder is None or not _calls_anything(plan):
        return set()
    who = responder_key(responder)
    return {short(call_key(who, job.request, responder.reads(job.case))) for job in plan.jobs if job.attempt == 1}


def _runs(line: FreshLine, questions: set[str]) -> Iterator[FreshRun]:
    return (run for run in line["runs"] if not questions.isdisjoint(run["questions"]))


def _is_finished(line: FreshLine, runs_dir: Path) -> bool:
    """A call that ended in an error is finished too, or one hopeless case would keep every other reply for good."""
    return all(
        any(record["complete"] for _, record in records_mentioning(runs_dir, run["requests"])) for run in line["runs"]
    )


def _unused_draw(lines: Sequence[FreshLine], runs_dir: Path) -> int:
    """Trials and side calls leave no record, so the first draw is free only where nothing is stored at all."""
    used = [line["draw"] for line in lines] + [int(runs_dir.is_dir() and any(runs_dir.glob("*")))]
    for folder in run_folders(runs_dir):
        with suppress(EvalkitError):
            used.append(read_record(folder)["harness"].get("draw") or 1)
    return max(used) + 1

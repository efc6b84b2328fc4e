"""Carrying out a plan: ask for what is missing, store each reply, then grade it."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evalkit.graders.grading import grade_by_rule, grade_reply
from evalkit.models.base import Responder
from evalkit.models.loop import calls_loop
from evalkit.runs.caller import Caller
from evalkit.runs.gathering import gathered_run
from evalkit.runs.interrupts import run_until_done
from evalkit.runs.journal import Journal, latest_folder, read_if_whole
from evalkit.runs.locks import locked
from evalkit.runs.plan import Job, Plan
from evalkit.runs.progress import GETTING_READY, Progress, Watcher
from evalkit.runs.prompt_names import PromptNames
from evalkit.runs.record import closing_record, opening_record, setup_key
from evalkit.runs.spending import CapReached, SpendingCap
from evalkit.runs.stored import StoredRun
from evalkit.runs.stored_calls import StoredCalls, request_record
from evalkit.runs.stored_faults import faulty_slots, note_replacement
from evalkit.runs.tool_loop import run_agent
from evalkit.runs.traffic import Traffic
from evalkit.runs.workers import share_out
from evalkit.schema import (
    AttemptLine,
    CombinedGrade,
    GradedReply,
    GradedResults,
    is_reply,
)
from evalkit.types import Reply
from evalkit.workload.prompts import as_asked


@dataclass(frozen=True)
class Execution:
    """How to carry out a plan. None of this is in a run's id."""

    runs_dir: Path
    concurrency: int
    cap: SpendingCap | None
    watch: Watcher
    summarise: Callable[[StoredRun], GradedResults]
    traffic: Traffic | None = None
    """Of the runs that go on beside this one."""


class Runner:
    """After `run`, even one that raised, `stored` holds whatever was saved."""

    def __init__(self, plan: Plan, execution: Execution) -> None:
        self.progress = Progress(total=len(plan.jobs))
        self.stored: StoredRun | None = None
        self.capped = False
        self._plan = plan
        self._execution = execution
        self._caller = Caller(self.progress, execution.cap, execution.traffic or Traffic(execution.concurrency))

    def run(self) -> StoredRun:
        plan, runs_dir = self._plan, self._execution.runs_dir
        stored = self._stored_and_current()
        if stored is None:
            with locked(runs_dir, plan.id, [job.key for job in plan.jobs], self._wait_for_other_run):
                stored = self._carry_out(self._open())
        else:
            self._name_prompt(stored)
        self.stored = stored
        return stored

    def halt(self) -> None:
        """From any thread: start no more calls."""
        calls_loop().call_soon_threadsafe(self._caller.halt)

    def _name_prompt(self, stored: StoredRun) -> None:
        names = PromptNames(self._execution.runs_dir)
        names.give(stored.record, self._plan.prompt_name)
        names.apply(stored.record)

    def _stored_and_current(self) -> StoredRun | None:
        """A finished run needs no lock and no write, so it also comes back from a read-only folder."""
        plan = self._plan
        if not plan.rule_based:
            return None
        stored = read_if_whole(latest_folder(self._execution.runs_dir, plan.id))
        if stored is None or stored.damage or not stored.record["complete"] or len(stored.grades) != len(plan.jobs):
            return None
        if "keys" not in stored.record or stored.record["keys"].get("setup") != setup_key(plan):
            return None
        if plan.asks_a_model and faulty_slots(stored):
            return None
        self.progress.done = self.progress.reused = len(plan.jobs)
        return stored

    def _wait_for_other_run(self) -> None:
        self.progress.status = "waiting for another notebook or process that is making the same calls"
        self._execution.watch(self.progress)

    def _open(self) -> Journal:
        """Gather the replies that exist and check the models. Nothing is written unless the run can start."""
        plan, runs_dir = self._plan, self._execution.runs_dir
        for grader in plan.graders:
            grader.load_code()
        stored, resumed = gathered_run(plan, runs_dir)
        unanswered = [job for job in plan.jobs if not is_reply(stored.replies.get(job.slot))]
        self.progress.reused = len(plan.jobs) - len(unanswered)
        if plan.responder and unanswered:
            self.progress.status = GETTING_READY
            self._execution.watch(self.progress)
            first_of_case = {job.case.id: job for job in unanswered}.values()
            cases, requests = [job.case for job in first_of_case], [job.request for job in first_of_case]
            self._caller.connect(plan.responder, cases, requests, self.progress.reused)
        if len(stored.grades) < len(plan.jobs):
            for judge in plan.judges:
                self._caller.connect(judge, [], [])
        self.progress.status, self.progress.started = "", time.monotonic()
        concurrency = self._execution.concurrency
        stored.record = opening_record(plan, resumed, runs_dir, concurrency, calling=bool(unanswered))
        self._name_prompt(stored)
        journal = Journal(plan, stored, latest_folder(runs_dir, plan.id))
        journal.write_all()
        return journal

    def _carry_out(self, journal: Journal) -> StoredRun:
        self.stored = stored = journal.stored
        calls = StoredCalls(self._caller, self._execution.runs_dir, stored.calls, journal.add_call, stored.id)
        try:
            work = partial(self._do_all, journal, calls)
            run_until_done(work, lambda: self._execution.watch(self.progress), self._caller.halt)
            if self._caller.halted:  # Whoever halted it says why, by raising.
                self._execution.watch(self.progress)
        except CapReached as cap:
            self.progress.status, self.capped = str(cap), True
        except BaseException:
            if stored.replies or stored.calls:
                self._close(journal)
            else:  # A misspelt name or a refused key should leave no empty run in the history.
                journal.discard()
                self.stored = None
            raise
        self._close(journal)
        return stored

    def _close(self, journal: Journal) -> None:
        results = self._execution.summarise(journal.stored)
        journal.write_record(closing_record(journal.stored, results, changed=journal.changed))

    async def _do_all(self, journal: Journal, calls: StoredCalls) -> None:
        # Stored replies go first, so that a change in users' own code is found before anything new is stored.
        for jobs in _stored_then_new(self._plan.jobs, journal.stored):
            await share_out(jobs, partial(self._in_turn, journal, calls), self._caller, self._execution.concurrency)

    async def _in_turn(self, journal: Journal, calls: StoredCalls, job: Job) -> None:
        """A model's prompts share one limit, as if they were one run."""
        plan, answered = self._plan, is_reply(journal.stored.replies.get(job.slot))
        if plan.responder and not answered and not self._caller.traffic.allows(plan.responder):
            return
        if plan.responder is None or (plan.rule_based and answered):
            await self._do(journal, calls, job)
            return
        async with self._caller.traffic.lane(plan.responder).limit("cases", self._execution.concurrency):
            if not self._caller.halted:
                await self._do(journal, calls, job)

    async def _do(self, journal: Journal, calls: StoredCalls, job: Job) -> None:
        plan, stored = self._plan, journal.stored
        line = stored.replies.get(job.slot)
        if plan.responder and (plan.toolbox.executes or not is_reply(line)):
            answer = await self._answer(plan.responder, calls, job)
            answer["request"], answer["key"] = request_record(job.request), job.key
            note_replacement(answer, line)
            line = journal.add_reply(answer)
        if is_reply(line):
            if not (plan.rule_based and job.slot in stored.grades):
                grade = await self._grade(calls, job, Reply.from_json(line))
                place = GradedReply(case_id=job.case.id, attempt=job.attempt, call_id=line.get("call_id"))
                journal.add_grade({**place, **grade})
            self.progress.passed += stored.grades[job.slot]["outcome"] == "pass"
        else:
            self.progress.errors += 1
        self.progress.done += 1

    async def _answer(self, responder: Responder, calls: StoredCalls, job: Job) -> AttemptLine:
        if not self._plan.toolbox.executes:
            return await self._caller.call(responder, job.request, job.case, job.attempt)
        step = partial(calls.ask, responder, case=job.case, attempt=job.attempt, draw=self._plan.draw, role="step")
        return await run_agent(job, self._plan.toolbox, step)

    async def _grade(self, calls: StoredCalls, job: Job, reply: Reply) -> CombinedGrade:
        plan = self._plan
        if all(grader.rule_based for grader in plan.graders):
            return grade_by_rule(plan.graders, reply, job.case)
        ask = calls.for_grading(job.case, job.attempt, plan.draw)
        return await grade_reply(plan.graders, reply, as_asked(job.case, plan.setup["system_prompt"]), ask)


def _stored_then_new(jobs: Sequence[Job], stored: StoredRun) -> Iterator[list[Job]]:
    new = [job for job in jobs if job.slot not in stored.grades]
    yield [job for job in jobs if job.slot in stored.grades]
    yield new

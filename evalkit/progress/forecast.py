"""The calls that runs still have to make, and what they are likely to cost. Stored replies are not counted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Literal, TypeAlias

from evalkit.graders.grader_column import graders_for
from evalkit.measures import total_of
from evalkit.models.base import Responder
from evalkit.models.prices import estimate_tokens
from evalkit.models.recorded import Recorded
from evalkit.progress.column import Column
from evalkit.runs.gathering import gathered_run
from evalkit.runs.plan import Job, Plan, responder_key
from evalkit.runs.reuse import reusable_calls, usual_reply_tokens, why_not_reused
from evalkit.runs.side_grades import SideJob
from evalkit.runs.stored import StoredRun
from evalkit.runs.stored_calls import stored_call_key
from evalkit.schema import is_reply
from evalkit.types import Reply, Request
from evalkit.wording import count, listing, money

Role: TypeAlias = Literal["model", "judge"]


@dataclass(frozen=True)
class NewCalls:
    """To one model. An amount is None where it can't be known."""

    role: Role
    name: str
    calls: int
    least_usd: float | None
    """With replies of no length."""
    likely_usd: float | None
    """With replies as long as this model's stored ones, if it has any."""
    most_usd: float | None
    """With every reply at its token limit, if it has one."""


@dataclass(frozen=True)
class BatchForecast:
    lines: Sequence[NewCalls]
    stored: int
    """Replies that will be reused."""
    loops: bool
    """Whether tools are run, so that a case takes more calls than the first, which alone is counted."""
    not_reused: Sequence[str] = ()
    """Why stored replies that she may be counting on are to be paid for again."""

    @property
    def calls(self) -> int:
        return sum(line.calls for line in self.lines)

    @property
    def least_usd(self) -> float | None:
        return _total([line.least_usd for line in self.lines])

    @property
    def likely_usd(self) -> float | None:
        return None if self.loops else _total([line.likely_usd for line in self.lines])

    @property
    def most_usd(self) -> float | None:
        return None if self.loops else _total([line.most_usd for line in self.lines])

    @property
    def sentence(self) -> str:
        reused = f" {count(self.stored, 'stored reply', 'stored replies')} will be reused." if self.stored else ""
        if not self.calls:
            return f"No new calls.{reused}"
        judged = sum(line.calls for line in self.lines if line.role == "judge")
        calls = f"{'At least ' if self.loops else ''}{count(self.calls, 'new call')}"
        grading = f" (up to {judged:,} of them for grading)" if 0 < judged < self.calls else ""
        return " ".join([f"{calls}{grading}, {self._cost()}.{reused}", *self.not_reused])

    def _cost(self) -> str:
        if unpriced := [line.name for line in self.lines if line.least_usd is None]:
            return f"at an unknown cost: there is no price for {listing(dict.fromkeys(unpriced))}"
        if _total([line.most_usd for line in self.lines]) == 0:
            return "at no cost"
        if self.likely_usd is not None:
            most = "" if self.most_usd is None else f", and up to about {money(self.most_usd)} if every reply is long"
            return f"likely to cost about {money(self.likely_usd)}{most}"
        if self.most_usd is not None:
            return f"costing between about {money(self.least_usd)} and {money(self.most_usd)}"
        return f"costing about {money(self.least_usd)} plus the replies, whose length is not yet known"


@dataclass
class _Tally:
    role: Role
    name: str
    responder: Responder
    input_tokens: dict[tuple[str, str], int] = field(default_factory=dict)
    """By the call's key and its case."""
    reads: list[Responder] = field(default_factory=list)
    """For each call that will hold a reply still to come, whose it is."""


def forecast_of(columns: Sequence[Column], runs_dir: Path) -> BatchForecast:
    tallies: dict[tuple[Role, str], _Tally] = {}
    verdicts: dict[str, set[str]] = {}
    reused = 0
    for column in columns:
        plan, model = column.plan, column.plan.responder
        assert model is not None
        stored, _ = gathered_run(plan, runs_dir)
        own = tallies.setdefault(("model", column.model), _Tally("model", column.model, model))
        for job in plan.jobs:
            line = stored.replies.get(job.slot)
            reused += is_reply(line)
            if not is_reply(line) and not isinstance(model, Recorded):
                own.input_tokens[job.key, job.case.id] = estimate_tokens(job.request)
            for judge, request in _to_judge(plan, stored, job):
                who = responder_key(judge)
                tally = tallies.setdefault(("judge", who), _Tally("judge", judge.name, judge))
                if who not in verdicts:
                    verdicts[who] = set(reusable_calls(runs_dir, who))
                key = stored_call_key(who, judge, request, job.case, job.attempt, plan.draw)
                if not is_reply(line):
                    key += job.key
                    tally.reads += [] if (key, job.case.id) in tally.input_tokens else [model]
                if key not in verdicts[who]:
                    tally.input_tokens[key, job.case.id] = estimate_tokens(request)
    lines = [_priced(tally, runs_dir) for tally in tallies.values() if tally.input_tokens]
    loops = any(column.plan.toolbox.executes for column in columns)
    return BatchForecast(lines, reused, loops, reasons_not_reused([column.plan for column in columns], runs_dir))


def reasons_not_reused(plans: Sequence[Plan], runs_dir: Path) -> list[str]:
    return list(dict.fromkeys(reason for plan in plans for reason in why_not_reused(runs_dir, plan)))


def forecast_aside(jobs: Sequence[SideJob], runs_dir: Path) -> BatchForecast:
    tallies: dict[str, _Tally] = {}
    verdicts: dict[str, set[str]] = {}
    for job in jobs:
        for key, (judge, request) in job.calls().items():
            if (who := responder_key(judge)) not in tallies:
                tallies[who], verdicts[who] = _Tally("judge", judge.name, judge), set(reusable_calls(runs_dir, who))
            if key not in verdicts[who]:
                tallies[who].input_tokens[key, job.case.id] = estimate_tokens(request)
    return BatchForecast([_priced(tally, runs_dir) for tally in tallies.values() if tally.input_tokens], 0, loops=False)


def _to_judge(plan: Plan, stored: StoredRun, job: Job) -> Iterator[tuple[Responder, Request]]:
    """The most that the graders' models will be asked about one attempt."""
    line, grade = stored.replies.get(job.slot), stored.grades.get(job.slot)
    if not plan.judges or (grade and grade["outcome"] != "ungraded"):
        return
    reply = Reply.from_json(line) if is_reply(line) else Reply("")
    for grader in graders_for(plan.graders, job.case):
        for judge in grader.models()[:1]:
            yield from ((judge, request) for request in grader.requests(reply, job.case))


def _priced(tally: _Tally, runs_dir: Path) -> NewCalls:
    calls, price = len(tally.input_tokens), tally.responder.token_price()
    if price is None or not (price.input or price.output):
        amount = None if price is None else 0.0
        return NewCalls(tally.role, tally.name, calls, amount, amount, amount)
    involved = {id(responder): responder for responder in (tally.responder, *tally.reads)}
    usual = {key: usual_reply_tokens(runs_dir, responder_key(responder)) for key, responder in involved.items()}
    limits = {key: responder.output_limit() for key, responder in involved.items()}
    asked = fmean(tally.input_tokens.values())

    def cost(lengths: dict[int, int | None]) -> float | None:
        written, read = lengths[id(tally.responder)], _total([lengths[id(model)] for model in tally.reads])
        return None if written is None or read is None else calls * price.cost(round(asked + read / calls), written)

    return NewCalls(tally.role, tally.name, calls, cost(dict.fromkeys(involved, 0)), cost(usual), cost(limits))


def _total(amounts: Sequence[float | None]) -> float | None:
    return total_of(amounts) if amounts else 0

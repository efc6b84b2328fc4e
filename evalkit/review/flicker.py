"""Telling a judge's flicker from the model's, by judging the same replies twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from evalkit.analysis.agreement import Proportion, in_words, proportion
from evalkit.analysis.blind import judge_entries, machine_verdict
from evalkit.analysis.estimates import estimate_of
from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import Row, by_case, current_rows, grader_rows
from evalkit.analysis.score import score_of
from evalkit.errors import EvalkitError
from evalkit.graders.judge import Judge
from evalkit.pane.corrections import graders_of
from evalkit.review.agreement import LINES_SHOWN, held_out
from evalkit.run_state import RunState
from evalkit.runs.stored import StoredRun
from evalkit.ui.render import View, ViewData, render
from evalkit.wording import count, percent


@dataclass(frozen=True)
class ChangedVerdict:
    case_id: str
    attempt: int
    reply: str | None
    first: bool
    first_reason: str
    second_reason: str


@dataclass(frozen=True)
class FlickerSummary:
    headline: str
    lines: Sequence[str]
    judge: Proportion
    attempts: Proportion
    changes: Sequence[ChangedVerdict]


class FlickerData(ViewData):
    changed: Proportion
    between_attempts: Proportion


class FlickerView(View):
    _styles = ("review/review.css",)

    def __init__(self, first: StoredRun, second: StoredRun) -> None:
        summary = flicker_summary(grader_rows(first), grader_rows(second))
        self._stored, self._summary, self._ids = first, summary, [first.id, second.id]
        self._references = [run_reference(stored, score_of(current_rows(stored))) for stored in (first, second)]
        self.total = summary.judge["total"]
        self.changed = summary.judge["count"]
        self.rate = estimate_of(summary.judge)
        self.between_attempts = estimate_of(summary.attempts)

    def _html(self) -> str:
        stored, private = self._stored, held_out(self._stored)
        lines = [line for line in self._summary.changes if line.case_id not in private][:LINES_SHOWN]
        return render(
            "review/flicker.html", flicker=self._summary, lines=lines, workload=stored.workload, ids=self._ids
        )

    def _text(self) -> str:
        return "\n".join([f"{self._summary.headline}.", *self._summary.lines])

    def _data(self) -> FlickerData:
        judge, attempts = self._summary.judge, self._summary.attempts
        return FlickerData(view="flicker", runs=self._references, changed=judge, between_attempts=attempts)


def judged_again(run: RunState, max_cost: float | None) -> StoredRun:
    graders = graders_of(run)
    if not any(isinstance(grader, Judge) for grader in graders):
        raise EvalkitError("This run has no judge to ask again. Add one with run.regrade(ek.graders.Judge(…)).")
    afresh = [replace(grader, draw=grader.draw + 1) if isinstance(grader, Judge) else grader for grader in graders]
    return run.regraded(afresh, max_cost=max_cost).stored


def flicker_summary(first: Sequence[Row], second: Sequence[Row]) -> FlickerSummary:
    """`first` and `second` are the same replies, judged apart.

    Both shares are the chance that two verdicts differ: on one reply, and on two attempts at one case.
    """
    again = {row.slot: row for row in second}
    asked = [row for row in first if judge_entries(row)]
    verdicts = {
        row.slot: (machine_verdict(row, judged=True), machine_verdict(again[row.slot], judged=True)) for row in asked
    }
    decided = [row for row in asked if None not in verdicts[row.slot]]
    changed = {row.slot for row in decided if len(set(verdicts[row.slot])) > 1}
    judge = proportion((row, row.slot in changed) for row in decided)
    cases = by_case(decided).values()
    attempts = proportion(
        (one, verdicts[one.slot][0] != verdicts[other.slot][0])
        for case in cases
        for one, other in combinations(case, 2)
    )
    flaky = [case for case in cases if len({verdicts[row.slot][0] for row in case}) > 1]
    by_model = sum(len({verdicts[row.slot][0] for row in case if row.slot not in changed}) > 1 for case in flaky)
    headline = f"Asked again, the judge changed {judge['count']:,} of {count(judge['total'], 'verdict')}"
    lines = [_judge_line(judge), _model_line(attempts, len(flaky), by_model)] if decided else []
    if len(decided) < len(asked):
        lines.append(f"Left out: {count(len(asked) - len(decided), 'reply', 'replies')} without a verdict both times.")
    changes = [_change(row, again[row.slot], bool(verdicts[row.slot][0])) for row in decided if row.slot in changed]
    headline = headline if decided else "The judge gave no reply a verdict both times"
    return FlickerSummary(headline, lines, judge, attempts, changes)


def _judge_line(judge: Proportion) -> str:
    expect = f"On replies like these, expect {percent(judge['low'])} to {percent(judge['high'])} to change."
    return f"{expect} A steady judge can still be wrong: only blind grades show that."


def _model_line(attempts: Proportion, flaky: int, by_model: int) -> str:
    if not attempts["total"]:
        return "To set the model's own inconsistency beside this, run with attempts=3."
    both = (
        f"Between two attempts at one case, where the model varies too, the verdicts differed on {in_words(attempts)}."
    )
    if not flaky:
        return both
    return (
        f"{both} Of {count(flaky, 'inconsistent case')}, {by_model:,} differed on verdicts that the judge repeated, "
        f"which points to the model; {flaky - by_model:,} rested on a verdict that it changed."
    )


def _change(row: Row, again: Row, passed: bool) -> ChangedVerdict:
    first, second = (" ".join(str(entry.get("reason")) for entry in judge_entries(judged)) for judged in (row, again))
    return ChangedVerdict(row.case.id, row.attempt, row.text, passed, first, second)

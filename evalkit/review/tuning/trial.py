"""Trying rubrics on the replies that people have graded, and on no others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from evalkit.analysis.agreement import AgreementSummary, VerdictPair, agreement_of, judge_pair
from evalkit.analysis.blind import counted, each_reply_once, judge_entries
from evalkit.analysis.rows import Row
from evalkit.cases.caseset import CaseSet
from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.grading import prepare_graders
from evalkit.graders.judge import Judge
from evalkit.hashing import digest, short
from evalkit.progress.forecast import BatchForecast, forecast_aside
from evalkit.run_state import RunState
from evalkit.runs.blind_marks import mark_tuned
from evalkit.runs.opinions import Opinions
from evalkit.runs.progress import Watcher
from evalkit.runs.reviews import Subjects
from evalkit.runs.side_grades import SideJob, grade_aside
from evalkit.schema import CombinedGrade, GradedReply
from evalkit.types import Reply
from evalkit.wording import count
from evalkit.workload.prompts import as_asked

CURRENT = "(current)"
"""The name of the run's own judge among the rubrics."""
_EXAMPLE = "{'strict': 'The reply claims nothing that is not in the policy.'}"


@dataclass(frozen=True)
class TrialSummary:
    replies: int
    rubrics: Mapping[str, AgreementSummary]
    notes: list[str]


class RubricTrial:
    """Making one calls nothing."""

    def __init__(self, run: RunState, rubrics: object) -> None:
        self._run, self._judges = run, _judges(run, rubrics)
        self._ids = [short(digest(judge.describe() | {"name": ""})) for judge in self._judges.values()]
        replies = each_reply_once(run.rows())
        graded = [row for row, people in replies if _said(people) is not None and _was_asked(row)]
        # Running the notebook again must not use up the final check that was made after these rubrics were tried.
        repeated = set(self._ids) <= {tried for _, people in replies for tried in people.tuned}
        self._rows = [row for row in graded if not (repeated and counted(row))]
        self._kept = len(graded) - len(self._rows)
        if not self._rows:
            raise EvalkitError(
                "Rubrics are tried on the replies that people have graded, and there are none yet. "
                "Grade ten or more in the review first, passes as well as failures."
            )

    @property
    def forecast(self) -> BatchForecast:
        return forecast_aside(self._jobs(), self._run.runs_dir)

    @property
    def announcement(self) -> str:
        """What it will cost, in money and in blind grades."""
        spent = sum(bool(counted(row)) for row in self._rows)
        return " ".join(
            [
                f"{count(len(self._judges), 'rubric')} on {count(len(self._rows), 'graded reply', 'graded replies')}.",
                self.forecast.sentence,
                *([f"It uses up {count(spent, 'blind grade')}, which will no longer check the judge."] * bool(spent)),
            ]
        )

    def carry_out(self, watch: Watcher, max_cost: float | None) -> TrialSummary:
        stored, grades = self._run.stored, iter(grade_aside(self._jobs(), self._run.runs_dir, watch, max_cost))
        judged = {CURRENT: self._rows} if judge_entries(self._rows[0]) else {}
        for name in self._judges:
            judged[name] = [_with_grade(row, next(grades)) for row in self._rows]
        about = Subjects(stored)
        unmarked = (row for row in self._rows if row.people and not row.people.tuned.issuperset(self._ids))
        mark_tuned(stored, [about.of(row.case, row.reply) for row in unmarked if row.reply], self._ids)
        rubrics = {name: agreement_of(_pairs(rows), "people", "the judge") for name, rows in judged.items()}
        return TrialSummary(len(self._rows), rubrics, self._notes())

    def _jobs(self) -> list[SideJob]:
        record = self._run.stored.record
        draw, system = record["harness"].get("draw") or 1, record["system_prompt"]
        return [
            SideJob(judge, Reply.from_json(row.reply), as_asked(row.case, system), row.attempt, draw)
            for judge in self._judges.values()
            for row in self._rows
            if row.reply is not None
        ]

    def _notes(self) -> list[str]:
        notes = [
            "These grades are now marked as tuned on. A rubric chosen on them looks better than it is, so regrade "
            "with the one you choose, and check it on a fresh blind sample."
        ]
        if len({_said(row.people) for row in self._rows if row.people}) == 1:
            notes.append("People gave all these replies the same grade, so a judge that always gives it would agree.")
        if self._kept:
            notes.append(
                f"Kept for the final check: {count(self._kept, 'blind grade')} given since these rubrics were tried."
            )
        return notes


def own_judge(run: RunState) -> Judge | None:
    """A record is only data, so a run that was opened from disk has none."""
    return next((grader for grader in run.graders or () if isinstance(grader, Judge)), None)


def _judges(run: RunState, rubrics: object) -> dict[str, Grader]:
    if not isinstance(rubrics, Mapping) or not rubrics or CURRENT in rubrics:
        raise EvalkitError(f"Give each rubric a name of your own, as in review.try_rubrics({_EXAMPLE}).")
    own, cases, judges = own_judge(run), CaseSet(run.stored.cases), {}
    for name, rubric in rubrics.items():
        try:
            if not isinstance(rubric, Judge) and own is None:
                raise EvalkitError(
                    "This run has no judge at hand, since it has none or was opened from disk. "
                    "Run its workload again, which costs nothing, or give ek.graders.Judge(model, rubric) for a rubric."
                )
            judge = rubric if isinstance(rubric, Judge) or own is None else replace(own, rubric=rubric)
            [ready] = prepare_graders([judge.beside(run.workload.folder if run.workload else None)], cases, cases)
        except EvalkitError as error:
            raise EvalkitError(f"The rubric '{name}' can't be tried. {error}") from None
        judges[str(name)] = ready.on_scale(run.stored.scale)
    return judges


def _with_grade(row: Row, grade: CombinedGrade) -> Row:
    place = GradedReply(case_id=row.case.id, attempt=row.attempt, call_id=None)
    return replace(row, grade={**place, **grade})


def _was_asked(row: Row) -> bool:
    """An empty reply fails under any rubric."""
    return bool(judge_entries(row)) or not (row.draws and row.draws.judged)


def _said(people: Opinions) -> bool | None:
    """Their open word, or failing that their blind one. None where they disagree."""
    blind = set(people.blind.values())
    return people.passed if people.verdicts else blind.pop() if len(blind) == 1 else None


def _pairs(rows: list[Row]) -> list[VerdictPair]:
    pairs = (
        judge_pair(row, said, people.note, people.rating, judged=True)
        for row in rows
        if (people := row.people) and (said := _said(people)) is not None
    )
    return [pair for pair in pairs if pair]

"""What stands behind `run.review()`: a desk, the panel that shows it, and the same work done from code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from evalkit.analysis.blind import FEWEST
from evalkit.analysis.review_columns import blind_columns, review_columns
from evalkit.analysis.rows import current_rows
from evalkit.arguments import checked_seed, whole_number
from evalkit.bulk import in_bulk
from evalkit.errors import EvalkitError
from evalkit.files import shown_path, write_atomically
from evalkit.pane.corrections import correct
from evalkit.placeholders import available_columns
from evalkit.progress.line import ProgressLine, in_notebook, tell
from evalkit.review.agreement import people_to_compare
from evalkit.review.blind import BlindSample
from evalkit.review.desk import Desk
from evalkit.review.filters import Filters, cause_named
from evalkit.review.keeping import keep
from evalkit.review.merge import merge
from evalkit.review.saved_view import desk_text
from evalkit.review.sheet import holds_work, sheet_bytes
from evalkit.review.tuning.trial import RubricTrial, TrialSummary
from evalkit.run_state import RunState
from evalkit.runs.blind_marks import FIXED, changes_fixed, fix_blind_grades
from evalkit.runs.marking import adoption_sentence, given_name, reviewer, subjects_to_mark
from evalkit.runs.opinions import Reviewer
from evalkit.schema import ReviewChanges
from evalkit.types import Case, as_text
from evalkit.wording import did_you_mean, for_terminal
from evalkit.workload.spec import as_list

if TYPE_CHECKING:
    from evalkit.review.widget import ReviewWidget


class ReviewSession:
    def __init__(self, desk: Desk) -> None:
        self.run = desk.run
        self._desk = desk
        self._has_marked = False
        self._widget: ReviewWidget | None = None

    @property
    def desk(self) -> Desk:
        self._desk.refresh()
        return self._desk

    def selected_columns(self) -> dict[str, list[object]]:
        desk = self.desk
        rows = [desk.ledger.rows[index] for index in desk.selected]
        return blind_columns(rows, desk.columns, desk.by) if desk.blind else review_columns(self.run.stored.cases, rows)

    def select(self, filters: Filters, where: object) -> None:
        desk = self._open_desk("filtered, since it must stay a random sample")
        if not isinstance(where, Mapping | None):
            raise EvalkitError(
                f"where must name a column and its value, such as where={{'language': 'es'}}, not {where!r}."
            )
        labels = {str(column): as_text(value) for column, value in (where or {}).items()}
        filters = replace(filters, where=labels, cause=cause_named(filters.cause), search=as_text(filters.search))
        desk.selector.check(filters)
        desk.opening_filters = filters
        desk.select(filters)
        self._redraw()

    def mark(self, case_id: object, attempt: int | None, changes: ReviewChanges) -> None:
        desk = self.desk
        subjects = subjects_to_mark(self.run.stored, case_id, attempt)
        if desk.blind:
            changes = desk.as_blind(changes)
            drawn = map(desk.ledger.subject, desk.selection.indexes.get(desk.ledger.positions[str(case_id)], ()))
            subjects = [subject for subject in drawn if subject and subject in subjects]
            if not subjects:
                raise EvalkitError(
                    f"That reply to '{case_id}' is not in the blind sample. Its selection lists those that are."
                )
        adopting = "" if self._widget or self._has_marked else adoption_sentence(self.run.stored, desk.by)
        if changes_fixed(desk.ledger.opinions, desk.by, dict.fromkeys(subjects, changes)):
            tell(f"Your grade of '{case_id}' was left as it is. {FIXED}")
        if desk.ledger.save(dict.fromkeys(subjects, changes)):
            self._has_marked = True
            tell(adopting)
            desk.take_in_earlier_grades()
        self._redraw()

    def settle(self, case_id: object, attempt: int | None, changes: ReviewChanges) -> None:
        desk = self._open_desk("used to settle a dispute")
        if changes["passed"] is None:
            raise EvalkitError("Settle with True or False. To withdraw your grade, use review.mark(case_id, None).")
        subjects, known = subjects_to_mark(self.run.stored, case_id, attempt), desk.ledger.opinions
        contested = [subject for subject in subjects if subject in known and known[subject].contested]
        changes["settles"] = True
        desk.ledger.save(dict.fromkeys(contested or subjects, changes))
        self._redraw()

    def correct_expected(self, case_id: object, expected: object) -> None:
        self._open_desk("used to correct a case")
        tell(correct([self.run], case_id, expected))
        self._redraw()

    def blind(self, n: int, seed: int, balanced: bool) -> ReviewSession:
        sample = BlindSample(whole_number("n", n), checked_seed(seed), balanced)
        if balanced and not self.run.stored.record.get("graders"):
            raise EvalkitError("A balanced sample goes by a judge's verdicts, and this run has none. Use blind().")
        desk = Desk(self.run, self._desk.by, self._desk.columns, sample=sample)
        desk.take_in_earlier_grades()
        if len(desk.listed) < FEWEST <= n and any(row.people and row.people.tuned for row in desk.ledger.reviewed()):
            tell(
                f"Rubrics were tuned on all but {len(desk.listed)} of these cases, and a check takes {FEWEST} fresh "
                "ones. Add cases to the workload."
            )
        return ReviewSession(desk)

    def try_rubrics(self, rubrics: object, max_cost: float | None) -> TrialSummary:
        self._open_desk("used to try rubrics")
        trial, line = RubricTrial(self.run, rubrics), ProgressLine("Trying rubrics", graded=False)
        tell(trial.announcement)
        try:
            summary = trial.carry_out(line, max_cost)
        except (EvalkitError, KeyboardInterrupt):
            line.finish("Stopped. The verdicts so far are stored, and will not be paid for again.")
            raise
        line.finish("The verdicts are stored, so regrading with one of these rubrics does not pay for them again.")
        self._redraw()
        return summary

    def people(self, person: str | None, other: str | None) -> list[Reviewer]:
        """Those whose agreement is about to be shown."""
        stored, me = self.desk.ledger.stored, self.desk.by
        found = people_to_compare(stored, current_rows(stored), me, person, other)
        fix_blind_grades(stored)
        return found

    def save_sheet(self, path: Path) -> Path:
        target, desk = path.expanduser(), self.desk
        if target.suffix.lower() != ".xlsx":
            raise EvalkitError(
                f"The sheet is an Excel workbook, so give a name that ends in .xlsx, not '{target.name}'."
            )
        if target.exists() and holds_work(target):
            tell(f"{shown_path(target)} holds somebody's grades, so it was left as it is.")
        else:
            write_atomically(target, sheet_bytes(desk.ledger, desk.selected, desk.columns, sample=desk.sample))
        return target

    def add_to(self, path: Path) -> Path:
        desk, target = self._open_desk("used to keep cases"), path.expanduser()
        kept = keep(desk.ledger.stored, [desk.ledger.rows[index] for index in desk.selected], target)
        tell(f"{kept.receipt} {kept.warning}".strip())
        desk.keep_in = str(path)
        self._redraw()
        return target

    def merge(self, path: Path, by: str | None) -> None:
        tell(merge(self.desk.ledger, path.expanduser(), given_name(by)))
        self._redraw()

    def show(self) -> None:
        if not in_notebook():
            print(for_terminal(desk_text(self.desk)))
            return
        from evalkit.review.widget import ReviewWidget

        self._widget = self._widget or ReviewWidget(self.desk)
        self._widget.show()

    def _open_desk(self, what: str) -> Desk:
        if self._desk.blind:
            raise EvalkitError(f"A blind review can't be {what}. Use the review that run.review() gave.")
        return self.desk

    def _redraw(self) -> None:
        if self._widget is not None:
            self._widget.redraw()


@in_bulk()
def open_review(run: RunState, by: str | None, columns: Sequence[str] | None) -> ReviewSession:
    chosen = None if columns is None else [_column_in(run.stored.cases, name) for name in as_list(columns)]
    return ReviewSession(Desk(run, reviewer(by), chosen))


def _column_in(cases: Sequence[Case], name: object) -> str:
    if column := next(filter(None, (case.column(str(name)) for case in cases)), None):
        return column
    raise EvalkitError(f"There is no column '{name}' to show. {did_you_mean(str(name), available_columns(cases))}")

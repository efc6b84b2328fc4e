"""`run.review()`: find the weak slice, read its failures and correct the grades."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalkit.analysis.agreement import all_reviewers, blind_reviewers
from evalkit.analysis.frames import frame
from evalkit.analysis.review_columns import blind_columns, review_columns
from evalkit.api.agreement import Agreement, Flicker
from evalkit.bulk import in_bulk
from evalkit.errors import EvalkitError
from evalkit.files import PathLike, shown_path, write_atomically
from evalkit.graders.judge import Judge
from evalkit.placeholders import available_columns
from evalkit.progress.line import in_notebook
from evalkit.review.blind import USUAL_SIZE, BlindSample
from evalkit.review.corrections import correct, graders_of
from evalkit.review.desk import Desk
from evalkit.review.filters import Filters, cause_named
from evalkit.review.merge import merge
from evalkit.review.saved_view import desk_bundle, desk_text
from evalkit.review.sheet import holds_work, sheet_bytes
from evalkit.review.weak_slices import ALL
from evalkit.runs.marking import checked_changes, given_name, reviewer, subjects_to_mark
from evalkit.runs.opinions import Reviewer, shown_name
from evalkit.types import Case, Json, as_text
from evalkit.wording import did_you_mean, for_terminal
from evalkit.workload.spec import as_list

if TYPE_CHECKING:
    import pandas as pd

    from evalkit.api.result import Run
    from evalkit.review.widget import Panel


class Review:
    """A run's failures by slice, to read and to grade. Displaying it shows the panel.

    You get one from `run.review()`. What the panel does with a key or a click, these methods do from code.

    Example:
        >>> cases = [{"id": "q1", "input": "2 + 2?", "expected": "4", "bot": "four"}]
        >>> review = ek.run(ek.Workload("sums", cases=cases, graders=["exact"]), ek.Recorded("bot")).review(by="Ana")
        >>> review.mark("q1", True, tags=["in words"])
        >>> review.selection[["outcome", "review_tags"]].to_numpy().tolist()
        [['pass', ['in words']]]
    """

    def __init__(
        self, run: Run, by: Reviewer, columns: Sequence[str] | None, sample: BlindSample | None = None
    ) -> None:
        self._run = run
        self._own_desk = Desk(lambda: run._stored, by=by, columns=columns, sample=sample, correct=partial(correct, run))
        self._panel: Panel | None = None

    @property
    def selection(self) -> pd.DataFrame:
        """The rows in the panel's list, as in `run.results`, then `review_tags`, `review_note` and `disputed`.

        In a blind review it holds only the cases, the replies and your own blind grades.
        """
        desk = self._desk
        rows = [desk.ledger.rows[index] for index in desk.selection.rows]
        return frame(
            blind_columns(rows, desk.columns, desk.by) if desk.blind else review_columns(desk.ledger.stored.cases, rows)
        )

    def select(
        self,
        *,
        outcome: str = ALL,
        where: Mapping[str, Any] | None = None,
        cause: str | None = None,
        tag: str | None = None,
        flaky: bool = False,
        unreviewed: bool = False,
        disputed: bool = False,
        search: str = "",
    ) -> Review:
        """Set the list's filters, in place of those it had, and give this review back. With none, it lists every row.

        `where` names a slice, as in `{"language": "es"}`. `outcome` may also be `"not passed"`.
        """
        desk = self._open_desk("filtered, since it must stay a random sample")
        if not isinstance(where, Mapping | None):
            raise EvalkitError(
                f"where must name a column and its value, such as where={{'language': 'es'}}, not {where!r}."
            )
        labels = {str(column): as_text(value) for column, value in (where or {}).items()}
        filters = Filters(
            outcome,
            labels,
            cause_named(cause),
            tag,
            None,
            bool(flaky),
            bool(unreviewed),
            bool(disputed),
            as_text(search),
        )
        desk.selector.check(filters)
        desk.opening_filters = filters
        desk.select(filters)
        self._redraw()
        return self

    def mark(
        self,
        case_id: str,
        passed: bool | None,
        *,
        attempt: int | None = None,
        note: str | None = None,
        tags: Sequence[str] | None = None,
    ) -> None:
        """As `run.mark`, under this review's name. A blind review gives a blind grade to the reply it drew."""
        desk, changes = self._desk, checked_changes(passed, note, tags)
        subjects = subjects_to_mark(desk.ledger.stored, case_id, attempt)
        if desk.blind:
            changes["blind"] = changes.pop("passed")
            drawn = map(desk.ledger.subject, desk.selection.indexes.get(desk.ledger.positions[str(case_id)], ()))
            subjects = [subject for subject in drawn if subject and subject in subjects]
            if not subjects:
                raise EvalkitError(
                    f"That reply to '{case_id}' is not in the blind sample. Its selection lists those that are."
                )
        desk.ledger.save(desk.by, dict.fromkeys(subjects, changes))
        self._redraw()

    def settle(self, case_id: str, passed: bool, *, attempt: int | None = None, note: str | None = None) -> None:
        """Give the last word on a reply that people disagree about. Their grades stay on record."""
        desk, changes = self._open_desk("used to settle a dispute"), checked_changes(passed, note)
        if passed is None:
            raise EvalkitError("Settle with True or False. To withdraw your grade, use review.mark(case_id, None).")
        subjects = subjects_to_mark(desk.ledger.stored, case_id, attempt)
        known = desk.ledger.opinions
        contested = [subject for subject in subjects if subject in known and known[subject].contested]
        desk.ledger.save(desk.by, dict.fromkeys(contested or subjects, changes | {"settles": True}))
        self._redraw()

    def correct_expected(self, case_id: str, expected: Any) -> None:
        """Change a case's expected value in its file, and regrade without calling the tested model.

        The run that you hold becomes the regraded one, and its workload gets the corrected cases.
        """
        self._open_desk("used to correct a case")
        _say(correct(self._run, case_id, expected))
        self._redraw()

    def blind(self, n: int = USUAL_SIZE, *, seed: int = 0) -> Review:
        """A review of `n` replies drawn at random, with every verdict hidden. Its grades feed `agreement()` only."""
        for name, number in (("n", n), ("seed", seed)):
            if not isinstance(number, Integral) or isinstance(number, bool):
                raise EvalkitError(f"{name} must be a whole number, not {number!r}.")
        if n < 1:
            raise EvalkitError(f"n is how many replies to draw, so it must be 1 or more, not {n}.")
        return Review(self._run, self._desk.by, self._desk.columns, BlindSample(int(n), int(seed)))

    def agreement(self, person: str | None = None, other: str | None = None) -> Agreement:
        """The judge or grader against a person's blind grades: by default yours, or else the busiest blind reviewer's.

        With two names, those two people against each other.
        """
        desk = self._desk
        stored, rows = desk.ledger.stored, desk.ledger.reviewed()
        named = {shown_name(by): by for by in all_reviewers(rows)}
        for name in (person, other):
            if name is not None and name not in named:
                raise EvalkitError(
                    f"Nobody called '{name}' has graded these replies. {did_you_mean(str(name), named)}".strip()
                )
        first = desk.by if person is None else named[person]
        if other is not None:
            if named[other] == first:
                raise EvalkitError("Name two different people, or one to compare with the grader.")
            return Agreement(stored, [first, named[other]])
        if not stored.record.get("graders"):
            raise EvalkitError(
                "This run has no grader to check. To compare two people, use review.agreement('Ana', 'Ben')."
            )
        blind = blind_reviewers(rows)
        first = blind[0] if person is None and blind and first not in blind else first
        return Agreement(stored, [first])

    def flicker(self) -> Flicker:
        """Ask the judge afresh about the same replies, to tell its flicker from the model's.

        It costs as much as judging them did, once: the second verdicts are stored as a run of their own.
        """
        run, graders = self._run, graders_of(self._run)
        if not any(isinstance(grader, Judge) for grader in graders):
            raise EvalkitError("This run has no judge to ask again. Add one with run.regrade(ek.graders.Judge(…)).")
        afresh = [replace(grader, draw=grader.draw + 1) if isinstance(grader, Judge) else grader for grader in graders]
        return Flicker(run._stored, run.regrade(afresh)._stored)

    def save_sheet(self, path: PathLike) -> Path:
        """Write the selected replies to an xlsx for a colleague to grade. From a blind review, the sheet is blind.

        A sheet that someone has begun to fill in is left as it is.
        """
        target, desk = Path(path).expanduser(), self._desk
        if target.suffix.lower() != ".xlsx":
            raise EvalkitError(
                f"The sheet is an Excel workbook, so give a name that ends in .xlsx, not '{target.name}'."
            )
        if target.exists() and holds_work(target):
            _say(f"{shown_path(target)} holds somebody's grades, so it was left as it is.")
        else:
            write_atomically(target, sheet_bytes(desk.ledger, desk.selection.rows, desk.columns, blind=desk.blind))
        return target

    def merge(self, path: PathLike, *, by: str | None = None) -> None:
        """Take in a colleague's sheet, or the grades in their bundle. `by` is their name, where the file has none.

        Where their grade differs from someone else's, the reply is disputed until you `settle` it.
        """
        _say(merge(self._desk.ledger, Path(path).expanduser(), given_name(by)))
        self._redraw()

    @property
    def _desk(self) -> Desk:
        self._own_desk.refresh()
        return self._own_desk

    def _open_desk(self, what: str) -> Desk:
        if self._own_desk.blind:
            raise EvalkitError(f"A blind review can't be {what}. Use the review that run.review() gave.")
        return self._desk

    def _redraw(self) -> None:
        if self._panel is not None:
            self._panel.redraw()

    def _ipython_display_(self) -> None:
        if not in_notebook():
            print(self)
            return
        from evalkit.review.widget import Panel

        self._panel = self._panel or Panel(self._desk)
        self._panel.show()

    def _repr_mimebundle_(self, **_: Any) -> Json:
        return desk_bundle(self._desk)

    def __repr__(self) -> str:
        return for_terminal(desk_text(self._desk))


@in_bulk()
def open_review(run: Run, by: str | None, columns: Sequence[str] | None) -> Review:
    cases = run._stored.cases
    chosen = None if columns is None else [_column_in(cases, name) for name in as_list(columns)]
    return Review(run, reviewer(by), chosen)


def _column_in(cases: Sequence[Case], name: object) -> str:
    if column := next(filter(None, (case.column(str(name)) for case in cases)), None):
        return column
    raise EvalkitError(f"There is no column '{name}' to show. {did_you_mean(str(name), available_columns(cases))}")


def _say(receipt: str) -> None:
    print(for_terminal(receipt), file=sys.stdout if in_notebook() else sys.stderr)

"""One run's outcomes and figures on the grid's lines, as they stood when it was made."""

from collections.abc import Sequence
from functools import cached_property

from evalkit.analysis.blind import counted
from evalkit.analysis.criteria import assess_criteria, overall_status
from evalkit.analysis.doubts import Doubts, doubts_of
from evalkit.analysis.rows import Row
from evalkit.analysis.score import score_of
from evalkit.grid.alignment import Alignment
from evalkit.pane.ledger import Ledger
from evalkit.runs.usage import totals
from evalkit.schema import CriterionResult, CriterionSettings, CriterionStatus, ScoreRecord, UsageTotals


class GridColumn:
    """Each figure is worked out when it is first asked for, so a grade costs only its own column."""

    def __init__(self, ledger: Ledger, alignment: Alignment, at: int, bar: Sequence[CriterionSettings]) -> None:
        self.ledger, self.alignment, self.bar = ledger, alignment, bar
        self._graded = _people_grades(ledger)
        self.positions = alignment.positions[at]
        size, rows = ledger.attempts, ledger.rows
        self.attempts = [rows[position * size : (position + 1) * size] for position in self.positions]
        """For each line."""

    @property
    def is_current(self) -> bool:
        """Runs share one file of reviews, so a change to that file says nothing about this run."""
        return self._graded == _people_grades(self.ledger)

    def indexes(self, line: int) -> range:
        """Of a line's attempts, in the ledger."""
        return self.ledger.indexes(self.positions[line])

    def current(self, line: int) -> list[Row]:
        """With the notes and tags given since, which change no figure."""
        return self.ledger.rows_of(self.positions[line])

    @cached_property
    def rows(self) -> list[Row]:
        return [row for attempts in self.attempts for row in attempts]

    @cached_property
    def shares(self) -> list[float | None]:
        """For each line, the share of attempts that passed. None until all have an outcome."""
        outcomes = ([row.outcome for row in attempts] for attempts in self.attempts)
        return [None if "pending" in found else found.count("pass") / len(found) for found in outcomes]

    @cached_property
    def passes(self) -> list[list[int]]:
        """What `stats.paired` takes."""
        return [[int(row.passed) for line in lines for row in self.attempts[line]] for lines in self.alignment.related]

    @cached_property
    def failed(self) -> set[int]:
        """The lines with a reply that was graded as wrong."""
        return {line for line, attempts in enumerate(self.attempts) for row in attempts if row.outcome == "fail"}

    @cached_property
    def broken(self) -> set[int]:
        """The lines with an error, or a reply that could not be graded."""
        kinds = ("error", "ungraded")
        return {line for line, attempts in enumerate(self.attempts) for row in attempts if row.outcome in kinds}

    @cached_property
    def unsure(self) -> set[int]:
        return {line for line, attempts in enumerate(self.attempts) for row in attempts if row.unsure}

    @cached_property
    def score(self) -> ScoreRecord:
        return score_of(self.rows)

    @cached_property
    def usage(self) -> UsageTotals:
        return totals([row.reply for row in self.rows if row.reply is not None])

    @cached_property
    def criteria(self) -> list[CriterionResult]:
        return assess_criteria(self.ledger.stored, self.ledger.rows, self.bar)

    @property
    def status(self) -> CriterionStatus | None:
        """None without criteria, or while there is no score to hold against them."""
        return None if self.score["value"] is None else overall_status(self.criteria)

    @cached_property
    def doubts(self) -> Doubts:
        return doubts_of(self.ledger.stored, self.ledger.rows, among=self.rows)


def _people_grades(ledger: Ledger) -> dict[int, object]:
    opinions = {index: ledger.rows[index].people for index in ledger.touched}
    return {
        index: (people.passed, people.rating, people.disputed, counted(ledger.rows[index]), dict(people.blind_ratings))
        for index, people in opinions.items()
        if people and (people.verdicts or people.blind)
    }

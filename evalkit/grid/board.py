"""Runs on the same cases, as columns and lines."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from evalkit.analysis.criteria import latest_criteria
from evalkit.analysis.prompts import prompt_labels
from evalkit.analysis.run_labels import model_labels, run_labels
from evalkit.grid.alignment import align
from evalkit.grid.baseline import BaselineChange, Contrasts
from evalkit.grid.column import GridColumn
from evalkit.pane.ledger import Ledger
from evalkit.schema import CriterionSettings
from evalkit.types import Case, as_text
from evalkit.wording import count, listing

Kind: TypeAlias = Literal["all", "differ", "all fail", "unsure", "errors"]


class Board:
    """It follows the ledgers that it is given, and works out again only what has changed."""

    def __init__(self, ledgers: Sequence[Ledger] = ()) -> None:
        self.columns: list[GridColumn] = []
        self.alignment = align([], [])
        self.labels: list[str] = []
        self.models: list[str] = []
        self.prompts: list[str | None] = []
        self._cases: list[list[Case]] = []
        self._bar: list[CriterionSettings] = []
        self._kinds: dict[Kind, list[int]] | None = None
        self._contrasts = Contrasts()
        self.follow(ledgers)

    def follow(self, ledgers: Sequence[Ledger]) -> None:
        kept = {column.ledger: column for column in self.columns if column.is_current}
        if list(ledgers) != [column.ledger for column in self.columns]:
            records = [ledger.stored.record for ledger in ledgers]
            self.labels, self.models, self.prompts = run_labels(records), model_labels(records), prompt_labels(records)
            cases, bar = [ledger.stored.cases for ledger in ledgers], latest_criteria(records)
            if (cases, bar) != (self._cases, self._bar):
                self.alignment, self._cases, self._bar, kept = align(ledgers, self.labels), cases, bar, {}
        columns = [
            kept.get(ledger) or GridColumn(ledger, self.alignment, at, self._bar) for at, ledger in enumerate(ledgers)
        ]
        if columns != self.columns:
            self.columns, self._kinds = columns, None

    @property
    def cases(self) -> Sequence[Case]:
        return self.alignment.cases

    @property
    def workload(self) -> str:
        return listing(dict.fromkeys(column.ledger.stored.workload for column in self.columns))

    @property
    def held_out(self) -> int:
        """How many cases the runs left aside."""
        task_sets = [column.ledger.stored.record["task_set"] for column in self.columns]
        return min((0 if found.get("holdout") else found.get("held_out") or 0 for found in task_sets), default=0)

    @property
    def size(self) -> str:
        """`20 cases, 3 attempts each`"""
        attempts = sorted({column.ledger.attempts for column in self.columns})
        each = f", {listing(attempts, last='or')} attempts each" if attempts and attempts[-1] > 1 else ""
        return count(len(self.cases), "case") + each

    @property
    def kinds(self) -> dict[Kind, list[int]]:
        """The lines of each kind. A reply that is still to come makes no difference, and no failure."""
        if self._kinds is None:
            columns = self.columns
            shares = list(map(set, zip(*(column.shares for column in columns), strict=True)))
            failed = set[int]().union(*(column.failed for column in columns))
            self._kinds = {
                "all": list(range(len(shares))),
                "differ": [line for line, found in enumerate(shares) if len(found) - (None in found) > 1],
                "all fail": [line for line, found in enumerate(shares) if found == {0} and line in failed],
                "unsure": sorted(set[int]().union(*(column.unsure for column in columns))),
                "errors": sorted(set[int]().union(*(column.broken for column in columns))),
            }
        return self._kinds

    def changes(self, baseline: int | None) -> Sequence[BaselineChange | None]:
        if baseline is None:
            return [None] * len(self.columns)
        return self._contrasts.against(self.columns[baseline], self.columns)

    def mentions(self, line: int, words: str) -> bool:
        """Whether a line's id, input, expected answer or any reply holds these words, given in lower case."""
        case = self.cases[line]
        replies = (row.text or "" for column in self.columns for row in column.attempts[line])
        return any(words in text.casefold() for text in (case.id, case.input_text, as_text(case.expected), *replies))

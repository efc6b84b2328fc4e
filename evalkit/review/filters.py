"""Which rows the list shows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TypeAlias

from evalkit.analysis.people import is_reviewed, tags_of
from evalkit.analysis.score import CAUSE_WORDS
from evalkit.errors import EvalkitError
from evalkit.pane.ledger import Ledger
from evalkit.review.confusion_matrix import Mixups
from evalkit.review.slices import ALL, NOT_PASSED, TO_CHECK, Finder
from evalkit.types import CAUSES, as_text
from evalkit.wording import did_you_mean

Test: TypeAlias = Callable[[int], bool]
_NEAREST = 19


@dataclass(frozen=True)
class Filters:
    """A row must meet them all."""

    outcome: str | None = None
    """None means what did not pass or is unsure, or everything where that would hide what the reader asked for."""
    where: Mapping[str, str] = field(default_factory=dict)
    """A slice: its label in each column."""
    cause: str | None = None
    tag: str | None = None
    mixup: tuple[str, str] | None = None
    """A cell of the confusion matrix: what was expected, and what was answered."""
    flaky: bool = False
    unreviewed: bool = False
    disputed: bool = False
    search: str = ""
    unsure: bool = False
    like: str | None = None
    """A case's id: only the cases nearest to it in meaning, nearest first."""

    def changed(self, changes: Mapping[str, object]) -> "Filters":
        """With values that came as JSON, from the browser or a saved notebook."""
        return _from_json()(vars(self) | dict(changes))

    def given(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value}


@dataclass(frozen=True)
class Selection:
    """The rows that met the filters when they were set. It holds still while they are graded."""

    outcome: str
    indexes: dict[int, list[int]]
    """The rows, by their case's position."""
    matching: Sequence[int] = ()
    """The rows that met every filter but the outcome."""

    @property
    def rows(self) -> list[int]:
        return [index for some in self.indexes.values() for index in some]


class Selector:
    def __init__(self, ledger: Ledger, finder: Finder, mixups: Mixups, nearest: Callable[[str], list[str]]) -> None:
        self._nearest = nearest
        self._ledger = ledger
        self._finder = finder
        self._mixups = mixups

    def select(self, filters: Filters) -> Selection:
        rows, attempts = self._ledger.rows, self._ledger.attempts
        found = list(range(len(rows)))
        if filters.like is not None:
            nearest = self._nearest(filters.like)[: 1 + _NEAREST]
            found = [index for case_id in nearest for index in self._ledger.indexes(self._ledger.positions[case_id])]
        for test in self._tests(filters):
            found = list(filter(test, found))
        by_outcome: dict[str, list[int]] = {ALL: found, NOT_PASSED: [], **{outcome: [] for outcome in CAUSES}}
        for index in found:
            by_outcome[rows[index].outcome].append(index)
            if rows[index].outcome != "pass":
                by_outcome[NOT_PASSED].append(index)
        by_outcome[TO_CHECK] = [index for index in found if not rows[index].passed or rows[index].unsure]
        pointed = filters.cause or filters.tag or filters.mixup or filters.flaky or filters.disputed or filters.unsure
        everything = pointed or by_outcome["pending"] or not by_outcome[TO_CHECK]
        usual = NOT_PASSED if by_outcome[TO_CHECK] == by_outcome[NOT_PASSED] else TO_CHECK
        outcome = filters.outcome or (ALL if everything else usual)
        indexes: dict[int, list[int]] = {}
        for index in by_outcome[outcome]:
            indexes.setdefault(index // attempts, []).append(index)
        if filters.outcome in (None, TO_CHECK):
            indexes = dict(sorted(indexes.items(), key=lambda item: not any(rows[index].unsure for index in item[1])))
        return Selection(outcome, indexes, found)

    def check(self, filters: Filters) -> None:
        """Refuse a misspelling, which would otherwise look like an empty list."""
        _among("outcome", filters.outcome, [ALL, NOT_PASSED, TO_CHECK, *CAUSES])
        if self._ledger.tags:
            _among("tag", filters.tag, list(self._ledger.tags))
        _among("cause", filters.cause, [*CAUSE_WORDS, *(row.cause for row in self._ledger.rows if row.cause)])
        for column, label in filters.where.items():
            _among(f"slice of '{column}' called", label, [one for some in self._finder.labels(column) for one in some])

    def _tests(self, filters: Filters) -> Iterator[Test]:
        ledger, rows, attempts = self._ledger, self._ledger.rows, self._ledger.attempts
        yield from (self._in_slice(column, label) for column, label in filters.where.items())
        if filters.cause:
            yield lambda index: rows[index].cause == filters.cause
        if filters.tag:
            yield lambda index: filters.tag in tags_of(rows[index])
        if filters.mixup:
            yield lambda index: self._mixups.cell_of(index) == filters.mixup
        if filters.flaky:
            yield lambda index: len({row.passed for row in ledger.rows_of(index // attempts)}) > 1
        if filters.unreviewed:
            yield lambda index: rows[index].reply is not None and not is_reviewed(rows[index])
        if filters.disputed:
            yield lambda index: rows[index].disputed
        if filters.unsure:
            yield lambda index: rows[index].unsure
        if words := filters.search.casefold().split():
            yield lambda index: self._holds(index, words)

    def _in_slice(self, column: str, label: str) -> Test:
        labels = self._finder.labels(column)
        return lambda index: label in labels[index // self._ledger.attempts]

    def _holds(self, index: int, words: list[str]) -> bool:
        row = self._ledger.rows[index]
        said = [row.text, row.reply and row.reply.get("tool_calls"), row.reason, row.people and row.people.note]
        text = "\n".join(map(as_text, [*said, *tags_of(row)])).casefold()
        case_text = self._case_texts[index // self._ledger.attempts]
        return all(word in text or word in case_text for word in words)

    @cached_property
    def _case_texts(self) -> list[str]:
        return [
            "\n".join(
                map(as_text, [case.id, case.input_text, case.expected, case.choices, *case.fields.values()])
            ).casefold()
            for case in self._ledger.stored.cases
        ]


def cause_named(words: str | None) -> str | None:
    """A cause's code, from that or from the words that the panel shows for it."""
    return next((cause for cause, shown in CAUSE_WORDS.items() if shown == words), words)


@cache
def _from_json() -> Callable[[object], Filters]:
    from pydantic import TypeAdapter

    return TypeAdapter(Filters).validate_python


def _among(what: str, value: str | None, options: list[str]) -> None:
    if value is not None and value not in options:
        raise EvalkitError(f"There is no {what} '{value}'. {did_you_mean(str(value), dict.fromkeys(options))}")

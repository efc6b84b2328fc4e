"""The label grader's confusion matrix, with the rows behind each cell."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from evalkit.analysis.graded import by_grader
from evalkit.analysis.labels import label_pair, labels_of, takes_several
from evalkit.pane.ledger import Ledger
from evalkit.runs.stored import Slot

NO_LABEL = "(no label)"
_MOST_LABELS = 14


@dataclass(frozen=True)
class Matrix:
    expected: list[str]
    answers: list[str]
    counts: list[list[int]]
    left_out: int


class Mixups:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        graders = ledger.stored.record.get("graders") or ()
        self.grader = next(
            (entry for entry in graders if entry.get("kind") == "label" and not takes_several(entry)), None
        )

    def cell_of(self, index: int) -> tuple[str, str] | None:
        """The label expected and the one given."""
        return self._cells.get(self._ledger.rows[index].slot)

    @cached_property
    def matrix(self) -> Matrix:
        """With many labels, it keeps those that are mixed up most."""
        counts = Counter(self._cells.values())
        wrong = [cell for cell, _ in counts.most_common() if cell[0] != cell[1]]
        ranked = dict.fromkeys(label for cell in (*wrong, *counts) for label in cell if label != NO_LABEL)
        labels = sorted(list(ranked)[:_MOST_LABELS])
        answers = [*labels, NO_LABEL] if any(given == NO_LABEL for _, given in counts) else labels
        table = [[counts[expected, given] for given in answers] for expected in labels]
        return Matrix(labels, answers, table, len(ranked) - len(labels))

    @cached_property
    def _cells(self) -> dict[Slot, tuple[str, str]]:
        if self.grader is None:
            return {}
        labels, graded = (
            labels_of(self.grader),
            by_grader([self.grader], self._ledger.rows).get(self.grader["name"], []),
        )
        pairs = ((row.slot, label_pair(row, entry, labels)) for row, entry in graded)
        return {slot: (pair[0], pair[1] or NO_LABEL) for slot, pair in pairs if pair}

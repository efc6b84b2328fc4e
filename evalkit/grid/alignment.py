"""The grid's lines: the cases that every run has, and where each run keeps them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evalkit.analysis.pairing import Side, left_out, shared_cases
from evalkit.analysis.rows import cluster_of
from evalkit.analysis.slices import case_labels, slice_columns
from evalkit.pane.ledger import Ledger
from evalkit.types import Case


@dataclass(frozen=True, eq=False)
class Alignment:
    """A case is known by its line, counted from 0."""

    cases: Sequence[Case]
    clusters: Sequence[tuple[str, str]]
    positions: Sequence[Sequence[int]]
    """For each run, the position of each line's case in it."""
    left_out: str | None = None

    @cached_property
    def slices(self) -> dict[tuple[str, str], list[int]]:
        """The lines of each value of each column that is worth cutting by."""
        found: dict[tuple[str, str], list[int]] = {}
        for column in slice_columns(self.cases) if self.cases else ():
            for line, labels in enumerate(case_labels(self.cases, column)):
                for label in labels:
                    found.setdefault((column, label), []).append(line)
        return found

    @cached_property
    def related(self) -> list[list[int]]:
        """The lines that are one piece of evidence."""
        found: dict[tuple[str, str], list[int]] = {}
        for line, cluster in enumerate(self.clusters):
            found.setdefault(cluster, []).append(line)
        return list(found.values())


def align(ledgers: Sequence[Ledger], labels: Sequence[str]) -> Alignment:
    """On the same cases as the ranking."""
    cases = ledgers[-1].stored.cases if ledgers else []
    if all(ledger.stored.cases == cases for ledger in ledgers):  # Nearly always, and it spares hashing every case.
        return Alignment(cases, list(map(cluster_of, cases)), [range(len(cases))] * len(ledgers))
    sides = [Side(ledger.stored, ledger.rows) for ledger in ledgers]
    shared = shared_cases(sides)
    positions = [[ledger.positions[case.rows[at][0].case.id] for case in shared] for at, ledger in enumerate(ledgers)]
    clusters = [case.cluster for case in shared]
    return Alignment([case.case for case in shared], clusters, positions, left_out(sides, shared, labels))

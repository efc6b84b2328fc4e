"""Which cases a page lists under each run, and in what order they get its room."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, zip_longest

from evalkit.analysis.rows import Row, by_case, current_rows
from evalkit.analysis.run_labels import run_labels
from evalkit.cases.caseset import is_holdout
from evalkit.runs.stored import StoredRun


class Pile(IntEnum):
    """A case goes on the pile of its worst attempt."""

    FAILED = 0
    UNGRADED = 1
    PASSED = 2


@dataclass(frozen=True, eq=False)
class ListedRun:
    frozen: StoredRun
    title: str
    superseded: bool
    """A later state of the same run is listed too, so this one has only the cases that differ."""
    piles: dict[Pile, list[list[Row]]]
    """Each case's attempts."""


def listed_runs(runs: Sequence[StoredRun]) -> list[ListedRun]:
    """Of several states of one run, the last counts as the run. The earlier ones follow it."""
    states: dict[str, dict[str, StoredRun]] = {}
    for frozen in runs:
        states.setdefault(frozen.id, {})[frozen.record["export"]["id"]] = frozen
    titles = _titles([[*each.values()][-1] for each in states.values()])
    listed = []
    for run, each in states.items():
        *earlier, last = each.values()
        cases = by_case(current_rows(last))
        listed.append(ListedRun(last, titles[run], False, _piles([*cases.values()])))
        for frozen in earlier:
            then = by_case(current_rows(frozen)).items()
            if changed := [rows for case, rows in then if _told(rows) != _told(cases.get(case, []))]:
                listed.append(ListedRun(frozen, titles[run], True, _piles(changed)))
    return listed


def by_claim(listed: Sequence[ListedRun]) -> Iterator[tuple[ListedRun, Pile, list[Row]]]:
    """Every run's failures before any pass, and the runs in turn, so that a large one can't crowd out the rest."""
    for pile in Pile:
        queues = ([(run, pile, rows) for rows in run.piles.get(pile, ())] for run in listed)
        yield from filter(None, chain.from_iterable(zip_longest(*queues)))


def pile_of(row: Row) -> Pile:
    return Pile.PASSED if row.passed else Pile.FAILED if row.outcome in ("fail", "error") else Pile.UNGRADED


def _piles(cases: Sequence[list[Row]]) -> dict[Pile, list[list[Row]]]:
    piles: dict[Pile, list[list[Row]]] = {}
    for rows in cases:
        piles.setdefault(min(map(pile_of, rows)), []).append(rows)
    if Pile.PASSED in piles:
        piles[Pile.PASSED].sort(key=lambda rows: not any(row.unsure or row.disputed for row in rows))
    return dict(sorted(piles.items()))


def _told(rows: Sequence[Row]) -> list[object]:
    return [(row.text, row.outcome, row.rating) for row in rows]


def _titles(runs: Sequence[StoredRun]) -> dict[str, str]:
    """Runs on held-out cases are named apart: what else sets them off, such as their labels, may be withheld."""
    groups: dict[tuple[str, bool], list[StoredRun]] = {}
    for frozen in runs:
        groups.setdefault((frozen.record["workload"], all(map(is_holdout, frozen.cases))), []).append(frozen)
    titles: dict[str, str] = {}
    for (workload, held_out), some in groups.items():
        for frozen, label in zip(some, run_labels([frozen.record for frozen in some]), strict=True):
            titles[frozen.id] = f"{workload} on {label}{', held-out cases' * held_out}"
    return titles

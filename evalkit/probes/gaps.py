"""The gap between two runs of a probe, case by case, and the words for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalkit.analysis.pairing import Shared, holds_without_errors, outcomes, rows_of
from evalkit.analysis.rows import by_case, cluster_of
from evalkit.api.result import Run
from evalkit.probes.variant_runs import graded_rows
from evalkit.stats.differences import Difference, direction, paired
from evalkit.stats.significance import holm
from evalkit.wording import count, percent

BEFORE, AFTER = 0, 1


@dataclass(frozen=True)
class Gap:
    pairs: Sequence[Shared]
    change: Difference
    clear: int
    """1 or -1 where the change is more than chance, and does not rest on calls that failed. Otherwise 0."""

    def rate(self, side: int) -> float:
        rows = rows_of(self.pairs, side)
        return sum(row.passed for row in rows) / len(rows)

    @property
    def in_words(self) -> str:
        """`went from 80% to 55% on 20 cases (−25 points; likely −45 to −3)`."""
        before, after = percent(self.rate(BEFORE)), percent(self.rate(AFTER))
        rates = f"stayed at {before}" if before == after else f"went from {before} to {after}"
        return f"{rates} on {count(len(self.pairs), 'case')} ({self.in_points})"

    @property
    def in_points(self) -> str:
        change = self.change
        return f"{_points(change.difference)} points; likely {_points(change.low)} to {_points(change.high)}"

    @property
    def meaning(self) -> str:
        if self.clear:
            return "which is more than chance"
        return "which may be chance" if self.change.difference else "so no effect was seen"


def pairs_of(before: Run, after: Run) -> list[Shared]:
    """By id, since a variant's text differs."""
    first, second = (by_case(graded_rows(run)) for run in (before, after))
    return [Shared(rows[0].case, cluster_of(rows[0].case), (first[name], rows)) for name, rows in second.items()]


def gap_of(pairs: Sequence[Shared]) -> Gap:
    return gaps_among({"only": pairs})["only"]


def gaps_among(comparisons: Mapping[str, Sequence[Shared]]) -> dict[str, Gap]:
    """With Holm's correction, since enough variants would show a gap by chance."""
    changes = [paired(*outcomes(pairs, BEFORE, AFTER)) for pairs in comparisons.values()]
    corrected = holm([change.p_value for change in changes])
    gaps = {}
    for (label, pairs), change, p_value in zip(comparisons.items(), changes, corrected, strict=True):
        clear = direction(change, p_value)
        gaps[label] = Gap(pairs, change, clear if clear and holds_without_errors(pairs, BEFORE, AFTER, clear) else 0)
    return gaps


def most_telling(gaps: Mapping[str, Gap]) -> str:
    """The largest drop among the clear gaps, or among all where none is clear."""
    return min(gaps, key=lambda name: (not gaps[name].clear, gaps[name].change.difference))


def _points(difference: float) -> str:
    whole = round(100 * difference)
    return f"{whole:+d}".replace("-", "−") if whole else "0"

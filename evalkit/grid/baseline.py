"""What each column gained and lost against the pinned one, and whether that is more than noise."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal, TypeAlias, TypeVar

from evalkit.analysis.judge_doubts import doubt_of_win
from evalkit.analysis.pairing import Shared, holds_without_errors, outcomes
from evalkit.analysis.rating_gaps import RatingContrast, clearly_higher, paired_contrast
from evalkit.analysis.readings import read_against
from evalkit.grid.column import GridColumn
from evalkit.schema import JudgeProviso
from evalkit.stats.differences import Difference, direction, paired
from evalkit.stats.significance import holm

Pair: TypeAlias = tuple[GridColumn, GridColumn]
Finding: TypeAlias = Literal["better", "worse", "noise", "errors", "same", "open"]
"""`errors`: the gap goes once the cases with errors are left out. `open`: one of the two has no score yet."""
Known = TypeVar("Known")


@dataclass(frozen=True)
class BaselineChange:
    gained: Sequence[int]
    lost: Sequence[int]
    """Lines, among those that both columns have finished."""
    finding: Finding
    unsure: bool = False
    """Other readings of the unsure replies would undo the finding."""
    rated: int = 0
    """1 or -1 where its ratings are clearly higher or lower."""
    judge_doubt: JudgeProviso | None = None


class Contrasts:
    """A baseline is picked after seeing the scores, so its tests are corrected for every pair, as the ranking's are."""

    def __init__(self) -> None:
        self._gaps: dict[Pair, Difference] = {}
        self._sound: dict[Pair, bool] = {}
        self._narrowest: dict[Pair, Difference] = {}
        self._ratings: dict[Pair, RatingContrast | None] = {}
        self._latest: tuple[list[GridColumn], list[BaselineChange | None]] | None = None

    def against(self, baseline: GridColumn, columns: Sequence[GridColumn]) -> list[BaselineChange | None]:
        """None in the baseline's own place."""
        if self._latest is None or self._latest[0] != [baseline, *columns]:
            self._forget_all_but(columns)
            scored = [column for column in columns if column.score["value"] is not None]
            gaps = {pair: _once(self._gaps, pair, _gap) for pair in combinations(scored, 2)}
            changes = [None if column is baseline else self._change(baseline, column, gaps) for column in columns]
            rated = self._rated_against(baseline, scored)
            changes = [
                change and replace(change, rated=rated.get(column, 0))
                for column, change in zip(columns, changes, strict=True)
            ]
            doubted = [c and _with_judge_doubt(c, baseline, column) for c, column in zip(changes, columns, strict=True)]
            self._latest = [baseline, *columns], doubted
        return self._latest[1]

    def _change(self, baseline: GridColumn, column: GridColumn, gaps: Mapping[Pair, Difference]) -> BaselineChange:
        both = enumerate(zip(baseline.shares, column.shares, strict=True))
        moves = {line: new - old for line, (old, new) in both if old is not None and new is not None and new != old}
        gained, lost = [line for line in moves if moves[line] > 0], [line for line in moves if moves[line] < 0]
        pair = next((pair for pair in ((baseline, column), (column, baseline)) if pair in gaps), None)
        if pair is None:
            return BaselineChange(gained, lost, "open")
        if not (found := _direction(pair, gaps)):
            return BaselineChange(gained, lost, "noise" if moves else "same")
        if not _once(self._sound, pair, _holds_without_errors):
            return BaselineChange(gained, lost, "errors")
        doubtful = bool(baseline.unsure or column.unsure)
        undone = doubtful and _direction(pair, {**gaps, pair: _once(self._narrowest, pair, _narrowest)}) != found
        return BaselineChange(gained, lost, "better" if (found > 0) == (pair[1] is column) else "worse", undone)

    def _rated_against(self, baseline: GridColumn, scored: Sequence[GridColumn]) -> dict[GridColumn, int]:
        pairs = combinations((column for column in scored if "rating" in column.score), 2)
        found = {pair: contrast for pair in pairs if (contrast := _once(self._ratings, pair, _rating_contrast))}
        higher = clearly_higher(found)
        return {second: way for (first, second), way in higher.items() if first is baseline} | {
            first: -way for (first, second), way in higher.items() if second is baseline
        }

    def _forget_all_but(self, columns: Sequence[GridColumn]) -> None:
        for known in (self._gaps, self._sound, self._narrowest, self._ratings):
            for pair in [pair for pair in known if not all(column in columns for column in pair)]:
                del known[pair]


def _with_judge_doubt(change: BaselineChange, baseline: GridColumn, column: GridColumn) -> BaselineChange:
    way = {"better": 1, "worse": -1}.get(change.finding, change.rated)
    return replace(change, judge_doubt=doubt_of_win(*(column.score, baseline.score)[::way])) if way else change


def _once(known: dict[Pair, Known], pair: Pair, work_out: Callable[[Pair], Known]) -> Known:
    if pair not in known:
        known[pair] = work_out(pair)
    return known[pair]


def _gap(pair: Pair) -> Difference:
    return paired(pair[0].passes, pair[1].passes)


def _direction(pair: Pair, gaps: Mapping[Pair, Difference]) -> int:
    corrected = dict(zip(gaps, holm([gap.p_value for gap in gaps.values()]), strict=True))
    return direction(gaps[pair], corrected[pair])


def _shared(pair: Pair) -> list[Shared]:
    first, second = pair
    lines = zip(first.alignment.cases, first.alignment.clusters, first.attempts, second.attempts, strict=True)
    return [Shared(case, cluster, rows) for case, cluster, *rows in lines]


def _rating_contrast(pair: Pair) -> RatingContrast | None:
    return paired_contrast(_shared(pair), 0, 1)


def _second_leads(pair: Pair) -> bool:
    return _gap(pair).difference > 0


def _holds_without_errors(pair: Pair) -> bool:
    clean = not (pair[0].broken or pair[1].broken)
    return clean or holds_without_errors(_shared(pair), 0, 1, 1 if _second_leads(pair) else -1)


def _narrowest(pair: Pair) -> Difference:
    """The gap under the readings that do most to close it."""
    leader = int(_second_leads(pair))
    return paired(*outcomes(read_against(_shared(pair), leader, 1 - leader)[0], 0, 1))

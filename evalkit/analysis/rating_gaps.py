"""Whether one run's replies are rated higher than another's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from evalkit.analysis.pairing import Shared, clustered, rows_of
from evalkit.analysis.ratings import case_rating, has_mean, ratings_by_cluster
from evalkit.analysis.rows import Row
from evalkit.scale import Scale
from evalkit.stats.differences import Difference, direction
from evalkit.stats.means import rating_gap, unpaired_rating_gap
from evalkit.stats.significance import holm

Name = TypeVar("Name")


@dataclass(frozen=True)
class RatingContrast:
    gap: Difference
    """The second's mean minus the first's."""
    without_missing: Difference | None
    """The same, where nothing is missing. None if that leaves no case."""

    def higher(self, p_value: float | None = None) -> int:
        """1 or -1 where the gap is clear and does not rest on missing ratings. `p_value` may be a corrected one."""
        found = direction(self.gap, p_value)
        return found if self.without_missing and direction(self.without_missing) == found else 0


def clearly_higher(contrasts: Mapping[Name, RatingContrast]) -> dict[Name, int]:
    """Each one's direction, after Holm's correction over them all."""
    corrected = holm([contrast.gap.p_value for contrast in contrasts.values()])
    return {name: contrasts[name].higher(p_value) for name, p_value in zip(contrasts, corrected, strict=True)}


def common_scale(first: Sequence[Row], second: Sequence[Row]) -> Scale | None:
    """None unless both have a mean, on scales with the same ends."""
    one, other = first[0].scale, second[0].scale
    return one if one and other and one.ends == other.ends and has_mean(first) and has_mean(second) else None


def paired_contrast(shared: Sequence[Shared], first: int, second: int) -> RatingContrast | None:
    scale = shared[0].rows[first][0].scale and common_scale(rows_of(shared, first), rows_of(shared, second))
    if scale is None:
        return None

    def gap(cases: Sequence[Shared]) -> Difference:
        groups = clustered(cases)
        a, b = ([[case_rating(case.rows[at], scale) for case in group] for group in groups] for at in (first, second))
        return rating_gap(a, b, *scale.ends)

    whole = gap(shared)
    rated = [case for case in shared if all(row.rating is not None for at in (first, second) for row in case.rows[at])]
    return RatingContrast(whole, whole if len(rated) == len(shared) else gap(rated) if rated else None)


def unpaired_contrast(first: Sequence[Row], second: Sequence[Row]) -> RatingContrast | None:
    """For runs on different cases."""
    scale = common_scale(first, second)
    if scale is None:
        return None

    def gap(a: Sequence[Row], b: Sequence[Row]) -> Difference:
        return unpaired_rating_gap(ratings_by_cluster(a, scale), ratings_by_cluster(b, scale), *scale.ends)

    rated = [[row for row in rows if row.rating is not None] for rows in (first, second)]
    return RatingContrast(gap(first, second), gap(*rated) if all(rated) else None)

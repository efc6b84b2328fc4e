"""Agreement between two graders, where the graded replies were drawn part by part and not from the whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalkit.stats.rates import Estimate

CELLS = ((True, True), (True, False), (False, True), (False, False))
"""The standard's verdict, then the other's."""
_DRAWS = 4_000


@dataclass(frozen=True)
class DrawnPart:
    share: float
    cells: Mapping[tuple[bool, bool], float]
    """A count for each pair of verdicts that is possible in this part."""


class WeightedAgreement(NamedTuple):
    agreed: Estimate | None
    false_passes: Estimate | None
    false_fails: Estimate | None
    kappa: Estimate | None


def weighted_agreement(parts: Sequence[DrawnPart]) -> WeightedAgreement:
    """Each part counts by its share of the whole. The intervals are from a Jeffreys posterior for each part."""
    random = np.random.RandomState(0)
    seen, drawn = np.zeros((len(CELLS), 1)), np.zeros((len(CELLS), _DRAWS))
    for part in parts:
        places, counts = [CELLS.index(cell) for cell in part.cells], np.array(list(part.cells.values()), dtype=float)
        seen[places, 0] += part.share * (counts / counts.sum() if counts.any() else 1 / len(counts))
        drawn[places] += part.share * random.dirichlet(counts + 0.5, _DRAWS).T
    return WeightedAgreement(*map(_estimate, _measures(seen), _measures(drawn)))


def _measures(cells: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    both, first, second, neither = cells / cells.sum(axis=0)
    chance = (both + first) * (both + second) + (neither + first) * (neither + second)
    with np.errstate(invalid="ignore", divide="ignore"):
        kappa = (both + neither - chance) / (1 - chance)
        return [both + neither, second / (second + neither), first / (both + first), kappa]


def _estimate(seen: NDArray[np.float64], drawn: NDArray[np.float64]) -> Estimate | None:
    if not np.isfinite(value := float(seen[0])):
        return None
    low, high = np.quantile(drawn, [0.025, 0.975]).round(6).tolist()
    return Estimate(value, min(low, value), max(high, value))

"""What people would say of every reply, from a judge's verdicts on all of them and people's grades of a few."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import fsum
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from evalkit.errors import EvalkitError
from evalkit.stats.differences import Difference
from evalkit.stats.rates import Estimate

_JEFFREYS = 0.5
_DRAWS = 10_000
_ENDS = (0.025, 0.975)
_MARKS = (True, False, None)


@dataclass(frozen=True)
class Stratum:
    """The replies that got one verdict, and what people said of those of them that they graded."""

    replies: float
    passed: float
    failed: float


@dataclass(frozen=True)
class Strata:
    judged: tuple[Stratum, ...]
    lost: float = 0
    """Errors, and replies that another grader failed. They count as 0 whatever people would say."""
    worth: float = 1
    """How much of an independent case each reply is: less than 1 with repeats or groups."""


def corrected_rate(verdicts: Iterable[object], grades: Iterable[object]) -> Estimate:
    """The share of replies that people would pass, however biased the judge is.

    `verdicts` has the judge's True or False for each reply, or None where it gave none. `grades` is as long, with a
    person's True or False, or None where nobody graded. Draw the graded replies at random, overall or by verdict.

    Example:
        >>> verdicts = [True] * 50 + [False] * 50
        >>> grades = [True] * 10 + [None] * 80 + [True, False] * 5
        >>> round(ek.stats.corrected_rate(verdicts, grades).value, 2)
        0.73
    """
    said, graded = _marks("verdicts", verdicts), _marks("grades", grades)
    if len(said) != len(graded):
        raise EvalkitError(
            f"There are {len(said):,} verdicts and {len(graded):,} grades. Give one of each for every reply, with None "
            "where nobody graded."
        )
    if all(grade is None for grade in graded):
        raise EvalkitError("No reply has a grade, so there is nothing to correct with. Grade some at random first.")
    return corrected(Strata(_by_verdict(said, graded)))


def _by_verdict(verdicts: Iterable[bool | None], grades: Iterable[bool | None]) -> tuple[Stratum, ...]:
    seen = Counter(zip(verdicts, grades, strict=True))
    found = (Stratum(seen[v, True] + seen[v, False] + seen[v, None], seen[v, True], seen[v, False]) for v in _MARKS)
    return tuple(stratum for stratum in found if stratum.replies)


def _marks(name: str, values: Iterable[object]) -> list[bool | None]:
    if not isinstance(values, Iterable) or isinstance(values, str | dict):
        raise EvalkitError(f"Give the {name} as a list with True, False or None for each reply.")
    marks: list[bool | None] = []
    for position, value in enumerate(values, start=1):
        if value is None or str(value) in ("nan", "<NA>"):  # As pandas writes a blank.
            marks.append(None)
        elif isinstance(value, Real | np.bool_) and value in (0, 1):
            marks.append(bool(value))
        else:
            raise EvalkitError(f"Item {position} of the {name} is {value!r}. Give True, False or None for each reply.")
    return marks


@lru_cache(maxsize=256)
def corrected(strata: Strata) -> Estimate:
    lowest, highest = _posterior(strata, seed=0)
    value, low, high = _mean(strata), np.quantile(lowest, _ENDS[0]), np.quantile(highest, _ENDS[1])
    return Estimate(value, _rounded(min(low, value)), _rounded(max(high, value)))


def corrected_gap(a: Strata, b: Strata) -> Difference:
    """`b` minus `a`, each with grades of its own. The p-value is the posterior's two tails beyond no gap."""
    (lowest_a, highest_a), (lowest_b, highest_b) = _posterior(a, seed=0), _posterior(b, seed=1)
    lowest, highest = lowest_b - highest_a, highest_b - lowest_a
    beyond = min(int((lowest <= 0).sum()), int((highest >= 0).sum()))
    low, high = np.quantile(lowest, _ENDS[0]), np.quantile(highest, _ENDS[1])
    return Difference(_mean(b) - _mean(a), _rounded(low), _rounded(high), min(1.0, 2 * (beyond + 1) / (_DRAWS + 1)))


def grades_to_reach(strata: Strata, width: float) -> int | None:
    """About how many more grades at random would narrow the interval to `width`. None if all of them would not."""
    ungraded = round(fsum(one.replies - one.passed - one.failed for one in strata.judged))

    def enough(more: int) -> bool:
        grown = tuple(_with_more_grades(one, more / max(ungraded, 1)) for one in strata.judged)
        estimate = corrected(replace(strata, judged=grown))
        return estimate.high - estimate.low <= width

    more = bisect_left(range(ungraded + 1), True, key=enough)
    return more if more <= ungraded else None


def _with_more_grades(stratum: Stratum, share_of_rest: float) -> Stratum:
    more, rate = (stratum.replies - stratum.passed - stratum.failed) * share_of_rest, _pass_share(stratum)
    return Stratum(stratum.replies, stratum.passed + more * rate, stratum.failed + more * (1 - rate))


def _pass_share(stratum: Stratum) -> float:
    return (stratum.passed + _JEFFREYS) / (stratum.passed + stratum.failed + 2 * _JEFFREYS)


def _weights(strata: Strata) -> Sequence[float]:
    """Of the Dirichlet posterior of the parts' shares. The lost replies come last."""
    sizes = [*(one.replies for one in strata.judged), *([strata.lost] if strata.lost else [])]
    return [size * strata.worth + _JEFFREYS for size in sizes]


def _mean(strata: Strata) -> float:
    weights = _weights(strata)
    return fsum(weight * _pass_share(one) for weight, one in zip(weights, strata.judged, strict=False)) / fsum(weights)


def _posterior(strata: Strata, seed: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Draws for the lower end and for the upper. A part in which people saw no failure may have none, and likewise."""
    random = np.random.RandomState(seed)  # Its stream is frozen, so that any later numpy verifies the same figures.
    shares = random.dirichlet(_weights(strata), _DRAWS)
    lowest, highest = np.zeros(_DRAWS), np.zeros(_DRAWS)
    for share, one in zip(shares.T, strata.judged, strict=False):
        passing = share * random.beta(one.passed + _JEFFREYS, one.failed + _JEFFREYS, _DRAWS)
        lowest += passing if one.passed else 0
        highest += passing if one.failed else share
    return lowest, highest


def _rounded(end: float) -> float:
    """Processors differ in the last digits of a draw."""
    return round(float(end), 6)

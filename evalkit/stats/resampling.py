"""Intervals by resampling whole cases, for measures that are not a plain pass or fail."""

from collections.abc import Iterable, Mapping, Sequence
from math import fsum, isfinite

import numpy as np
from numpy.typing import NDArray

from evalkit.errors import EvalkitError
from evalkit.stats.rates import Estimate, each_case

_DRAWS_AT_ONCE = 1_000_000
_DRAWS_IN_ALL = 20_000_000


def bootstrap(values: Iterable[Iterable[float] | float], *, seed: int = 0) -> Estimate:
    """The mean of scores, costs or times, with a percentile interval from resampling cases.

    Give a number for each case, or a list of numbers for each case or group. The same values give the same interval.
    For a pass rate on few cases, `pass_rate` is the safer choice.

    Example:
        >>> mean = ek.stats.bootstrap([1] * 126 + [0] * 74)
        >>> mean.value
        0.63
    """
    if not isinstance(values, Iterable) or isinstance(values, Mapping):
        raise EvalkitError("Give the values as a list with a number, or a list of numbers, for each case.")
    cases = [_total_and_count(position, case) for position, case in enumerate(each_case(values), start=1)]
    if not cases:
        raise EvalkitError("There are no cases, so there is no result. Give the values of at least one case.")
    return bootstrap_ratio(cases, seed=seed)


def _total_and_count(position: int, case: Iterable[float] | float) -> tuple[float, float]:
    numbers = list(case) if isinstance(case, Iterable) else [case]
    try:
        if numbers and isfinite(total := fsum(numbers)):
            return total, len(numbers)
    except (TypeError, ValueError, OverflowError):
        pass
    raise EvalkitError(f"Case {position} has the value {case!r}. Give numbers only, and leave out what is unknown.")


def bootstrap_ratio(cases: Sequence[tuple[float, float]], *, seed: int = 0) -> Estimate:
    """The sum of the first numbers over the sum of the second, such as cost over passes. A bound can be infinite."""
    tops, bottoms = _resampled_sums(np.array(sorted(cases), dtype=float), seed).T
    ratios = np.divide(tops, bottoms, out=np.full(len(tops), np.inf), where=bottoms > 0)
    low, high = np.quantile(ratios, [0.025, 0.975], method="inverted_cdf")
    value = fsum(top for top, _ in cases) / fsum(bottom for _, bottom in cases)
    return Estimate(value, min(float(low), value), max(float(high), value))


def _resampled_sums(cases: NDArray[np.float64], seed: int) -> NDArray[np.float64]:
    """Column totals for each resample of the rows. Large sets get fewer resamples, down to 1,000."""
    generator = np.random.default_rng(seed)
    resamples = min(10_000, max(1_000, _DRAWS_IN_ALL // len(cases)))
    kinds, times = np.unique(cases, axis=0, return_counts=True)
    if len(kinds) * 8 < len(cases) and len(kinds) * resamples <= _DRAWS_IN_ALL:
        # With few distinct rows it is quicker to draw how often each comes up.
        return np.asarray(generator.multinomial(len(cases), times / len(cases), resamples) @ kinds, dtype=float)
    step = max(1, _DRAWS_AT_ONCE // len(cases))
    columns = np.ascontiguousarray(cases.T)
    batches = []
    for done in range(0, resamples, step):
        drawn = generator.integers(len(cases), size=(min(step, resamples - done), len(cases)))
        batches.append(np.stack([column[drawn].sum(axis=1) for column in columns], axis=1))
    return np.concatenate(batches)

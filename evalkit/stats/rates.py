"""A pass rate and its 95% interval. Every score card calls this, so it imports nothing heavy."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import fsum, sqrt
from typing import Any, TypeAlias

from evalkit.errors import EvalkitError

Z = 1.959963984540054
"""The normal quantile for a two-sided 95% interval."""

Outcomes: TypeAlias = Iterable[Iterable[float] | float]
"""A list of 0s and 1s for each case, or for each group of related cases. A bare 0 or 1 is one attempt."""
Tally: TypeAlias = tuple[float, int]
"""The passes and the attempts of one case or group."""


@dataclass(frozen=True)
class Estimate:
    """A `value` with its likely range, a 95% interval from `low` to `high`."""

    value: float
    low: float
    high: float


def pass_rate(outcomes: Outcomes) -> Estimate:
    """The share of attempts that passed, with a Wilson interval that rests on the cases and not on their repeats.

    Give a list of 0s and 1s for each case, or for each group of related cases. The lists may differ in length.

    Example:
        >>> rate = ek.stats.pass_rate([[1, 1], [1, 0], [0, 0], [1, 1]])
        >>> rate.value
        0.625
    """
    return share_of(tally(outcomes))


def each_case(cases: Iterable[Any]) -> Iterable[Any]:
    """A DataFrame's cases are its rows, though iterating it gives its headers, which may well be 0 and 1."""
    return cases.to_numpy().tolist() if hasattr(cases, "columns") and hasattr(cases, "to_numpy") else cases


def tally(outcomes: Outcomes) -> list[Tally]:
    """Count each case's passes and attempts, refusing anything that is not a 0 or a 1."""
    if not isinstance(outcomes, Iterable) or isinstance(outcomes, Mapping):
        raise EvalkitError("Give the outcomes as a list with a list of 0s and 1s for each case: [[1, 0], [1, 1]].")
    tallies: list[Tally] = []
    for position, case in enumerate(each_case(outcomes), start=1):
        attempts = case if type(case) is list else list(case) if isinstance(case, Iterable) else [case]
        try:
            passes, failures = attempts.count(1), attempts.count(0)
        except (TypeError, ValueError):  # pandas' NA and nested arrays can't be compared with a number.
            passes = failures = 0
        if not attempts or passes + failures < len(attempts):
            raise EvalkitError(
                f"Case {position} has the outcomes {case!r}. Give at least one, each 1 for a pass or 0 for any other."
            )
        tallies.append((passes, len(attempts)))
    if not tallies:
        raise EvalkitError("There are no cases, so there is no result. Give the outcomes of at least one case.")
    return tallies


def share_of(tallies: list[Tally], *, trials_each: float = 1) -> Estimate:
    """As `pass_rate`, from counts. Where each unit counted is a chance, `trials_each` trials stand behind it."""
    share = fsum(passed for passed, _ in tallies) / sum(size for _, size in tallies)
    return wilson(share, effective_size(tallies, trials_each))


def effective_size(tallies: list[Tally], trials_each: float = 1) -> float:
    """How many independent trials these are worth: from the number of cases up to the number of attempts."""
    attempts = sum(size for _, size in tallies)
    if attempts * trials_each == len(tallies):
        return attempts
    usual_size = attempts / len(tallies)
    # One case that always fails and one that always passes keep a lucky sample from looking certain.
    seen = [(passed / size, size, times) for (passed, size), times in Counter(tallies).items()]
    weighted = [*seen, (0, usual_size, 1), (1, usual_size, 1)]
    mean = fsum(share * size * times for share, size, times in weighted) / (attempts + 2 * usual_size)
    squared_sizes = fsum(size**2 * times for _, size, times in weighted)
    variance = fsum((size * (share - mean)) ** 2 * times for share, size, times in weighted) / squared_sizes
    variance *= (len(tallies) + 2) / (len(tallies) + 1)
    # Kish's count: groups of unequal size are worth fewer than their number.
    cases = attempts**2 / sum(size**2 * times for _, size, times in seen)
    return min(max(cases * mean * (1 - mean) / variance, cases), attempts * trials_each)


def wilson(share: float, size: float) -> Estimate:
    """The Wilson score interval for a share seen in `size` independent trials."""
    shrink = 1 + Z**2 / size
    centre = (share + Z**2 / (2 * size)) / shrink
    margin = Z * sqrt(max(share * (1 - share), 0) / size + Z**2 / (4 * size**2)) / shrink
    return Estimate(share, 0.0 if share <= 0 else centre - margin, 1.0 if share >= 1 else centre + margin)

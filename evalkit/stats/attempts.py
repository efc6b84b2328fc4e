"""What several attempts at each case would achieve, estimated without bias from the attempts that were made."""

from collections.abc import Callable, Sequence
from math import comb, fsum
from numbers import Integral
from typing import TypeAlias

from evalkit.errors import EvalkitError
from evalkit.stats.rates import Estimate, Outcomes, Tally, share_of, tally
from evalkit.wording import count

Chance: TypeAlias = Callable[[int, int, int], float]
"""From a case's passes, its attempts and k."""


def pass_at_k(outcomes: Outcomes, k: int) -> Estimate:
    """The chance that at least one of k attempts passes. Every case needs k attempts or more.

    Example:
        >>> ek.stats.pass_at_k([[1, 0, 0, 0], [0, 0, 0, 0]], 2).value
        0.25
    """
    return with_k_attempts(chance_of_any, [[case] for case in tally(outcomes)], k)


def pass_hat_k(outcomes: Outcomes, k: int) -> Estimate:
    """pass^k: the chance that all of k attempts pass. Every case needs k attempts or more.

    Example:
        >>> ek.stats.pass_hat_k([[1, 1, 1, 0], [1, 1, 1, 1]], 2).value
        0.75
    """
    return with_k_attempts(chance_of_all, [[case] for case in tally(outcomes)], k)


def chance_of_any(passes: int, attempts: int, k: int) -> float:
    return (comb(attempts, k) - comb(attempts - passes, k)) / comb(attempts, k)


def chance_of_all(passes: int, attempts: int, k: int) -> float:
    return comb(passes, k) / comb(attempts, k)


def with_k_attempts(chance: Chance, groups: Sequence[Sequence[Tally]], k: int) -> Estimate:
    """The mean chance over cases, each group of related cases counting as one cluster."""
    fewest = min(attempts for group in groups for _, attempts in group)
    _check_k(k, fewest)
    totals = [(fsum(chance(int(passes), size, k) for passes, size in group), len(group)) for group in groups]
    return share_of(totals, trials_each=fewest / k)


def _check_k(k: int, attempts: int) -> None:
    if isinstance(k, bool) or not isinstance(k, Integral) or k < 1:
        raise EvalkitError(f"k is a number of attempts, so it must be a whole number from 1 up, not {k!r}.")
    if k > attempts:
        raise EvalkitError(
            f"What {k} attempts would achieve can't be told from {count(attempts, 'attempt')} per case. "
            f"Choose a k of at most {attempts}, or run again with attempts={k}."
        )

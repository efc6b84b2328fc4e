"""The gap between two runs, from the right answers to a random draw of the cases on which they differ."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

from evalkit.stats.differences import Difference, paired
from evalkit.stats.rates import wilson
from evalkit.stats.significance import ALPHA, sign_flip

_FIRST_LEVEL = 0.04


class Settled(NamedTuple):
    """One case whose right answer is now known. Both runs may be wrong."""

    a_right: bool
    b_right: bool
    had_error: bool = False


def level_of_batch(number: int) -> float:
    """The test's level at the end of a batch, counted from 1. However many there are, they add up to at most 5%."""
    return _FIRST_LEVEL if number == 1 else (ALPHA - _FIRST_LEVEL) / 2.0 ** (number - 1)


def gap_over_all(settled: Sequence[Settled], differing: int, cases: int) -> Difference:
    """B minus A over all `cases`. Where two runs give one answer, they are right or wrong together."""
    share = wilson(differing / cases, cases)
    if not settled:
        return Difference(0.0, -share.high, share.high, 1.0)
    among = paired([case.a_right for case in settled], [case.b_right for case in settled])
    gap = share.value * among.difference
    by_share = sorted(among.difference * end for end in (share.low, share.high))
    low = gap - hypot(share.value * (among.difference - among.low), gap - by_share[0])
    high = gap + hypot(share.value * (among.high - among.difference), by_share[1] - gap)
    # The share's error scales the gap, and can't carry it across zero.
    corners = [part * end for part in (among.low, among.high) for end in (share.low, share.high)]
    return Difference(gap, max(low, min(corners)), min(high, max(corners)), among.p_value)


def leader(settled: Sequence[Settled], batch: int) -> int:
    """1 for B, -1 for A, else 0, given all that is settled at the end of a batch. It must hold without the errors."""
    sound = [case for case in settled if not case.had_error]
    with_errors, without = (_lead(cases, level_of_batch(batch)) for cases in (settled, sound))
    return with_errors if with_errors == without else 0


def _lead(settled: Sequence[Settled], level: float) -> int:
    changes = [case.b_right - case.a_right for case in settled]
    return 0 if sign_flip(changes) > level else 1 if sum(changes) > 0 else -1

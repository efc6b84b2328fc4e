"""The gap between two pass rates: on the same cases, or on different ones."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, fsum, hypot, sqrt

from evalkit.errors import EvalkitError
from evalkit.stats.rates import Outcomes, Tally, Z, effective_size, share_of, tally
from evalkit.stats.significance import ALPHA, fisher_exact, sign_flip

_Z_FOR_80_PERCENT_POWER = 0.8416212335729143


@dataclass(frozen=True)
class Difference:
    """A gap between two runs: `difference` is the second's figure minus the first's.

    `low` and `high` bound its likely range. `p_value` is how often chance alone would give a gap as large, either way.
    """

    difference: float
    low: float
    high: float
    p_value: float


def paired(a: Outcomes, b: Outcomes) -> Difference:
    """How much more often `b` passes than `a`, given a list of 0s and 1s per case for each, in the same order.

    The interval is Bonett and Price's, extended to repeats. The test is exact McNemar, or sign-flip with repeats.

    Example:
        >>> ek.stats.paired([[0], [0], [0], [1], [1]], [[1], [1], [1], [0], [1]]).p_value
        0.625
    """
    changes = _changes(tally(a), tally(b))
    cases, weight = changes.total(), sum(size * times for (_, size), times in changes.items())
    total = sum(change * size * times for (change, size), times in changes.items())
    # One case gained and one lost keep a sample in which little changed from looking certain.
    usual_size = weight / cases
    seen = [(float(change), size, times) for (change, size), times in changes.items()]
    weighted = [*seen, (1.0, usual_size, 1), (-1.0, usual_size, 1)]
    centre = total / (weight + 2 * usual_size)
    spread = sqrt(fsum((size * (change - centre)) ** 2 * times for change, size, times in weighted))
    margin = Z * spread / (weight + 2 * usual_size)
    p_value = sign_flip(moved for (change, size), times in changes.items() for moved in [change * size] * times)
    return Difference(float(total / weight), max(-1.0, centre - margin), min(1.0, centre + margin), p_value)


def _changes(a: list[Tally], b: list[Tally]) -> Counter[tuple[Fraction, int]]:
    """How many cases show each change in the share of passes, by the attempts that stand behind it."""
    if len(a) != len(b):
        raise EvalkitError(
            f"A paired comparison needs the same cases on both sides, but a has {len(a):,} and b has {len(b):,}."
        )
    changes: Counter[tuple[Fraction, int]] = Counter()
    for ((passed_a, size_a), (passed_b, size_b)), times in Counter(zip(a, b, strict=True)).items():
        changes[Fraction(passed_b) / size_b - Fraction(passed_a) / size_a, size_a + size_b] += times
    return changes


def direction(gap: Difference, p_value: float | None = None) -> int:
    """1 or -1 where the interval and the test agree on a winner, else 0. `p_value` may give a corrected one."""
    if (gap.p_value if p_value is None else p_value) >= ALPHA:
        return 0
    return 1 if gap.low > 0 else -1 if gap.high < 0 else 0


def cases_to_settle(a: Outcomes, b: Outcomes, gap: float) -> int:
    """About how many cases like these would show a true gap of this size, four times in five."""
    changes = _changes(tally(a), tally(b))
    weight = sum(size * times for (_, size), times in changes.items())
    # Connor's formula for McNemar's test, with the mean square of the changes as the share of discordant cases.
    squares = sum((change * size) ** 2 * times for (change, size), times in changes.items())
    square = float(changes.total() * squares / weight**2) or abs(gap)
    needed = ((Z * sqrt(square) + _Z_FOR_80_PERCENT_POWER * sqrt(max(square - gap**2, 0))) / gap) ** 2
    # The exact test and the padded interval ask for a little more than the normal approximation.
    return ceil(needed + 2 / abs(gap))


def unpaired(a: Outcomes, b: Outcomes) -> Difference:
    """`b` minus `a` on different cases: Newcombe's interval and Fisher's test, both on effective sizes."""
    tallies_a, tallies_b = tally(a), tally(b)
    first, second = share_of(tallies_a), share_of(tallies_b)
    gap = second.value - first.value
    return Difference(
        gap,
        gap - hypot(second.value - second.low, first.high - first.value),
        gap + hypot(second.high - second.value, first.value - first.low),
        _fisher(first.value, effective_size(tallies_a), second.value, effective_size(tallies_b)),
    )


def _fisher(share_a: float, size_a: float, share_b: float, size_b: float) -> float:
    total_a, total_b = round(size_a), round(size_b)
    return fisher_exact(round(share_a * total_a), total_a, round(share_b * total_b), total_b)

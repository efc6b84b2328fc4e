"""How far two raters agree, beyond what chance would give."""

from collections import Counter
from collections.abc import Hashable, Sequence


def cohen_kappa(first: Sequence[Hashable], second: Sequence[Hashable]) -> float | None:
    """Cohen's kappa for two raters' labels on the same items. None without items, or where both use one label."""
    agreed = sum(one == other for one, other in zip(first, second, strict=True))
    used_by_second = Counter(second)
    by_chance = sum(times * used_by_second[label] for label, times in Counter(first).items())
    pairs = len(first) ** 2
    return None if by_chance == pairs else (agreed * len(first) - by_chance) / (pairs - by_chance)

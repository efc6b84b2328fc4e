"""From figures as they are stored to an `Estimate`."""

from typing_extensions import ReadOnly, TypedDict

from evalkit.stats.rates import Estimate


class _Figures(TypedDict):
    value: ReadOnly[float | None]
    low: ReadOnly[float | None]
    high: ReadOnly[float | None]


def estimate_of(figures: _Figures | None) -> Estimate | None:
    """None where there is no result."""
    if figures is None or figures["value"] is None or figures["low"] is None or figures["high"] is None:
        return None
    return Estimate(figures["value"], figures["low"], figures["high"])

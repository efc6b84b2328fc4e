"""The spending cap: a call starts only if the most it could cost still fits."""

import asyncio
import math
from numbers import Real

from evalkit.errors import EvalkitError
from evalkit.graders.base import StopRun
from evalkit.wording import money


class CapReached(StopRun):
    """The run ends early, and is returned as far as it got."""


class SpendingCap:
    def __init__(self, max_cost: float) -> None:
        self._max_cost = max_cost
        self._spent = 0.0
        self._overrun = 0.0
        """The most by which a call has passed its ceiling, as when a provider sets no limit on thinking."""
        self._in_flight: list[float] = []
        self._settled = asyncio.Event()

    async def reserve(self, highest_cost: float) -> None:
        while self._spent + sum(cost + self._overrun for cost in (*self._in_flight, highest_cost)) > self._max_cost:
            if not self._in_flight:
                raise CapReached(
                    f"Stopped because the next call could pass max_cost ({money(self._max_cost)}). "
                    "Run again to carry on, with a higher cap if need be: stored replies are not paid for twice."
                )
            self._settled.clear()
            await self._settled.wait()
        self._in_flight.append(highest_cost)

    def settle(self, highest_cost: float, cost: float | None) -> None:
        """A call whose cost is unknown, such as one that timed out or broke off, counts at its highest."""
        self._in_flight.remove(highest_cost)
        self._spent += highest_cost if cost is None else cost
        self._overrun = max(self._overrun, (cost or 0) - highest_cost)
        self._settled.set()


def cap_of(max_cost: float | None) -> SpendingCap | None:
    return None if max_cost is None else SpendingCap(max_cost)


def check_max_cost(max_cost: object) -> None:
    amount = isinstance(max_cost, Real) and not isinstance(max_cost, bool) and 0 <= float(max_cost) < math.inf
    if max_cost is not None and not amount:
        raise EvalkitError(f"max_cost must be an amount in dollars, such as 0.50, not {max_cost!r}.")

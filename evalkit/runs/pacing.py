"""Spacing out calls to one provider, so that a run settles just under its rate limit."""

import asyncio
import time
from collections import deque

_SLOWEST_RATE = 0.2
_SLOW_DOWN = 0.93
_SPEED_UP = 1.003
_RECOVERY = 1.03
_CALM_STREAK = 40
_REFUSALS_THAT_PAUSE = 3


class Pacer:
    """Unlimited until the first refusal. Then each refusal lowers the rate, and each success raises it a little."""

    def __init__(self) -> None:
        self._rate: float | None = None
        self._queue = asyncio.Lock()
        self._recent_starts: deque[float] = deque()
        self._paused_until = 0.0
        self._turns = 0
        self._last_slowed_turn = 0
        self._refused_turns: set[int] = set()
        self._streak = 0

    async def turn(self, halt: asyncio.Event) -> int:
        """Wait until a call may start or the run halts, and return the call's number."""
        async with self._queue:
            while (wait := self._next_start() - time.monotonic()) > 0 and not halt.is_set():
                await asyncio.sleep(min(wait, 0.25))  # The rate may rise meanwhile.
            now = time.monotonic()
            self._recent_starts.append(now)
            while self._recent_starts[0] < now - 1:
                self._recent_starts.popleft()
            self._turns += 1
            return self._turns

    def _next_start(self) -> float:
        spaced = self._recent_starts[-1] + 1 / self._rate if self._rate and self._recent_starts else 0.0
        return max(spaced, self._paused_until)

    def succeeded(self) -> None:
        self._streak += 1
        if self._rate is not None:
            # A slow rate has few successes to grow on, so it gains a fixed step too.
            self._rate = self._rate * (_RECOVERY if self._streak > _CALM_STREAK else _SPEED_UP) + 0.02

    def refused(self, turn: int, wait: float) -> None:
        """The refused call waits by itself. Several refusals in a row mean the allowance is spent, so all wait."""
        self._streak = 0
        self._refused_turns.add(turn)
        if all(turn - back in self._refused_turns for back in range(_REFUSALS_THAT_PAUSE)):
            self._paused_until = max(self._paused_until, time.monotonic() + wait)
        if self._rate is None:
            self._rate = max(1.0, len(self._recent_starts) - (self._turns - turn + 1))
        elif turn > self._last_slowed_turn:  # Calls that started at the old rate say nothing about the new one.
            self._rate = max(_SLOWEST_RATE, self._rate * _SLOW_DOWN)
        else:
            return
        self._last_slowed_turn = self._turns

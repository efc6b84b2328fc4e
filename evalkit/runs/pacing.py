"""Spacing out calls to one provider, so that a run settles just under its rate limit."""

import asyncio
from collections import Counter, deque
from typing import NamedTuple

_SLOWEST_RATE = 0.2
_SLOW_DOWN, _SPEED_UP, _RECOVERY = 0.95, 1.002, 1.03
_CALM_STREAK = 60
_REFUSALS_THAT_PAUSE = 3
_FIRST_PATIENCE_S, _PROBE_STEP_S, _PROBE_GROWTH = 2.0, 0.5, 2
_AMPLE = 8
_SMOOTH_BELOW = 5
_WINDOW_S = 1.05  # A little over a second, since calls do not arrive spaced exactly as they left.
# Some providers refuse at random, where going slower helps nothing. A burst can be twice the steady rate, though.
_SHARE_OF_BEST_SECOND = 0.45


class PacedCall(NamedTuple):
    number: int
    started: float


class Pacer:
    """Unlimited until several calls in a row are refused. Then refusals lower the rate and successes raise it.

    A limit may also go away. So after a calm spell the rate doubles until it is refused, and then goes back.
    """

    def __init__(self) -> None:
        self._rate: float | None = None
        self._queue = asyncio.Lock()
        self._recent: deque[PacedCall] = deque([PacedCall(0, 0.0)])
        self._paused_until = 0.0
        self._slowed_at_turn = self._paused_at_turn = 0
        self._refused: set[int] = set()
        self._successes_by_second: Counter[int] = Counter()
        self._best_second = 0.0
        self._streak = self._since_pause = 0
        self._patience = _FIRST_PATIENCE_S
        self._probe_at = 0.0
        self._shut_out = False
        """Nothing at all got through between two pauses: an outage, which says nothing of the rate."""
        self._rate_before_probe: float | None = None

    async def turn(self, halt: asyncio.Event) -> PacedCall:
        """Wait until a call may start, or the run halts."""
        async with self._queue:
            while (wait := self._next_start() - _now()) > 0 and not halt.is_set():
                await asyncio.sleep(min(wait, 0.25))  # The rate may rise meanwhile.
            turn = PacedCall(self._recent[-1].number + 1, _now())
            self._recent.append(turn)
            while self._recent[0].started < turn.started - _WINDOW_S:
                self._recent.popleft()
            return turn

    def _next_start(self) -> float:
        if self._rate is None:
            return self._paused_until
        if self._rate < _SMOOTH_BELOW:
            return max(self._paused_until, self._recent[-1].started + 1 / self._rate)
        allowed = int(self._rate)
        counted = [turn for turn in self._recent if turn.number not in self._refused]
        return max(self._paused_until, counted[-allowed].started + _WINDOW_S if len(counted) >= allowed else 0)

    def succeeded(self, turn: PacedCall) -> None:
        self._streak += 1
        self._since_pause += 1
        self._successes_by_second[int(turn.started)] += 1
        self._best_second = max(self._best_second, self._successes_by_second[int(turn.started)])
        if self._shut_out and turn.number > self._paused_at_turn:
            self._rate, self._rate_before_probe, self._shut_out = None, None, False
        if self._rate is not None:
            # A slow rate has few successes to grow on, so it gains a fixed step too.
            self._rate = self._rate * (_RECOVERY if self._streak > _CALM_STREAK else _SPEED_UP) + 0.01
            if turn.started >= self._probe_at:
                self._probe(self._rate)

    def _probe(self, rate: float) -> None:
        self._rate_before_probe, self._rate = rate, max(rate * _PROBE_GROWTH, 2)
        self._probe_at = _now() + _PROBE_STEP_S
        if rate > _AMPLE * len(self._recent):  # It holds nothing back any more.
            self._rate = self._rate_before_probe = None

    def refused(self, turn: PacedCall, wait: float) -> None:
        """The refused call waits by itself. Several refusals in a row mean the allowance is spent, so all wait."""
        self._streak = 0
        self._refused.add(turn.number)
        if self._rate_before_probe is not None:
            self._rate, self._rate_before_probe = self._rate_before_probe, None
            self._patience *= 4
        self._probe_at = _now() + wait + self._patience
        in_a_row = range(turn.number - _REFUSALS_THAT_PAUSE + 1, turn.number + 1)
        if in_a_row[0] > self._paused_at_turn and self._refused.issuperset(in_a_row):
            self._pause(turn, wait)
        # A call that started at the old rate says nothing of the new one.
        if self._rate is not None and turn.number > self._slowed_at_turn:
            self._rate = max(_SLOWEST_RATE, self._best_second * _SHARE_OF_BEST_SECOND, self._rate * _SLOW_DOWN)
            self._slowed_at_turn = self._recent[-1].number

    def _pause(self, turn: PacedCall, wait: float) -> None:
        self._paused_until = _now() + wait
        if self._rate is None:
            earlier = (other.number for other in self._recent if 0 < other.number < turn.number)
            self._rate = max(1, sum(number not in self._refused for number in earlier)) / _SLOW_DOWN
        elif not self._since_pause:
            self._shut_out = True
        elif self._since_pause < max(2, self._rate / 2):  # The last pause freed far less than this rate needs.
            self._rate /= 2
            self._best_second /= 2
        self._since_pause = 0
        self._paused_at_turn = self._recent[-1].number


def _now() -> float:
    return asyncio.get_running_loop().time()

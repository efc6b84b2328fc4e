"""The real caller and pacer against simulated limits, on a simulated clock, so that no result depends on load."""

import asyncio
import random
import selectors
from collections import deque

import pytest

import evalkit as ek
from evalkit.models.base import CallFailure, Completion, Connection, Responder
from evalkit.runs.caller import Caller
from evalkit.runs.progress import Progress
from evalkit.runs.workers import share_out
from evalkit.types import Request

pytestmark = pytest.mark.slow


class SkippingLoop(asyncio.SelectorEventLoop):
    """Jumps ahead instead of sleeping."""

    def __init__(self):
        self.now = 1000.0
        loop = self

        class Selector(selectors.DefaultSelector):
            def select(self, timeout=None):
                loop.now += max(timeout or 0, 1e-6)
                return []

        super().__init__(Selector())

    def time(self):
        return self.now


def sliding_window(allowed, seconds):
    admitted = deque()

    def wait(now):
        while admitted and admitted[0] <= now - seconds:
            admitted.popleft()
        if len(admitted) >= allowed:
            return max(1, round(admitted[0] + seconds - now))
        admitted.append(now)
        return None

    return wait


def fixed_window(allowed, seconds):
    used = {}

    def wait(now):
        used[now // seconds] = used.get(now // seconds, 0) + 1
        return max(1, round(seconds - now % seconds)) if used[now // seconds] > allowed else None

    return wait


def bucket(allowed, seconds):
    state = {"tokens": allowed, "at": 0}

    def wait(now):
        state.update(tokens=min(allowed, state["tokens"] + (now - state["at"]) * allowed / seconds), at=now)
        if state["tokens"] < 1:
            return max(1, seconds / allowed)
        state["tokens"] -= 1
        return None

    return wait


class Limited(Responder, Connection):
    name, retries = "limited", 3

    def __init__(self, limit, delay, lag):
        self.limit, self.delay, self.lag = limit, delay, lag
        self.refused, self.not_before, self.chance = 0, {}, random.Random(1)

    identity = describe = dict

    def connect(self, cases, requests):
        return self

    async def call(self, request, case):
        await asyncio.sleep(self.chance.uniform(0, self.lag))
        now = asyncio.get_running_loop().time()
        assert now >= self.not_before.get(case.id, 0), "Retry-After was not honoured"
        wait = self.limit(now)
        await asyncio.sleep(self.lag + (self.delay if wait is None else 0))
        if wait is None:
            return Completion(ek.Reply("ok"))
        self.refused += 1
        self.not_before[case.id] = now + wait
        raise CallFailure("rate_limit", "Slow down.", retry_after=wait)


def simulate(limit, calls, delay=0.5, lag=0.01):
    """The seconds taken, and the share of requests refused. Any error fails the test."""
    provider, loop = Limited(limit, delay, lag), SkippingLoop()
    caller = Caller(Progress(calls), None)
    caller.connect(provider, [], [])

    async def call(number):
        assert "error" not in await caller.call(provider, Request([]), ek.Case(str(number), ""))

    started = loop.time()
    loop.run_until_complete(share_out(range(calls), call, caller, 64))
    loop.close()
    return loop.time() - started, provider.refused / (provider.refused + calls)


@pytest.mark.parametrize("limiter", [sliding_window, fixed_window, bucket])
@pytest.mark.parametrize("calls", [200, 1000])
@pytest.mark.parametrize(("delay", "lag"), [(0.05, 0.003), (0.5, 0.02), (2, 0.05)])
def test_twenty_a_second_is_used_almost_fully_with_few_refusals(limiter, calls, delay, lag):
    seconds, refused = simulate(limiter(20, 1), calls, delay, lag)
    assert seconds <= 1.3 * ((calls - 20) / 20 + delay)
    assert refused <= 0.2


@pytest.mark.parametrize("limiter", [sliding_window, fixed_window, bucket])
@pytest.mark.parametrize("allowed", [15, 500])
def test_a_limit_by_the_minute_brings_no_errors(limiter, allowed):
    seconds, _ = simulate(limiter(allowed, 60), allowed * 5)
    assert seconds <= 1.5 * 4 * 60


def test_refusals_at_random_do_not_slow_a_run_to_a_crawl():
    chance = random.Random(2)
    seconds, _ = simulate(lambda now: 1 if chance.random() < 0.1 else None, 1000)
    assert seconds <= 2 * 1000 / 64 * 0.6


@pytest.mark.parametrize("start", [0, 2])
@pytest.mark.parametrize("wait", [1, 10, 30])
def test_full_speed_returns_within_seconds_of_an_outage(monkeypatch, start, wait):
    monkeypatch.setattr(Limited, "retries", 100)
    usual, _ = simulate(lambda now: None, 600)
    seconds, _ = simulate(lambda now: wait if start <= now - 1000 < start + 30 else None, 600)
    assert seconds <= 30 + usual + 10

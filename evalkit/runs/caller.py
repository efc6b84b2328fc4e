"""Getting one reply out of a provider that may fail: bounded retries, pacing, the spending cap, and when to give up."""

import asyncio
import os
import random
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from evalkit.errors import EvalkitError
from evalkit.files import now
from evalkit.graders.base import StopRun
from evalkit.models.app import App
from evalkit.models.base import CallFailure, Completion, Connection, FailureKind, Responder
from evalkit.models.parameters import SettingRefused
from evalkit.models.recorded import Recorded
from evalkit.runs.pacing import Pacer
from evalkit.runs.progress import Progress
from evalkit.runs.spending import SpendingCap
from evalkit.runs.traffic import Traffic
from evalkit.schema import AttemptLine, CallError, ErrorCause, ErrorLine, ReplyLine
from evalkit.types import Case, Request
from evalkit.wording import duration

STORED_ONLY = "EVALKIT_STORED_ONLY"
"""Set by `evalkit share`, so that a notebook can be executed without spending anything unasked."""

_FIRST_WAIT_S, _LONGEST_BACKOFF_S, _LONGEST_RETRY_AFTER_S = 0.5, 20.0, 300.0
_REJECTED_ALIKE = 5
_FAILED_IN_A_ROW = 50
_CAUSES: dict[FailureKind, ErrorCause] = {"timeout": "timeout", "app": "app_error"}


class NewSpend(StopRun):
    """A call that may cost money is needed while only stored replies are allowed."""


class Halted(StopRun):
    """The run is already stopping, for a reason given elsewhere."""


class StoppedBySetting(StopRun, SettingRefused):
    """The provider refused a setting."""


@dataclass
class _Channel:
    """One responder's connection, and how it has been doing."""

    connection: Connection
    pacer: Pacer
    successes: int = 0
    failures: list[CallFailure] = field(default_factory=list)
    """Calls given up on since the last success."""


class Caller:
    def __init__(self, progress: Progress, cap: SpendingCap | None, traffic: Traffic | None = None) -> None:
        """Other callers may have the same `cap` and `traffic`."""
        self.traffic = traffic or Traffic()
        self._progress = progress
        self._cap = cap
        self._channels: dict[int, _Channel] = {}
        self._halt = asyncio.Event()

    @property
    def halted(self) -> bool:
        return self._halt.is_set()

    def halt(self) -> None:
        """Start no more calls. Those in flight go on."""
        self._halt.set()

    def connect(
        self, responder: Responder, cases: Sequence[Case], requests: Sequence[Request], answered: int = 0
    ) -> None:
        """Run the checks that come before any spend. `answered` counts the replies that this set-up gave earlier."""
        if id(responder) in self._channels or not self.traffic.allows(responder):
            return
        lane = self.traffic.lane(responder)
        with lane.connecting:
            channel = _Channel(responder.connect(cases, requests), lane.pacer, successes=answered)
        self._highest_cost(responder, channel, requests[0] if requests else Request([{"role": "user", "content": ""}]))
        self._channels[id(responder)] = channel

    async def call(self, responder: Responder, request: Request, case: Case, attempt: int = 1) -> AttemptLine:
        """The line to store for this request: a reply, or an `error` once the retries are used up."""
        if not self.traffic.allows(responder):
            raise NewSpend(f"This run needs new calls to {responder.name}.")
        if id(responder) not in self._channels:
            await asyncio.to_thread(self.connect, responder, [case], [request])
        channel = self._channels[id(responder)]
        retries = counted = unpriced = 0
        successes = channel.successes
        while True:
            try:
                line: AttemptLine = _reply_line(case, attempt, await self._try(responder, channel, request, case))
                break
            except CallFailure as failure:
                _stop_if_hopeless(failure, responder)
                unpriced += failure.may_be_billed and _charges(responder)
                # A busy provider that still answers others is a queue, not a fault.
                counted += failure.kind != "rate_limit" or channel.successes == successes
                successes = channel.successes
                if failure.kind in ("case", "app") or counted > responder.retries:
                    channel.failures.append(failure)
                    error = CallError(cause=_CAUSES.get(failure.kind, "provider_error"), message=str(failure))
                    line = ErrorLine(case_id=case.id, attempt=attempt, error=error, time=now())
                    break
                wait = _wait_after(failure, counted)
            retries += 1
            self._progress.retries += 1
            with suppress(TimeoutError):
                await asyncio.wait_for(self._halt.wait(), wait)
        line["retries"] = retries
        if unpriced:
            line.setdefault("extra", {})["unpriced_tries"] = unpriced
        return line

    async def _try(self, responder: Responder, channel: _Channel, request: Request, case: Case) -> Completion:
        _stop_if_all_fail(channel)
        highest_cost = self._highest_cost(responder, channel, request)
        if self._cap:
            await self._cap.reserve(highest_cost)
        cost: float | None = 0.0
        try:
            turn = await channel.pacer.turn(self._halt)
            if self.halted:
                raise Halted
            cost = None
            completion = await channel.connection.call(request, case)
            cost = completion.reply.cost_usd
        except CallFailure as failure:
            cost = None if failure.may_be_billed else 0.0
            if failure.kind == "rate_limit":
                channel.pacer.refused(turn, _wait_after(failure, 1))
            raise
        finally:
            if self._cap:
                self._cap.settle(highest_cost, cost)
        channel.pacer.succeeded(turn)
        channel.successes += 1
        channel.failures.clear()
        if not isinstance(responder, Recorded):
            spent = self._progress.spent_usd
            self._progress.calls += 1
            self._progress.spent_usd = None if spent is None or cost is None else spent + cost
        return completion

    def _highest_cost(self, responder: Responder, channel: _Channel, request: Request) -> float:
        """What to set aside for a call, once it is known to be allowed at all."""
        stored_only = bool(os.environ.get(STORED_ONLY))
        if isinstance(responder, Recorded) or not (self._cap or stored_only):
            return 0.0
        highest = channel.connection.highest_cost(request)
        if stored_only and highest != 0:
            raise NewSpend(f"This run needs new calls to {responder.name}, which may cost money.")
        if highest is None and isinstance(responder, App):
            raise EvalkitError(
                f"max_cost can't be kept, since the app {responder.name} makes its own calls. Run it without a cap."
            )
        if highest is None:
            raise EvalkitError(
                f"max_cost can't be kept, since the most that a call to {responder.name} can cost is unknown. "
                "Give the model max_tokens and a price, as in ek.Model(name, max_tokens=500, price=(3, 15)) "
                "for dollars per million input and output tokens."
            )
        return highest


def _stop_if_hopeless(failure: CallFailure, responder: Responder) -> None:
    if failure.settings:
        raise StoppedBySetting(str(failure), failure.settings, responder.name) from None
    if failure.kind == "setup":
        raise StopRun(str(failure)) from None
    if (failure.retry_after or 0) > _LONGEST_RETRY_AFTER_S:
        raise StopRun(f"The provider asks for a wait of {duration(failure.retry_after)}. {failure}") from None


def _stop_if_all_fail(channel: _Channel) -> None:
    """Before another call, look at whether the last ones show a fault that is not about any one case."""
    failures = channel.failures
    if not failures:
        return
    last = failures[-1]
    if sum(failure.kind == "rate_limit" for failure in failures) >= 2:
        raise StopRun(f"The provider's rate limit outlasted every retry, so the quota may be spent. {last}")
    alike = all(failure.kind == "case" and str(failure) == str(last) for failure in failures)
    if not channel.successes and alike and len(failures) >= _REJECTED_ALIKE:
        raise StopRun(f"The first {len(failures)} calls were all rejected alike, so check the settings. {last}")
    if sum(failure.kind in ("passing", "timeout") for failure in failures) >= _FAILED_IN_A_ROW:
        raise StopRun(f"{len(failures)} calls in a row failed, so the provider seems to be down. {last}")


def _charges(responder: Responder) -> bool:
    price = responder.token_price()
    return price is not None and bool(price.input or price.output)


def _wait_after(failure: CallFailure, tries: int) -> float:
    if failure.retry_after is not None:
        return failure.retry_after
    return min(_LONGEST_BACKOFF_S, _FIRST_WAIT_S * 2.0 ** min(tries - 1, 10)) * random.uniform(0.75, 1.25)


def _reply_line(case: Case, attempt: int, completion: Completion) -> ReplyLine:
    placed = ReplyLine(case_id=case.id, attempt=attempt, text=completion.reply.text)
    line: ReplyLine = {**placed, **completion.reply.to_json()}
    if completion.latency_s is not None:
        line["latency_s"] = completion.latency_s
    if completion.served_model is not None:
        line["served_model"] = completion.served_model
    if completion.sent is not None:
        line["sent"] = completion.sent
    if completion.extra:
        line["extra"] = completion.extra
    return line | {"time": completion.time or now(), "call_id": secrets.token_hex(8)}
